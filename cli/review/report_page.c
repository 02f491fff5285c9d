#include "cli/review/report_page.h"

#include "api/encode.h"
#include "api/fields.h"
#include "common/compress.h"
#include "common/hash.h"
#include "web/assets.h"

#include <nettle/base64.h>

#define RELATIVE_IMPORT "from \"./"

static struct span asset_named(const char *name)
{
	AUTO_FREE char *path = xasprintf("/ui/%s", name);
	struct asset asset = { .content = span_of_text("") };

	asset_find(path, &asset);
	return asset.content;
}

static void add_base64(struct buffer *output, struct span bytes)
{
	size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size);

	base64_encode_raw(buffer_reserve(output, size), bytes.size, bytes.data);
	buffer_advance(output, size);
}

/*
 * Adds a module and all that it imports to an import map. A module at a data: address cannot
 * import by a relative path, so ./dom.js becomes the map's name dom.js.
 */
/* NOLINTNEXTLINE(misc-no-recursion): once for each of the page's own files */
static void add_module(json_t *imports, const char *name)
{
	struct span source = asset_named(name);
	AUTO_FREE char *text = xstrndup((const char *)source.data, source.size);
	AUTO_BUFFER struct buffer module = { 0 };
	AUTO_BUFFER struct buffer address = { 0 };
	const char *rest = text;

	json_object_set_new(imports, name, json_null());
	for (const char *import; (import = strstr(rest, RELATIVE_IMPORT));) {
		buffer_printf(&module, "%.*sfrom \"", (int)(import - rest), rest);
		rest = import + strlen(RELATIVE_IMPORT);

		AUTO_FREE char *imported = xstrndup(rest, strcspn(rest, "\""));
		if (!json_object_get(imports, imported))
			add_module(imports, imported);
	}
	buffer_add_text(&module, rest);
	buffer_add_text(&address, "data:text/javascript;charset=utf-8;base64,");
	add_base64(&address, buffer_span(&module));
	json_object_set_new(imports, name, json_string(address.data));
}

static void add_hash_source(struct buffer *page, const char *text)
{
	uint8_t digest[SHA256_SIZE];

	hash_sha256(span_of_text(text), digest);
	buffer_add_text(page, " 'sha256-");
	add_base64(page, span_of(digest, sizeof(digest)));
	buffer_add_char(page, '\'');
}

static void add_asset_link(struct buffer *page, const char *relation, const char *type,
			   const char *name)
{
	buffer_printf(page, "<link rel=\"%s\" href=\"data:%s;base64,", relation, type);
	add_base64(page, asset_named(name));
	buffer_add_text(page, "\">\n");
}

static void add_head(struct buffer *page)
{
	static const char start[] = "import \"report.js\";";
	AUTO_JSON json_t *map = json_pack("{s:{}}", "imports");
	AUTO_BUFFER struct buffer map_text = { 0 };

	add_module(json_object_get(map, "imports"), "report.js");
	encode_json(&map_text, map);
	buffer_add_text(
		page, "<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "base-uri 'none'; img-src data:; style-src data:; script-src data:");
	add_hash_source(page, map_text.data);
	add_hash_source(page, start);
	buffer_add_text(
		page,
		"\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>inlinewatch</title>\n");
	add_asset_link(page, "icon", "image/svg+xml", "icon.svg");
	add_asset_link(page, "stylesheet", "text/css;charset=utf-8", "page.css");
	add_asset_link(page, "stylesheet", "text/css;charset=utf-8", "code.css");
	buffer_printf(page, "<script type=\"importmap\">%s</script>\n", map_text.data);
	buffer_printf(page, "<script type=\"module\">%s</script>\n", start);
}

/* In base64, no name or source line can be taken for markup. */
static void add_data(struct buffer *page, const json_t *report)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_BUFFER struct buffer packed = { 0 };

	encode_json(&text, report);
	compress_bytes(COMPRESSION_GZIP, buffer_span(&text), &packed);
	buffer_add_text(page, "<script id=\"data\" type=\"application/gzip\">");
	add_base64(page, buffer_span(&packed));
	buffer_add_text(page, "</script>\n");
}

void write_report_page(const json_t *report, struct buffer *page)
{
	buffer_add_text(page, "<!doctype html>\n<html lang=\"en\">\n<head>\n");
	add_head(page);
	buffer_add_text(page,
			"</head>\n<body>\n<main id=\"view\" tabindex=\"-1\">This report needs "
			"JavaScript. If a server shows it without, download it.</main>\n");
	add_data(page, report);
	buffer_add_text(page, "</body>\n</html>\n");
}
