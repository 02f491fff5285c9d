/* Writes a list's rows as JSON, ndjson or CSV, while they are read. */
#pragma once

#include "api/query.h"

struct rows {
	const struct field *fields;
	enum format format;
	struct buffer *output;
	size_t count;
	bool has_more;
	int64_t position[POSITION_KEYS];
	size_t position_keys;
};

/* Set fields, format and output first. */
void rows_begin(struct rows *rows, bool with_header);
void rows_add_object(struct rows *rows, const json_t *row);
/* In JSON, `members` follow the items. */
void rows_end(struct rows *rows, const json_t *members, bool with_header);
/* The position as the `after` parameter takes it. The caller frees it. */
char *rows_position_text(const struct rows *rows);
