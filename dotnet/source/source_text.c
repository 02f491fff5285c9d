#include "dotnet/source/source_text.h"

#include "common/buffer.h"
#include "common/utf.h"

/* C# also ends lines at U+0085, U+2028 and U+2029, and numbers them accordingly. */
static size_t line_end_length(const char *text)
{
	static const char *const ends[] = { "\r\n",	"\r",		"\n",
					    "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9" };

	for (size_t i = 0; i < ARRAY_LENGTH(ends); i++)
		if (strncmp(text, ends[i], strlen(ends[i])) == 0)
			return strlen(ends[i]);
	return 0;
}

struct source_text source_text_split(struct span text, struct arena *arena)
{
	AUTO_BUFFER struct buffer valid = { 0 };
	struct texts lines = { 0 };
	char *at;

	buffer_add_valid_utf8(&valid, text);
	at = arena_strndup(arena, buffer_text(&valid), valid.size);
	while (*at) {
		size_t end_length = 0;

		LIST_ADD(arena, lines, at);
		for (at += strcspn(at, "\r\n\xc2\xe2"); *at;
		     at += 1 + strcspn(at + 1, "\r\n\xc2\xe2")) {
			end_length = line_end_length(at);
			if (end_length > 0)
				break;
		}
		*at = '\0';
		at += end_length;
	}
	return (struct source_text){ lines.items, lines.count };
}

const char *source_text_line(const struct source_text *text, int64_t line)
{
	return line >= 1 && (uint64_t)line <= text->line_count ? text->lines[line - 1] : "";
}

size_t line_offset_of_column(const char *line, int64_t column)
{
	size_t offset = 0;

	for (int64_t at = 1; line[offset] && (at < column || columns_of_byte(line[offset]) == 0);)
		at += columns_of_byte(line[offset++]);
	return offset;
}

int position_compare(struct position a, struct position b)
{
	return COMPARE(a.line, b.line) ?: COMPARE(a.column, b.column);
}

bool extent_equal(struct extent a, struct extent b)
{
	return position_compare(a.start, b.start) == 0 && position_compare(a.end, b.end) == 0;
}

bool extent_contains(struct extent outer, struct extent inner)
{
	return position_compare(outer.start, inner.start) <= 0 &&
	       position_compare(inner.end, outer.end) <= 0;
}
