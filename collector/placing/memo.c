#include "collector/placing/memo.h"

#include "common/hash.h"

#define FIRST_CAPACITY 256

struct memo_entry {
	uint64_t hash; /* 0 if the entry is free */
	void *value;
};

static struct memo_entry *probe(const struct memo *memo, uint64_t hash)
{
	size_t at = hash & (memo->capacity - 1);

	while (memo->entries[at].hash != 0 && memo->entries[at].hash != hash)
		at = (at + 1) & (memo->capacity - 1);
	return &memo->entries[at];
}

static void grow(struct memo *memo)
{
	struct memo old = *memo;

	memo->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	memo->entries = xcalloc(memo->capacity, sizeof(struct memo_entry));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.entries[i].hash != 0)
			*probe(memo, old.entries[i].hash) = old.entries[i];
	}
	free(old.entries);
}

static uint64_t hash_of(const void *key, size_t size)
{
	return hash_fast(key, size) ?: 1;
}

void *memo_find(const struct memo *memo, const void *key, size_t size)
{
	return memo->count > 0 ? probe(memo, hash_of(key, size))->value : NULL;
}

void **memo_slot(struct memo *memo, const void *key, size_t size)
{
	uint64_t hash = hash_of(key, size);

	if (4 * memo->count >= 3 * memo->capacity)
		grow(memo);
	struct memo_entry *entry = probe(memo, hash);

	memo->count += entry->hash == 0;
	entry->hash = hash;
	return &entry->value;
}

size_t memo_memory(const struct memo *memo)
{
	return memo->capacity * sizeof(struct memo_entry);
}

void memo_free(struct memo *memo)
{
	free(memo->entries);
	*memo = (struct memo){ 0 };
}
