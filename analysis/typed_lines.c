#include "analysis/typed_lines.h"

#include "common/utf.h"

#define BYTE_ORDER_MARK 0xfeff
#define RIGHTWARDS_ARROW 0x2192

static bool is_space(uint32_t character)
{
	return character == '\t' || character == '\f' || character == 0xa0 || character == 0x202f ||
	       character == 0x3000 || (character >= 0x2000 && character <= 0x200a);
}

static bool is_invisible(uint32_t character)
{
	/* 0x1a is the end-of-file mark of old Windows tools. */
	return character == BYTE_ORDER_MARK || character == 0x200b || character == 0x1a;
}

void typed_line_clean(struct span text, struct buffer *line)
{
	uint32_t character;

	buffer_clear(line);
	buffer_add_char(line, ' ');
	while (utf8_next(&text, &character)) {
		if (character == RIGHTWARDS_ARROW)
			buffer_add_text(line, "->");
		else if (is_space(character))
			buffer_add_char(line, ' ');
		else if (!is_invisible(character))
			buffer_add_character(line, character ? character : UNICODE_REPLACEMENT);
	}
}

bool typed_line_keeps(uint32_t character)
{
	return character && character != RIGHTWARDS_ARROW && character != UNICODE_REPLACEMENT &&
	       !is_space(character) && !is_invisible(character);
}

bool typed_line_is_utf8(const char *line)
{
	return !strstr(line, "\xef\xbf\xbd");
}
