/*
 * A program's start brings tens of thousands of methods. So a type's stored methods are read by one
 * statement, and new ones are written by one for each METHOD_BATCH.
 */
#include "store/write/methods.h"

#include "common/hash.h"
#include "store/write/internal.h"

#define CACHED_TYPES_MAX 16384
#define CACHED_METHODS_MAX 65536
/* The methods of a larger type are looked up one by one. */
#define TYPE_METHODS_MAX 256

#define INSERT_METHODS                                                                             \
	"INSERT OR FAIL INTO method (id, type, name, signature, part, signature_hash) VALUES "
#define ROW "(?, ?, ?, ?, ?, ?)"
#define TWICE(rows) rows ", " rows
_Static_assert(METHOD_BATCH == 32 && METHOD_COLUMNS == 6, "the statements are out of step");

struct cached_type {
	int64_t id;
	bool is_whole; /* each of its methods is in method_cache.ids */
};

int64_t store_assembly(struct store *store, const char *name)
{
	if (!name)
		return 0;
	return store_find_or_insert(store, "SELECT id FROM assembly WHERE name = ?",
				    "INSERT INTO assembly (name) VALUES (?)", SQL_VALUES(name));
}

static void add_to_key(struct buffer *key, const char *text)
{
	buffer_add(key, text, strlen(text) + 1);
}

/* The method's id, or 0. It moves at the next call. */
static int64_t *cached_id(struct method_cache *cache, int64_t type,
			  const struct method_name *method)
{
	const int64_t numbers[] = { type, method->signature_hash };

	buffer_clear(&cache->key);
	buffer_add(&cache->key, numbers, sizeof(numbers));
	add_to_key(&cache->key, method->name);
	add_to_key(&cache->key, method->signature);
	add_to_key(&cache->key, method->part);
	return &id_table_ensure(&cache->ids, hash_fast(cache->key.data, cache->key.size) ?: 1)
			->first;
}

/* False if it has too many. */
static bool read_methods_of(struct store *store, int64_t type)
{
	AUTO_SQL struct sql *rows = store_query(
		store,
		"SELECT id, name, signature, part, signature_hash FROM method WHERE type = ?",
		type);
	struct method_name method;
	size_t count = 0;
	int64_t id;

	while (sql_peek(rows, &id, &method.name, &method.signature, &method.part,
			&method.signature_hash)) {
		if (++count > TYPE_METHODS_MAX)
			return false;
		*cached_id(&store->code.methods, type, &method) = id;
	}
	return true;
}

static struct cached_type *cached_type(struct store *store, const char *assembly, const char *name)
{
	struct method_cache *cache = &store->code.methods;

	buffer_clear(&cache->key);
	add_to_key(&cache->key, name);
	if (assembly)
		add_to_key(&cache->key, assembly);

	struct cached_type *type =
		map_ensure(&cache->types, cache->key.data, cache->key.size, sizeof(*type), NULL);
	if (type->id)
		return type;

	struct sql_values row = SQL_VALUES(name, sql_id(store_assembly(store, assembly)));
	type->id = sql_first_number(store_connection(store),
				    "SELECT id FROM type WHERE name = ? AND assembly IS ?", row);
	type->is_whole = !type->id || read_methods_of(store, type->id);
	if (!type->id)
		type->id = store_insert_with(
			store, "INSERT INTO type (name, assembly) VALUES (?, ?)", row);
	return type;
}

static int64_t find_method(struct store *store, int64_t type, const struct method_name *method)
{
	return store_select(store,
			    "SELECT id FROM method INDEXED BY method_by_name"
			    " WHERE name = ?2 COLLATE NOCASE AND type = ?1 AND signature_hash = ?5"
			    " AND +name = ?2 AND signature = ?3 AND part = ?4",
			    type, method->name, method->signature, method->part,
			    method->signature_hash);
}

static int64_t add_method(struct store *store, int64_t type, const struct method_name *method)
{
	struct method_cache *cache = &store->code.methods;

	if (cache->waiting_count == METHOD_BATCH)
		store_write_methods(store);
	if (cache->waiting_count == 0)
		cache->last_id = store_select(
			store, "SELECT seq FROM sqlite_sequence WHERE name = 'method'");

	const struct sql_values row =
		SQL_VALUES(cache->last_id + 1, type, arena_strdup(&cache->texts, method->name),
			   arena_strdup(&cache->texts, method->signature),
			   arena_strdup(&cache->texts, method->part), method->signature_hash);

	memcpy(cache->waiting + METHOD_COLUMNS * cache->waiting_count++, row.items,
	       METHOD_COLUMNS * sizeof(*row.items));
	return ++cache->last_id;
}

int64_t store_method(struct store *store, const char *assembly, const struct method_name *method)
{
	struct method_cache *cache = &store->code.methods;

	if (store->sql.halted)
		return 0;
	if (map_count(&cache->types) >= CACHED_TYPES_MAX || cache->ids.count >= CACHED_METHODS_MAX)
		store_forget_methods(store);

	const struct cached_type *type = cached_type(store, assembly, method->type);
	int64_t *id = cached_id(cache, type->id, method);

	if (!*id && !type->is_whole)
		*id = find_method(store, type->id, method);
	if (!*id)
		*id = add_method(store, type->id, method);
	return sweep_keep(store->sweep, MARK_METHOD, *id);
}

void store_write_methods(struct store *store)
{
	struct method_cache *cache = &store->code.methods;

	if (cache->waiting_count == METHOD_BATCH) {
		store_insert_with(
			store, INSERT_METHODS TWICE(TWICE(TWICE(TWICE(TWICE(ROW))))),
			(struct sql_values){ cache->waiting, ARRAY_LENGTH(cache->waiting) });
	} else {
		for (size_t i = 0; i < cache->waiting_count; i++)
			store_insert_with(store, INSERT_METHODS ROW,
					  (struct sql_values){ cache->waiting + METHOD_COLUMNS * i,
							       METHOD_COLUMNS });
	}
	cache->waiting_count = 0;
	arena_reset(&cache->texts);
}

void store_forget_methods(struct store *store)
{
	struct method_cache *cache = &store->code.methods;

	store_write_methods(store);
	map_free(&cache->types);
	id_table_free(&cache->ids);
	buffer_free(&cache->key);
	arena_free(&cache->texts);
}
