/* Allocation that never fails, and release by scope. Callers bound the sizes that input chooses. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, as qsort wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at, arguments_at)                                                       \
	__attribute__((format(printf, format_at, arguments_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)

/* Defines FUNCTIONp, for CLEANUP on a variable of that pointer type. */
#define DEFINE_CLEANUP(type, function)                                                             \
	static inline void function##p(__typeof__(type) *pointer)                                  \
	{                                                                                          \
		if (*pointer)                                                                      \
			function(*pointer);                                                        \
	}

/* Moves a pointer out of a variable that would otherwise release it. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken = (pointer);                                             \
		(pointer) = NULL;                                                                  \
		taken;                                                                             \
	})

/* Grows a heap array, if need be, to hold `wanted` items. New items are not initialised. */
#define ARRAY_RESERVE(items, capacity, wanted)                                                     \
	((items) = array_reserve((items), &(capacity), (wanted), sizeof(__typeof__(*(items)))))

/* Appends to a heap array whose count and capacity are size_t. */
#define ARRAY_APPEND(items, count, capacity, ...)                                                  \
	do {                                                                                       \
		ARRAY_RESERVE(items, capacity, (count) + 1);                                       \
		(items)[(count)] = (__VA_ARGS__);                                                  \
		(count)++;                                                                         \
	} while (0)

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *old, size_t size) NEVER_NULL;
void *xmemdup(const void *bytes, size_t size) NEVER_NULL;
/* NULL gives NULL. */
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0) NEVER_NULL;

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) NEVER_NULL;

static inline void *array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	return array_grow(items, capacity, wanted, item_size);
}
