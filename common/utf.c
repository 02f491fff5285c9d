#include "common/utf.h"

#include <unistd.h>

#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define FIRST_SUPPLEMENTARY 0x10000
#define LAST_CHARACTER 0x10ffff

static bool is_surrogate(uint32_t unit)
{
	return unit >= HIGH_SURROGATE && unit <= 0xdfff;
}

/* The length of the well-formed sequence that starts a text, or 0 (RFC 3629, section 3). */
static size_t decode(struct span text, uint32_t *character)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = FIRST_SUPPLEMENTARY };
	uint8_t lead = text.data[0];
	size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);

	*character = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || length > text.size)
		return 0;
	*character = lead & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if (!utf8_is_continuation(text.data[i]))
			return 0;
		*character = *character << 6 | (text.data[i] & 0x3f);
	}
	if (*character < smallest[length] || *character > LAST_CHARACTER ||
	    is_surrogate(*character))
		return 0;
	return length;
}

static size_t encode(uint32_t character, char *bytes)
{
	if (character < 0x80) {
		bytes[0] = (char)character;
		return 1;
	}
	size_t length = 2 + (character >= 0x800) + (character >= FIRST_SUPPLEMENTARY);
	for (size_t i = length - 1; i > 0; i--, character >>= 6)
		bytes[i] = (char)(0x80 | (character & 0x3f));
	bytes[0] = (char)(0xf00 >> length | character);
	return length;
}

bool utf8_next(struct span *text, uint32_t *character)
{
	if (text->size == 0)
		return false;
	size_t length = decode(*text, character);
	if (length == 0)
		*character = UNICODE_REPLACEMENT;
	return span_skip(text, length ? length : 1);
}

bool utf8_is_valid(struct span text)
{
	while (text.size > 0) {
		uint32_t character;
		size_t length = decode(text, &character);

		if (length == 0)
			return false;
		span_skip(&text, length);
	}
	return true;
}

size_t utf8_prefix_length(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);

	while (length > 0 && utf8_is_continuation((uint8_t)text[length]))
		length--;
	return length;
}

void buffer_add_character(struct buffer *buffer, uint32_t character)
{
	if (character > LAST_CHARACTER || is_surrogate(character))
		character = UNICODE_REPLACEMENT;
	buffer_advance(buffer, encode(character, buffer_reserve(buffer, 4)));
}

static uint32_t finish_utf16_character(uint16_t first, struct span *units)
{
	struct span rest = *units;
	uint16_t second;

	if (!is_surrogate(first))
		return first ? first : UNICODE_REPLACEMENT;
	if (first >= LOW_SURROGATE || !span_u16(&rest, &second) ||
	    (second & 0xfc00) != LOW_SURROGATE)
		return UNICODE_REPLACEMENT;
	*units = rest;
	return FIRST_SUPPLEMENTARY + ((first - HIGH_SURROGATE) << 10) + (second - LOW_SURROGATE);
}

/* Copies four units at a time while they are ASCII and not NUL. Returns the end of the copy. */
static char *copy_ascii(struct span *units, char *end)
{
	const uint64_t each = 0x0001000100010001;
	struct span rest = *units;
	uint64_t four;

	while (span_u64(&rest, &four) && !((four | (four - each)) & each * 0xff80)) {
		for (unsigned i = 0; i < 4; i++)
			*end++ = (char)(four >> 16 * i);
		*units = rest;
	}
	return end;
}

void buffer_add_utf16(struct buffer *buffer, struct span units)
{
	char *start = buffer_reserve(buffer, units.size / 2 * 3);
	char *end = copy_ascii(&units, start);
	uint16_t unit;

	while (span_u16(&units, &unit)) {
		if (unit > 0 && unit < 0x80)
			*end++ = (char)unit;
		else
			end += encode(finish_utf16_character(unit, &units), end);
	}
	buffer_advance(buffer, (size_t)(end - start));
}

static bool skip_mark(struct span *content, const char *mark)
{
	return span_starts_with(*content, span_of_text(mark)) && span_skip(content, strlen(mark));
}

struct span utf8_of_file(struct span content, struct buffer *room)
{
	AUTO_FREE uint8_t *swapped = NULL;

	if (skip_mark(&content, "\xfe\xff")) {
		swapped = xcalloc(1, content.size);
		swab(content.data, swapped, (ssize_t)content.size);
		content.data = swapped;
	} else if (!skip_mark(&content, "\xff\xfe")) {
		skip_mark(&content, "\xef\xbb\xbf");
		return content;
	}
	buffer_clear(room);
	buffer_add_utf16(room, content);
	return buffer_span(room);
}

static size_t ascii_prefix_length(struct span text)
{
	size_t length = 0;

	while (length < text.size && text.data[length] > 0 && text.data[length] < 0x80)
		length++;
	return length;
}

void buffer_add_valid_utf8(struct buffer *buffer, struct span text)
{
	size_t plain = ascii_prefix_length(text);
	uint32_t character;

	/* Nearly every name is ASCII to its end. */
	buffer_add(buffer, text.data, plain);
	if (plain == text.size)
		return;
	text = span_of(text.data + plain, text.size - plain);
	while (utf8_next(&text, &character))
		buffer_add_character(buffer, character ? character : UNICODE_REPLACEMENT);
}

bool unicode_is_printable(uint32_t character)
{
	bool is_control = character < 0x20 || (character >= 0x7f && character < 0xa0);

	return !is_control && !(character >= 0x2028 && character <= 0x202e) &&
	       !(character >= 0x2066 && character <= 0x2069);
}

/* wcwidth would need a UTF-8 locale. */
int unicode_columns(uint32_t character)
{
	bool is_wide = (character >= 0x1100 && character <= 0x115f) ||
		       (character >= 0x2e80 && character <= 0xa4cf) ||
		       (character >= 0xac00 && character <= 0xd7a3) ||
		       (character >= 0xff01 && character <= 0xff60) ||
		       (character >= 0x1f300 && character <= 0x3fffd);

	return is_wide ? 2 : 1;
}

void buffer_add_printable(struct buffer *buffer, struct span text)
{
	uint32_t character;

	while (utf8_next(&text, &character)) {
		if (unicode_is_printable(character))
			buffer_add_character(buffer, character);
		else
			buffer_printf(buffer, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
	}
}

size_t buffer_add_as_utf16(struct buffer *buffer, const char *text)
{
	struct span rest = span_of_text(text);
	size_t size_before = buffer->size;
	uint32_t character;

	while (utf8_next(&rest, &character)) {
		if (character >= FIRST_SUPPLEMENTARY) {
			character -= FIRST_SUPPLEMENTARY;
			buffer_add_u16(buffer, HIGH_SURROGATE + (character >> 10));
			character = LOW_SURROGATE + (character & 0x3ff);
		}
		buffer_add_u16(buffer, character);
	}
	return (buffer->size - size_before) / 2;
}

char *text_of_utf16(struct span units)
{
	struct buffer text = { 0 };

	buffer_add_utf16(&text, units);
	return buffer_take(&text);
}

char *text_of_utf8(struct span text)
{
	struct buffer valid = { 0 };

	buffer_add_valid_utf8(&valid, text);
	return buffer_take(&valid);
}

const char *arena_text_of_utf16(struct arena *arena, struct span units)
{
	AUTO_FREE char *text = text_of_utf16(units);

	return arena_strdup(arena, text);
}
