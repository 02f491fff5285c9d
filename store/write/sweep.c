/*
 * Deletes the names that nothing uses any more. Their users have no index, which would slow every
 * write, so this is a mark and sweep in small steps. Recording goes on between the steps: it looks
 * each id up afresh, which marks it.
 */
#include "store/write/internal.h"

#define BITMAP_IDS 4096

struct sweep {
	size_t phase;
	int64_t cursor;
	struct map marks[MARK_SET_COUNT]; /* id / 4096 to a bitmap */
};

struct phase {
	const char *next; /* the first key after ?1 */
	const char *work; /* on the keys from ?1 to ?2 */
	int64_t keys;	  /* in one step */
};

#define NEXT(key, table) "SELECT min(" key ") FROM " table " WHERE " key " > ?1"
#define AMONG(key) " WHERE " key " BETWEEN ?1 AND ?2"

/* mark and marked take the number of an enum mark_set. */
static const struct phase phases[] = {
	{ NEXT("tree", "tail_call"),
	  "SELECT count(mark(0, caller)), count(mark(0, callee)) FROM tail_call" AMONG("tree"),
	  5000 },
	{ NEXT("id", "body"),
	  "DELETE FROM body" AMONG(
		  "id") " AND module IS NULL AND NOT marked(0, id)"
			" AND NOT EXISTS (SELECT 1 FROM tree WHERE root = body.id)"
			" AND NOT EXISTS (SELECT 1 FROM node WHERE caller = body.id)"
			" AND NOT EXISTS (SELECT 1 FROM node WHERE callee = body.id)",
	  2000 },
	{ NEXT("body", "call"), "SELECT count(mark(1, target)) FROM call" AMONG("body"), 5000 },
	{ NEXT("build", "cpu_method"),
	  "SELECT count(mark(1, method)) FROM cpu_method" AMONG("build") " AND bucket = 0", 1 },
	{ NEXT("id", "method"),
	  "DELETE FROM method" AMONG("id") " AND NOT marked(1, id) AND NOT EXISTS"
					   " (SELECT 1 FROM body WHERE method = method.id)",
	  2000 },
	{ NEXT("id", "type"),
	  "DELETE FROM type" AMONG("id") " AND NOT EXISTS"
					 " (SELECT 1 FROM method WHERE type = type.id)",
	  2000 },
	{ NEXT("id", "tree"), "SELECT count(mark(2, instantiation)) FROM tree" AMONG("id"), 20000 },
	{ NEXT("tree", "node"), "SELECT count(mark(2, instantiation)) FROM node" AMONG("tree"),
	  2000 },
	{ NEXT("id", "instantiation"),
	  "DELETE FROM instantiation" AMONG("id") " AND NOT marked(2, id)", 2000 },
	{ NEXT("id", "source_text"),
	  "DELETE FROM source_text" AMONG("id") " AND id NOT IN"
						" (SELECT text FROM file WHERE text"
						" BETWEEN ?1 AND ?2)",
	  500 },
	{ NEXT("id", "assembly"),
	  "DELETE FROM assembly" AMONG("id") " AND id NOT IN (SELECT assembly FROM module UNION"
					     " SELECT assembly FROM type WHERE assembly NOT NULL)",
	  5000 },
};

int64_t sweep_keep(struct store *store, enum mark_set set, int64_t id)
{
	if (store->sweep) {
		uint64_t number = (uint64_t)id;
		uint8_t *bitmap = map_ensure_id(&store->sweep->marks[set], number / BITMAP_IDS,
						BITMAP_IDS / 8, NULL);

		bitmap[number % BITMAP_IDS / 8] |= 1u << (number % 8);
	}
	return id;
}

static enum mark_set set_argument(sqlite3_value **arguments)
{
	return (unsigned)sqlite3_value_int(arguments[0]) % MARK_SET_COUNT;
}

static void sql_mark(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	sweep_keep(sqlite3_user_data(context), set_argument(arguments),
		   sqlite3_value_int64(arguments[1]));
}

static void sql_marked(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct store *store = sqlite3_user_data(context);
	uint64_t id = (uint64_t)sqlite3_value_int64(arguments[1]);
	const uint8_t *bitmap =
		map_find_id(&store->sweep->marks[set_argument(arguments)], id / BITMAP_IDS);

	(void)count;
	sqlite3_result_int(context, bitmap && bitmap[id % BITMAP_IDS / 8] & (1u << (id % 8)));
}

void sweep_setup(struct store *store)
{
	const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;

	sqlite3_create_function(store->sql.db, "mark", 2, flags, store, sql_mark, NULL, NULL);
	sqlite3_create_function(store->sql.db, "marked", 2, flags, store, sql_marked, NULL, NULL);
}

void sweep_start(struct store *store)
{
	store->sweep = xcalloc(1, sizeof(*store->sweep));
}

void sweep_stop(struct store *store)
{
	for (size_t i = 0; store->sweep && i < MARK_SET_COUNT; i++)
		map_free(&store->sweep->marks[i]);
	free(TAKE(store->sweep));
}

void sweep_step(struct store *store)
{
	struct sweep *sweep = store->sweep;
	const struct phase *phase = &phases[sweep->phase];
	int64_t first = store_select(store, phase->next, sweep->cursor);

	if (first) {
		sweep->cursor = first + phase->keys - 1;
		store_run(store, phase->work, first, sweep->cursor);
		/* Types are not marked, so a deleted one may be in the cache. */
		map_free(&store->types);
		return;
	}
	sweep->cursor = 0;
	sweep->phase++;
	if (sweep->phase == ARRAY_LENGTH(phases))
		sweep_stop(store);
}
