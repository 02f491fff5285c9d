#include "store/sql.h"

#include <math.h>

#define POINTER_TAG "inlinewatch"

struct sql {
	struct sql_connection *connection;
	sqlite3_stmt *statement; /* NULL until it has been prepared */
	bool is_cached;
	bool in_use;
	bool ended;
};

void sql_forget_statements(struct sql_connection *connection)
{
	MAP_FOREACH (struct sql, sql, &connection->statements)
		sqlite3_finalize(sql->statement);
	map_free(&connection->statements);
}

void sql_close(struct sql_connection *connection)
{
	sql_forget_statements(connection);
	sqlite3_close(connection->db);
	arena_free(&connection->arena);
}

static void halt(struct sql_connection *connection)
{
	if (!connection->halted)
		connection->on_error(connection->owner);
	connection->halted = true;
}

static void fail_as_corrupt(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	(void)arguments;
	sqlite3_result_error_code(context, SQLITE_CORRUPT);
}

/* on_error takes the cause from the connection, where only a statement can put it. */
void sql_report_damage(struct sql_connection *connection)
{
	sqlite3_create_function(connection->db, "fail_as_corrupt", 0,
				SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, fail_as_corrupt, NULL, NULL);
	sql_run(connection, "SELECT fail_as_corrupt()", SQL_VALUES());
}

const void *sql_pointer_of(sqlite3_value *argument)
{
	return sqlite3_value_pointer(argument, POINTER_TAG);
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
		return sqlite3_bind_pointer(statement, index, (void *)value->bytes, POINTER_TAG,
					    NULL);
	}
}

static bool prepare(struct sql *sql, const char *text, struct sql_values values)
{
	static const struct sql_value no_value = { .type = SQLITE_NULL };

	if (!sql->statement &&
	    sqlite3_prepare_v3(sql->connection->db, text, -1, SQLITE_PREPARE_PERSISTENT,
			       &sql->statement, NULL) != SQLITE_OK)
		return false;

	/* A composed statement may take fewer values than it is given. With more, the rest are
	 * null. */
	for (int i = 0; i < sqlite3_bind_parameter_count(sql->statement); i++) {
		const struct sql_value *value =
			(size_t)i < values.count ? &values.items[i] : &no_value;

		if (bind(sql->statement, i + 1, value) != SQLITE_OK)
			return false;
	}
	return true;
}

struct sql *sql_start(struct sql_connection *connection, const char *text, struct sql_values values)
{
	struct sql *sql = map_ensure_text(&connection->statements, text, sizeof(*sql), NULL);

	if (sql->in_use)
		sql = xcalloc(1, sizeof(*sql));
	else
		sql->is_cached = true;
	sql->connection = connection;
	sql->in_use = true;
	sql->ended = connection->halted;
	if (!sql->ended && !prepare(sql, text, values))
		halt(connection);
	return sql;
}

void sql_release(struct sql *sql)
{
	if (sql->is_cached) {
		sqlite3_reset(sql->statement);
		sql->in_use = false;
	} else {
		sqlite3_finalize(sql->statement);
		free(sql);
	}
}

bool sql_next(struct sql *sql)
{
	if (sql->ended || sql->connection->halted)
		return false;

	int result = sqlite3_step(sql->statement);
	sql->ended = result != SQLITE_ROW;
	if (sql->ended && result != SQLITE_DONE)
		halt(sql->connection);
	return !sql->ended;
}

int64_t sql_first_number(struct sql_connection *connection, const char *text,
			 struct sql_values values)
{
	AUTO_SQL struct sql *sql = sql_start(connection, text, values);

	return sql_next(sql) ? sql_integer(sql, 0) : 0;
}

int64_t sql_run(struct sql_connection *connection, const char *text, struct sql_values values)
{
	AUTO_SQL struct sql *sql = sql_start(connection, text, values);

	while (sql_next(sql))
		continue;
	return connection->halted ? 0 : sqlite3_changes64(connection->db);
}

void sql_run_script(struct sql_connection *connection, const char *script, struct sql_values values)
{
	while (*script && !connection->halted) {
		struct sql sql = { .connection = connection };

		/* A comment at the end gives no statement. */
		if (sqlite3_prepare_v2(connection->db, script, -1, &sql.statement, &script) !=
			    SQLITE_OK ||
		    (sql.statement && !prepare(&sql, NULL, values)))
			halt(connection);
		while (sql.statement && sql_next(&sql))
			continue;
		sqlite3_finalize(sql.statement);
	}
}

int64_t sql_integer(const struct sql *sql, int column)
{
	return sqlite3_column_int64(sql->statement, column);
}

const char *sql_text(const struct sql *sql, int column)
{
	return (const char *)sqlite3_column_text(sql->statement, column);
}

static void read_column(struct sql *sql, int column, bool copy_texts, struct sql_target target)
{
	const char *bytes;

	switch (target.type) {
	case SQL_TO_INT64:
		*(int64_t *)target.address = sql_integer(sql, column);
		break;
	case SQL_TO_INT32:
		*(int *)target.address = (int)sql_integer(sql, column);
		break;
	case SQL_TO_BOOL:
		*(bool *)target.address = sql_integer(sql, column) != 0;
		break;
	case SQL_TO_DOUBLE:
		*(double *)target.address =
			sqlite3_column_type(sql->statement, column) == SQLITE_NULL
				? NAN
				: sqlite3_column_double(sql->statement, column);
		break;
	case SQL_TO_TEXT:
		bytes = sql_text(sql, column);
		*(const char **)target.address =
			copy_texts ? arena_strdup(&sql->connection->arena, bytes) : bytes;
		break;
	default:
		bytes = sqlite3_column_blob(sql->statement, column);
		*(struct span *)target.address =
			span_of(bytes, (size_t)sqlite3_column_bytes(sql->statement, column));
	}
}

bool sql_read_row(struct sql *sql, bool copy_texts, const struct sql_target *targets)
{
	if (!sql_next(sql))
		return false;
	for (int column = 0; targets[column].type != SQL_TO_END; column++)
		read_column(sql, column, copy_texts, targets[column]);
	return true;
}
