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

typedef uint16_t eight_units __attribute__((vector_size(16)));

/* The offset of the first zero unit in these 16 bytes, or 16. */
static size_t find_zero_unit(const uint8_t *bytes)
{
	eight_units units;
	uint64_t zeros[2];

	memcpy(&units, bytes, sizeof(units));
	units = (eight_units)(units == 0);
	memcpy(zeros, &units, sizeof(zeros));
	if (!(zeros[0] | zeros[1]))
		return sizeof(units);
	if (zeros[0])
		return (size_t)__builtin_ctzll(le64toh(zeros[0])) / 8;
	return 8 + (size_t)__builtin_ctzll(le64toh(zeros[1])) / 8;
}

bool span_utf16z(struct span *span, struct span *units)
{
	size_t at = 0;

	/* Names are most of a trace's bytes, so they are passed eight units at a time. */
	for (; span->size - at >= sizeof(eight_units); at += sizeof(eight_units)) {
		size_t zero = find_zero_unit(span->data + at);

		if (zero < sizeof(eight_units))
			return span_take(span, at + zero, units) && span_skip(span, 2);
	}
	for (; span->size - at >= 2; at += 2) {
		if (span->data[at] == 0 && span->data[at + 1] == 0)
			return span_take(span, at, units) && span_skip(span, 2);
	}
	return false;
}
