#include "common/span.h"

bool span_text(struct span *span, const char **text)
{
	const uint8_t *end = span->size ? memchr(span->data, 0, span->size) : NULL;

	if (!end)
		return false;
	*text = (const char *)span->data;
	return span_skip(span, (size_t)(end - span->data) + 1);
}

bool span_line(struct span *span, struct span *line)
{
	size_t length = 0;

	if (span->size == 0)
		return false;
	while (length < span->size && span->data[length] != '\r' && span->data[length] != '\n')
		length++;
	span_take(span, length, line);
	span_skip(span, span_starts_with(*span, span_of_text("\r\n")) ? 2 : 1);
	return true;
}

static bool holds_zero_unit(const uint8_t *four_units)
{
	uint64_t word;

	memcpy(&word, four_units, sizeof(word));
	return (word - 0x0001000100010001) & ~word & 0x8000800080008000;
}

bool span_utf16z(struct span *span, struct span *units)
{
	size_t at = 0;

	/* Names are most of a trace's bytes, so they are passed a word at a time. */
	while (span->size - at >= 8 && !holds_zero_unit(span->data + at))
		at += 8;
	for (; span->size - at >= 2; at += 2) {
		if (span->data[at] == 0 && span->data[at + 1] == 0)
			return span_take(span, at, units) && span_skip(span, 2);
	}
	return false;
}
