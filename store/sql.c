#include "store/database.h"
#include "store/write/internal.h"

void store_fail(struct store *store)
{
	if (store->failure)
		return;
	store->failure = database_failure(store->connection, store->path, &store->failure_text);
	if (store->failure == -EBADMSG)
		store->corrupt = true;
}

static sqlite3_stmt *prepared(struct store *store, const char *sql)
{
	size_t slot = ((uintptr_t)sql * 0x9e3779b97f4a7c15u >> 32) % STATEMENT_SLOTS;

	while (store->statements[slot].sql && store->statements[slot].sql != sql)
		slot = (slot + 1) % STATEMENT_SLOTS;
	if (store->statements[slot].sql)
		return store->statements[slot].statement;
	if (sqlite3_prepare_v3(store->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
			       &store->statements[slot].statement, NULL) != SQLITE_OK)
		return NULL;
	store->statements[slot].sql = sql;
	return store->statements[slot].statement;
}

void store_finalize_statements(struct store *store)
{
	for (size_t i = 0; i < STATEMENT_SLOTS; i++)
		sqlite3_finalize(store->statements[i].statement);
	memset(store->statements, 0, sizeof(store->statements));
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	switch (value->type) {
	case SQLITE_INTEGER:
		return sqlite3_bind_int64(statement, index, value->number);
	case SQLITE_TEXT:
		return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
	case SQLITE_BLOB:
		return sqlite3_bind_blob64(statement, index, value->bytes,
					   (sqlite3_uint64)value->number, SQLITE_STATIC);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

sqlite3_stmt *store_query_with(struct store *store, const char *sql, struct sql_values values)
{
	if (store->failure || !store->transaction_start)
		return NULL;

	sqlite3_stmt *statement = prepared(store, sql);
	bool ready = statement != NULL;

	for (size_t i = 0; ready && i < values.count; i++)
		ready = bind(statement, (int)i + 1, &values.items[i]) == SQLITE_OK;
	if (!ready) {
		store_fail(store);
		return NULL;
	}
	return statement;
}

bool store_next(struct store *store, sqlite3_stmt *rows)
{
	if (!rows)
		return false;

	int result = store->failure ? SQLITE_DONE : sqlite3_step(rows);
	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		store_fail(store);
	sqlite3_reset(rows);
	return false;
}

int64_t store_run_with(struct store *store, const char *sql, struct sql_values values)
{
	sqlite3_stmt *statement = store_query_with(store, sql, values);

	while (store_next(store, statement))
		continue;
	return statement && !store->failure ? sqlite3_changes64(store->connection) : 0;
}

static int64_t stored_size(const struct sql_value *value)
{
	if (value->type == SQLITE_TEXT)
		return (int64_t)strlen(value->bytes);
	return value->type == SQLITE_BLOB ? value->number : INTEGER_SIZE;
}

int64_t store_insert_with(struct store *store, const char *sql, struct sql_values values)
{
	if (store_run_with(store, sql, values) == 0)
		return 0;
	store->written += ROW_OVERHEAD;
	for (size_t i = 0; i < values.count; i++)
		store->written += stored_size(&values.items[i]);
	return sqlite3_last_insert_rowid(store->connection);
}

int64_t store_select_with(struct store *store, const char *sql, struct sql_values values)
{
	sqlite3_stmt *rows = store_query_with(store, sql, values);

	if (!store_next(store, rows))
		return 0;

	int64_t number = sqlite3_column_int64(rows, 0);
	sqlite3_reset(rows);
	return number;
}

int64_t store_written(const struct store *store)
{
	return store->written;
}
