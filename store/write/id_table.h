/*
 * A hash table from a number to two numbers, a quarter the size of a struct map: each live process
 * has an entry for each of its optimised methods. A zeroed table is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_slot {
	uint64_t key; /* 0 in a free slot */
	int64_t first;
	int64_t second;
};

struct id_table {
	struct id_slot *slots;
	size_t capacity;
	size_t count;
};

/* `key` is not 0. A new slot's numbers are 0. The slot moves at the next call. */
struct id_slot *id_table_ensure(struct id_table *table, uint64_t key);
void id_table_free(struct id_table *table);
