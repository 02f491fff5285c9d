/* Source text by line and column as PDBs count them: from 1, and columns in UTF-16 units. */
#pragma once

#include "common/list.h"
#include "common/span.h"
#include "common/utf.h"

struct position {
	int64_t line; /* 0 if unknown */
	int64_t column;
};

/* The end is exclusive. */
struct extent {
	struct position start;
	struct position end;
};

struct extents LIST_OF(struct extent);

struct source_text {
	const char **lines; /* valid UTF-8, without line ends */
	size_t line_count;
};

/* The lines belong to the arena. */
struct source_text source_text_split(struct span text, struct arena *arena);
/* "" outside the text. */
const char *source_text_line(const struct source_text *text, int64_t line) NEVER_NULL;
/* The byte at which a column starts, or the line's length if it is shorter. */
size_t line_offset_of_column(const char *line, int64_t column);

int position_compare(struct position a, struct position b);
bool extent_equal(struct extent a, struct extent b);
bool extent_contains(struct extent outer, struct extent inner);

/* UTF-16 units that a byte of UTF-8 adds to a column. */
static inline int columns_of_byte(char byte)
{
	unsigned char value = (unsigned char)byte;

	if (utf8_is_continuation(value))
		return 0;
	return value >= 0xf0 ? 2 : 1;
}
