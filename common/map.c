#include "common/map.h"

#include "common/hash.h"

#define uthash_malloc xmalloc
#include <uthash.h>

/* The length of a chain at which the table grows. Each step along one is a cache miss. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

/* The value's bytes are followed by the key's. */
struct map_entry {
	UT_hash_handle hh;
	uint64_t value[];
};

static struct map_entry *entry_of(const void *value)
{
	return (struct map_entry *)((const char *)value - offsetof(struct map_entry, value));
}

static void *value_of(struct map_entry *entry)
{
	return entry ? entry->value : NULL;
}

static struct map_entry *find_entry(const struct map *map, const void *key, size_t key_size,
				    unsigned hash)
{
	struct map_entry *entry;

	HASH_FIND_BYHASHVALUE(hh, map->entries, key_size ? key : "", key_size, hash, entry);
	return entry;
}

static void add_entry(struct map *map, struct map_entry *entry, const void *key, size_t key_size,
		      unsigned hash)
{
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->entries, key, key_size, hash, entry);
}

void map_remove(struct map *map, void *value)
{
	struct map_entry *entry = entry_of(value);

	HASH_DELETE(hh, map->entries, entry);
	free(entry);
}

void *map_find(const struct map *map, const void *key, size_t key_size)
{
	return value_of(find_entry(map, key, key_size, (unsigned)hash_fast(key, key_size)));
}

void *map_ensure(struct map *map, const void *key, size_t key_size, size_t value_size, bool *added)
{
	unsigned hash = (unsigned)hash_fast(key, key_size);
	struct map_entry *entry = find_entry(map, key, key_size, hash);

	if (added)
		*added = !entry;
	if (entry)
		return entry->value;

	size_t key_offset = (value_size + 7) & ~(size_t)7;
	entry = xcalloc(1, sizeof(*entry) + key_offset + key_size + 1);
	char *key_copy = (char *)entry->value + key_offset;
	if (key_size > 0)
		memcpy(key_copy, key, key_size);
	add_entry(map, entry, key_copy, key_size, hash);
	return entry->value;
}

size_t map_count(const struct map *map)
{
	return HASH_COUNT(map->entries);
}

void map_free(struct map *map)
{
	struct map_entry *entry = map->entries;

	HASH_CLEAR(hh, map->entries);
	while (entry) {
		struct map_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}

struct span map_key(const void *value)
{
	const struct map_entry *entry = entry_of(value);

	return span_of(entry->hh.key, entry->hh.keylen);
}

void *map_first(const struct map *map)
{
	return value_of(map->entries);
}

void *map_next(const void *value)
{
	return value ? value_of(entry_of(value)->hh.next) : NULL;
}
