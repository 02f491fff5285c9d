/*
 * A table from bytes to a pointer, for results that can be worked out again. It keeps only a keyed
 * 64-bit hash of each key, so a lookup touches one cache line. A zeroed memo is empty.
 */
#pragma once

#include "common/memory.h"

#include <stdint.h>

struct memo {
	struct memo_entry *entries;
	size_t capacity;
	size_t count;
};

/* The key's pointer, NULL at first. The place is valid until the next call. */
void **memo_slot(struct memo *memo, const void *key, size_t size) NEVER_NULL;
/* The key's pointer, or NULL. It adds nothing. */
void *memo_find(const struct memo *memo, const void *key, size_t size);
size_t memo_memory(const struct memo *memo);
void memo_free(struct memo *memo);
