/* Arrays that grow in an arena, and so need no freeing. A zeroed list is empty. */
#pragma once

#include "common/arena.h"

#include <stdint.h>
#include <string.h>

/* The body of a list's struct: `struct calls LIST_OF(struct call);`. */
#define LIST_OF(type)                                                                              \
	{                                                                                          \
		__typeof__(type) *items;                                                           \
		size_t count;                                                                      \
	}

/* Appends. The items may move. */
#define LIST_ADD(arena, list, ...)                                                                 \
	do {                                                                                       \
		(list).items = list_make_room((arena), (list).items, (list).count,                 \
					      sizeof(__typeof__(*(list).items)));                  \
		(list).items[(list).count] = (__VA_ARGS__);                                        \
		(list).count++;                                                                    \
	} while (0)

/* Declares `item`, which points to each in turn. */
#define LIST_FOREACH(item, list)                                                                   \
	for (__typeof__(*(list).items) *(item) = (list).items;                                     \
	     (item) && (item) < (list).items + (list).count; (item)++)

#define LIST_SORT(list, compare)                                                                   \
	((list).count                                                                              \
		 ? qsort((list).items, (list).count, sizeof(__typeof__(*(list).items)), (compare)) \
		 : (void)0)

struct texts LIST_OF(const char *);
struct ids LIST_OF(int64_t);

/* The capacity is not stored: it is the count, rounded up to a power of two. */
static inline void *list_make_room(struct arena *arena, void *items, size_t count, size_t item_size)
{
	if (count & (count - 1))
		return items;

	void *grown = arena_alloc(arena, (count ? 2 * count : 1) * item_size);
	return count ? memcpy(grown, items, count * item_size) : grown;
}
