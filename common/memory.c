#include "common/memory.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *allocation)
{
	if (!allocation) {
		fputs("inlinewatch: out of memory\n", stderr);
		abort();
	}
	return allocation;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t size)
{
	return checked(realloc(old, size ? size : 1));
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	if (size > 0)
		memcpy(copy, bytes, size);
	return copy;
}

char *xstrdup(const char *text)
{
	return text ? checked(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(length ? text : "", length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	return checked(text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = *capacity < 4 ? 8 : *capacity * 2;

	*capacity = grown > wanted ? grown : wanted;
	return checked(reallocarray(items, *capacity, item_size));
}
