/* Growable bytes or text. A zeroed buffer is empty; once it has data, a NUL follows that. */
#pragma once

#include "common/memory.h"
#include "common/span.h"

struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_free)

void buffer_free(struct buffer *buffer);
/* Room for `size` more bytes. Write there, then call buffer_advance with the number written. */
char *buffer_reserve(struct buffer *buffer, size_t size) NEVER_NULL;
void buffer_advance(struct buffer *buffer, size_t size);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* The counterparts of span.h's readers. */
void buffer_add_u16(struct buffer *buffer, uint16_t value);
void buffer_add_u32(struct buffer *buffer, uint32_t value);
void buffer_add_u64(struct buffer *buffer, uint64_t value);
void buffer_add_varint(struct buffer *buffer, uint64_t value);

/* Hands the text over for the caller to free, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) NEVER_NULL;

static inline void buffer_clear(struct buffer *buffer)
{
	buffer_truncate(buffer, 0);
}

static inline const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

static inline struct span buffer_span(const struct buffer *buffer)
{
	return span_of(buffer_text(buffer), buffer->size);
}
