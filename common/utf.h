/* Foreign text becomes valid UTF-8 here. What is not a character becomes U+FFFD. */
#pragma once

#include "common/arena.h"
#include "common/buffer.h"

#define UNICODE_REPLACEMENT 0xfffd

static inline bool utf8_is_continuation(uint8_t byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The start of the next character. The text must not be empty. */
static inline const char *utf8_after_character(const char *text)
{
	do
		text++;
	while (utf8_is_continuation((uint8_t)*text));
	return text;
}

/* Takes one character, or one byte that starts none. False at the end. */
bool utf8_next(struct span *text, uint32_t *character);
bool utf8_is_valid(struct span text);
/* The length of the longest start of `text` within `limit` bytes that ends between characters. */
size_t utf8_prefix_length(const char *text, size_t limit);

/*
 * A file's text without its byte order mark. UTF-16, which Windows editors and PowerShell write
 * with a mark, is converted into `room`. Anything else is taken for UTF-8, and stays where it is.
 */
struct span utf8_of_file(struct span content, struct buffer *room);

void buffer_add_character(struct buffer *buffer, uint32_t character);
/* These two replace NULs too, so the result is one C string. */
void buffer_add_utf16(struct buffer *buffer, struct span units);
void buffer_add_valid_utf8(struct buffer *buffer, struct span text);
/* The same as new strings, for the caller to free. */
char *text_of_utf16(struct span units) NEVER_NULL;
char *text_of_utf8(struct span text) NEVER_NULL;
const char *arena_text_of_utf16(struct arena *arena, struct span units) NEVER_NULL;
/* False for controls, line ends and direction overrides. */
bool unicode_is_printable(uint32_t character);
/* East Asian scripts and emoji take two cells of a terminal. */
int unicode_columns(uint32_t character);
/* For terminals and logs: what is not printable becomes \xNN or \uNNNN. */
void buffer_add_printable(struct buffer *buffer, struct span text);

/* Appends UTF-16 with no terminator, and returns the number of units. */
size_t buffer_add_as_utf16(struct buffer *buffer, const char *text);
