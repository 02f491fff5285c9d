#include "common/buffer.h"

#include <stdio.h>

#define PRINTF_FIRST_TRY 128
/* Holds most names, which would otherwise be moved several times as they grow. */
#define FIRST_CAPACITY 96

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

char *buffer_reserve(struct buffer *buffer, size_t size)
{
	size_t wanted = buffer->size + size + 1;

	ARRAY_RESERVE(buffer->data, buffer->capacity,
		      wanted > FIRST_CAPACITY ? wanted : FIRST_CAPACITY);
	buffer->data[buffer->size] = '\0';
	return buffer->data + buffer->size;
}

void buffer_advance(struct buffer *buffer, size_t size)
{
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
	if (size >= buffer->size)
		return;
	buffer->size = size;
	buffer->data[size] = '\0';
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
	if (size >= buffer->size) {
		buffer_clear(buffer);
		return;
	}
	memmove(buffer->data, buffer->data + size, buffer->size - size);
	buffer_truncate(buffer, buffer->size - size);
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size == 0)
		return;
	if (size >= buffer->capacity - buffer->size)
		buffer_reserve(buffer, size);
	memcpy(buffer->data + buffer->size, bytes, size);
	buffer_advance(buffer, size);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char character)
{
	if (buffer->capacity - buffer->size < 2)
		buffer_reserve(buffer, 1);
	buffer->data[buffer->size] = character;
	buffer_advance(buffer, 1);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	va_list first_try;

	va_copy(first_try, arguments);
	char *room = buffer_reserve(buffer, PRINTF_FIRST_TRY);
	int length = vsnprintf(room, PRINTF_FIRST_TRY + 1, format, first_try);
	va_end(first_try);

	if (length > PRINTF_FIRST_TRY)
		vsnprintf(buffer_reserve(buffer, length), (size_t)length + 1, format, arguments);
	buffer_advance(buffer, length > 0 ? length : 0);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_add_u16(struct buffer *buffer, uint16_t value)
{
	value = htole16(value);
	buffer_add(buffer, &value, sizeof(value));
}

void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
	value = htole32(value);
	buffer_add(buffer, &value, sizeof(value));
}

void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
	value = htole64(value);
	buffer_add(buffer, &value, sizeof(value));
}

void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_char(buffer, (char)(value | 0x80));
	buffer_add_char(buffer, (char)value);
}

char *buffer_take(struct buffer *buffer)
{
	buffer_reserve(buffer, 0);
	char *text = buffer->data;
	*buffer = (struct buffer){ 0 };
	return text;
}
