#include "web/assets.h"

static const char index_page[] =
	"<!doctype html><html lang=en><title>inlinewatch</title>"
	"<p>The API is described by <a href=openapi.json>openapi.json</a>.";

bool asset_find(const char *path, struct asset *asset)
{
	*asset = (struct asset){ "text/html; charset=utf-8", span_of_text(index_page) };
	return strcmp(path, "/") == 0;
}
