#include "store/write/internal.h"

#define QUEUE_ROWS_MAX 4096

struct bulk_table {
	sqlite3_vtab base;
	struct store *store;
};

struct bulk_cursor {
	sqlite3_vtab_cursor base;
	const struct bulk *bulk;
	size_t index;
};

static int connect_table(sqlite3 *connection, void *store, int count, const char *const *arguments,
			 sqlite3_vtab **connected, char **message)
{
	struct bulk_table *table = xcalloc(1, sizeof(*table));

	(void)count;
	(void)arguments;
	(void)message;
	table->store = store;
	*connected = &table->base;
	return sqlite3_declare_vtab(connection,
				    "CREATE TABLE x (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9)");
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
	(void)table;
	(void)plan;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
	struct bulk_cursor *cursor = xcalloc(1, sizeof(*cursor));

	cursor->bulk = ((struct bulk_table *)table)->store->bulk_in_use;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
	free(cursor);
	return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text, int count,
		      sqlite3_value **arguments)
{
	(void)plan;
	(void)plan_text;
	(void)count;
	(void)arguments;
	((struct bulk_cursor *)cursor)->index = 0;
	return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
	((struct bulk_cursor *)cursor)->index++;
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct bulk_cursor *cursor = (struct bulk_cursor *)base;

	return cursor->index >= cursor->bulk->count;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct bulk_cursor *cursor = (struct bulk_cursor *)base;
	int64_t value = cursor->bulk->rows[cursor->index].columns[column];

	if (value != BULK_NULL)
		sqlite3_result_int64(context, value);
	return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
	*id = (sqlite3_int64)((struct bulk_cursor *)cursor)->index;
	return SQLITE_OK;
}

void bulk_setup(struct store *store)
{
	/* With no xCreate, the table exists by its module's name, and only on this connection. */
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xDisconnect = disconnect_table,
		.xBestIndex = plan_scan,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_scan,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = read_column,
		.xRowid = read_row_id,
	};

	sqlite3_create_module(store->sql.db, "bulk", &module, store);
}

void bulk_write(struct store *store, struct bulk *bulk, const char *sql, struct sql_values values)
{
	store->bulk_in_use = bulk;
	if (bulk->count > 0)
		sql_run(&store->sql, sql, values);
	store->bulk_in_use = NULL;
	bulk->count = 0;
}

void bulk_free(struct bulk *bulk)
{
	free(bulk->rows);
	*bulk = (struct bulk){ 0 };
}

/* OR FAIL and OR IGNORE spare SQLite a copy of each page, kept to undo the one statement. */
void store_write_queues(struct store *store)
{
	tree_index_write(&store->sql, &store->tree_index);
	bulk_write(store, &store->calls, "INSERT OR IGNORE INTO call SELECT * FROM bulk",
		   SQL_VALUES());
}

static void enqueue(struct store *store, struct bulk *queue, const struct bulk_row *row)
{
	ARRAY_APPEND(queue->rows, queue->count, queue->capacity, *row);
	store->written += ROW_OVERHEAD + BULK_COLUMNS * INTEGER_SIZE;
	if (queue->count >= QUEUE_ROWS_MAX)
		store_write_queues(store);
}

void store_queue_call(struct store *store, const struct bulk_row *call)
{
	enqueue(store, &store->calls, call);
}
