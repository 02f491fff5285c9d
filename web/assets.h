/* The page's files. They hold no data, and are served under a strict Content-Security-Policy. */
#pragma once

#include "common/span.h"

struct asset {
	const char *content_type;
	struct span content;
};

/* `path` is a request's, such as "/" or "/ui/main.js". */
bool asset_find(const char *path, struct asset *asset);
