#include "store/write/sweep.h"

#include "store/call_list.h"
#include "store/tree_rows.h"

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
	/* If `work` selects ids, this is done with each. */
	void (*visit)(struct sweep *sweep, struct sql_connection *connection, int64_t id);
};

static void mark_tree(struct sweep *sweep, struct sql_connection *connection, int64_t id)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct tree_record tree = tree_load(connection, id, &arena);

	sweep_keep(sweep, MARK_INSTANTIATION, tree.instantiation);
	for (size_t i = 0; i < tree.node_count; i++)
		sweep_keep(sweep, MARK_INSTANTIATION, tree.nodes[i].instantiation);
	for (size_t i = 0; i < tree.tail_call_count; i++) {
		sweep_keep(sweep, MARK_BODY, tree.tail_calls[i].caller);
		sweep_keep(sweep, MARK_BODY, tree.tail_calls[i].callee);
	}
}

static void mark_targets(struct sweep *sweep, struct sql_connection *connection, int64_t body)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct call_records calls = call_list_read(connection, body, &arena);

	LIST_FOREACH (call, calls)
		sweep_keep(sweep, MARK_METHOD, call->target);
}

#define NEXT(key, table) "SELECT min(" key ") FROM " table " WHERE " key " > ?1"
#define MARK(marks, table, key, more)                                                              \
	NEXT(key, table), "SELECT " marks " FROM " table " WHERE " key " BETWEEN ?1 AND ?2" more
#define DELETE(table, unused)                                                                      \
	NEXT("id", table), "DELETE FROM " table " WHERE id BETWEEN ?1 AND ?2 AND " unused

/* mark and marked take the sweep, the number of an enum mark_set, and an id. */
static const struct phase phases[] = {
	{ MARK("id", "tree", "id", ""), 1000, mark_tree },
	{ MARK("count(mark(?3, 0, body))", "listed_method", "build", ""), .keys = 1 },
	{ DELETE("body", "module IS NULL AND NOT marked(?3, 0, id)"
			 " AND NOT EXISTS (SELECT 1 FROM tree WHERE root = body.id)"
			 " AND NOT EXISTS (SELECT 1 FROM tree_index WHERE key = body.id)"),
	  .keys = 2000 },
	{ MARK("body", "call_list", "body", ""), 2000, mark_targets },
	{ MARK("count(mark(?3, 1, method))", "cpu_method", "build", " AND bucket = 0"), .keys = 1 },
	{ MARK("count(mark(?3, 1, caller)), count(mark(?3, 1, target))", "site_history", "id", ""),
	  .keys = 5000 },
	{ DELETE("method", "NOT marked(?3, 1, id)"
			   " AND NOT EXISTS (SELECT 1 FROM body WHERE method = method.id)"),
	  .keys = 2000 },
	{ DELETE("type", "NOT EXISTS (SELECT 1 FROM method WHERE type = type.id)"), .keys = 2000 },
	{ DELETE("instantiation", "NOT marked(?3, 2, id)"), .keys = 2000 },
	{ DELETE("source_text", "id NOT IN (SELECT text FROM file WHERE text BETWEEN ?1 AND ?2)"),
	  .keys = 500 },
	{ DELETE("assembly", "id NOT IN (SELECT assembly FROM module UNION"
			     " SELECT assembly FROM type WHERE assembly NOT NULL)"),
	  .keys = 5000 },
};

int64_t sweep_keep(struct sweep *sweep, enum mark_set set, int64_t id)
{
	if (sweep) {
		uint64_t number = (uint64_t)id;
		uint8_t *bitmap = map_ensure_id(&sweep->marks[set], number / BITMAP_IDS,
						BITMAP_IDS / 8, NULL);

		bitmap[number % BITMAP_IDS / 8] |= 1u << (number % 8);
	}
	return id;
}

static enum mark_set set_argument(sqlite3_value **arguments)
{
	return (unsigned)sqlite3_value_int(arguments[1]) % MARK_SET_COUNT;
}

static void sql_mark(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)context;
	(void)count;
	sweep_keep((struct sweep *)sql_pointer_of(arguments[0]), set_argument(arguments),
		   sqlite3_value_int64(arguments[2]));
}

static void sql_marked(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct sweep *sweep = sql_pointer_of(arguments[0]);
	uint64_t id = (uint64_t)sqlite3_value_int64(arguments[2]);
	const uint8_t *bitmap =
		map_find_id(&sweep->marks[set_argument(arguments)], id / BITMAP_IDS);

	(void)count;
	sqlite3_result_int(context, bitmap && bitmap[id % BITMAP_IDS / 8] & (1u << (id % 8)));
}

void sweep_define_functions(sqlite3 *db)
{
	const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;

	sqlite3_create_function(db, "mark", 3, flags, NULL, sql_mark, NULL, NULL);
	sqlite3_create_function(db, "marked", 3, flags, NULL, sql_marked, NULL, NULL);
}

struct sweep *sweep_new(void)
{
	return xcalloc(1, sizeof(struct sweep));
}

void sweep_free(struct sweep *sweep)
{
	for (size_t i = 0; sweep && i < MARK_SET_COUNT; i++)
		map_free(&sweep->marks[i]);
	free(sweep);
}

bool sweep_step(struct sweep *sweep, struct sql_connection *connection)
{
	const struct phase *phase = &phases[sweep->phase];
	int64_t first = sql_select_number(connection, phase->next, sweep->cursor);

	if (!first) {
		sweep->cursor = 0;
		return ++sweep->phase < ARRAY_LENGTH(phases);
	}
	sweep->cursor = first + phase->keys - 1;

	AUTO_SQL struct sql *rows =
		sql_query(connection, phase->work, first, sweep->cursor, sql_pointer(sweep));

	while (sql_next(rows)) {
		if (phase->visit)
			phase->visit(sweep, connection, sql_integer(rows, 0));
	}
	return true;
}
