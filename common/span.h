/*
 * A bounded reader of borrowed, little-endian bytes. A read advances the span and returns true, or
 * returns false and leaves the span as it was.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
	const uint8_t *data;
	size_t size;
};

static inline struct span span_of(const void *data, size_t size)
{
	return (struct span){ data, size };
}

static inline struct span span_of_text(const char *text)
{
	return span_of(text, strlen(text));
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_starts_with(struct span span, struct span prefix)
{
	return span.size >= prefix.size && span_equal(span_of(span.data, prefix.size), prefix);
}

static inline bool span_slice(struct span span, size_t offset, size_t size, struct span *slice)
{
	if (offset > span.size || size > span.size - offset)
		return false;
	*slice = span_of(offset ? span.data + offset : span.data, size);
	return true;
}

/* Everything from `offset` on. */
static inline bool span_from(struct span span, size_t offset, struct span *rest)
{
	return offset <= span.size && span_slice(span, offset, span.size - offset, rest);
}

static inline bool span_skip(struct span *span, size_t size)
{
	return span_from(*span, size, span);
}

static inline bool span_take(struct span *span, size_t size, struct span *taken)
{
	return span_slice(*span, 0, size, taken) && span_skip(span, size);
}

static inline bool span_copy(struct span *span, void *destination, size_t size)
{
	if (size > span->size)
		return false;
	if (size > 0)
		memcpy(destination, span->data, size);
	return span_skip(span, size);
}

static inline bool span_u8(struct span *span, uint8_t *value)
{
	return span_copy(span, value, sizeof(*value));
}

static inline bool span_u16(struct span *span, uint16_t *value)
{
	if (!span_copy(span, value, sizeof(*value)))
		return false;
	*value = le16toh(*value);
	return true;
}

static inline bool span_u32(struct span *span, uint32_t *value)
{
	if (!span_copy(span, value, sizeof(*value)))
		return false;
	*value = le32toh(*value);
	return true;
}

static inline bool span_u64(struct span *span, uint64_t *value)
{
	if (!span_copy(span, value, sizeof(*value)))
		return false;
	*value = le64toh(*value);
	return true;
}

/* An unsigned number of up to eight bytes. */
static inline bool span_number(struct span *span, size_t size, uint64_t *value)
{
	uint64_t raw = 0;

	if (!span_copy(span, &raw, size))
		return false;
	*value = le64toh(raw);
	return true;
}

/* Unsigned LEB128. */
static inline bool span_varint(struct span *span, uint64_t *value)
{
	uint64_t result = 0;

	for (size_t i = 0; i < span->size && i < 10; i++) {
		result |= (uint64_t)(span->data[i] & 0x7f) << (7 * i);
		if (!(span->data[i] & 0x80)) {
			*value = result;
			return span_skip(span, i + 1);
		}
	}
	return false;
}

/* NUL-terminated bytes. The text stays inside the span's memory. */
bool span_text(struct span *span, const char **text);
/* Text up to LF, CRLF, CR or the end. `line` leaves the line end out. False if nothing is left. */
bool span_line(struct span *span, struct span *line);
/* NUL-terminated UTF-16. `units` leaves the terminator out. */
bool span_utf16z(struct span *span, struct span *units);
