/*
 * A hash table from bytes to a value that lives in the entry. A zeroed map is empty. Keys are
 * copied; a struct used as a key must have no unset padding. Values never move, are aligned to 8
 * bytes, and are visited in the order of insertion.
 */
#pragma once

#include "common/memory.h"
#include "common/span.h"

struct map {
	struct map_entry *entries;
};

#define AUTO_MAP CLEANUP(map_free)

/* The value, or NULL. */
void *map_find(const struct map *map, const void *key, size_t key_size);
/* The value; a new one has `value_size` zero bytes. `added` may be NULL. */
void *map_ensure(struct map *map, const void *key, size_t key_size, size_t value_size,
		 bool *added) NEVER_NULL;
void map_remove(struct map *map, void *value);
size_t map_count(const struct map *map);
/* Frees the entries, not what their values point to. The map can be used again. */
void map_free(struct map *map);

/* A value's key. A NUL follows it, so a text key is a string. */
struct span map_key(const void *value);
void *map_first(const struct map *map);
void *map_next(const void *value);

/* The body may remove `value`. */
#define MAP_FOREACH(type, value, map)                                                              \
	for (__typeof__(type) *(value) = map_first(map), *value##_next = map_next(value); (value); \
	     (value) = value##_next, value##_next = map_next(value))

static inline void *map_find_id(const struct map *map, uint64_t id)
{
	return map_find(map, &id, sizeof(id));
}

static inline void *map_ensure_id(struct map *map, uint64_t id, size_t value_size, bool *added)
{
	return map_ensure(map, &id, sizeof(id), value_size, added);
}

static inline void *map_find_text(const struct map *map, const char *text)
{
	return map_find(map, text, strlen(text));
}

static inline void *map_ensure_text(struct map *map, const char *text, size_t value_size,
				    bool *added)
{
	return map_ensure(map, text, strlen(text), value_size, added);
}
