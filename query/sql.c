#include "query/sql.h"

#include "common/log.h"
#include "query/reader.h"

#include <inttypes.h>

struct sql *sql_prepare(struct request *request, const char *text, const int64_t *values,
			size_t count)
{
	struct reader *reader = request->reader;
	struct sql *sql = map_ensure_text(&reader->statements, text, sizeof(*sql), NULL);

	if (sql->in_use)
		sql = xcalloc(1, sizeof(*sql));
	else
		sql->is_cached = true;
	sql->request = request;
	sql->in_use = true;
	sql->ended = false;
	if (!sql->statement &&
	    sqlite3_prepare_v2(reader->db, text, -1, &sql->statement, NULL) != SQLITE_OK) {
		reader_fail(reader);
		log_debug("cannot prepare %s", text);
		return sql;
	}
	/* Binding a parameter that the text does not use fails harmlessly. */
	for (size_t i = 0; i < count; i++)
		sqlite3_bind_int64(sql->statement, (int)i + 1, values[i]);
	return sql;
}

int64_t sql_first_integer(struct request *request, const char *text, const int64_t *values,
			  size_t count)
{
	AUTO_SQL struct sql *sql = sql_prepare(request, text, values, count);

	return sql_next(sql) ? sql_integer(sql, 0) : 0;
}

void sql_bind_text(struct sql *sql, int number, const char *text)
{
	if (!sql->statement)
		return;
	if (text)
		sqlite3_bind_text(sql->statement, number, xstrdup(text), -1, free);
	else
		sqlite3_bind_null(sql->statement, number);
}

void sql_bind_set(struct sql *sql, int number, const struct method_set *set)
{
	if (sql->statement)
		sqlite3_bind_pointer(sql->statement, number, (void *)set, METHOD_SET_POINTER, NULL);
}

void sql_release(struct sql *sql)
{
	if (!sql->is_cached) {
		sqlite3_finalize(sql->statement);
		free(sql);
		return;
	}
	if (sql->statement) {
		sqlite3_reset(sql->statement);
		sqlite3_clear_bindings(sql->statement);
	}
	sql->in_use = false;
}

bool sql_next(struct sql *sql)
{
	if (!sql->statement || sql->ended || sql->request->failure != FAILURE_NONE)
		return false;

	int result = sqlite3_step(sql->statement);
	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		reader_fail(sql->request->reader);
	sql->ended = true;
	return false;
}

bool sql_is_null(const struct sql *sql, int column)
{
	return sqlite3_column_type(sql->statement, column) == SQLITE_NULL;
}

int64_t sql_integer(const struct sql *sql, int column)
{
	return sqlite3_column_int64(sql->statement, column);
}

double sql_number(const struct sql *sql, int column)
{
	return sqlite3_column_double(sql->statement, column);
}

const char *sql_text(const struct sql *sql, int column)
{
	return (const char *)sqlite3_column_text(sql->statement, column);
}

struct span sql_blob(const struct sql *sql, int column)
{
	const void *bytes = sqlite3_column_blob(sql->statement, column);

	return span_of(bytes, (size_t)sqlite3_column_bytes(sql->statement, column));
}

json_t *sql_value(const struct sql *sql, int column, enum field_type type)
{
	json_t *value;

	if (sql_is_null(sql, column))
		return json_null();
	switch (type) {
	case FIELD_TEXT:
	case FIELD_ID:
		return value_text(sql_text(sql, column));
	case FIELD_INTEGER:
		return json_integer(sql_integer(sql, column));
	case FIELD_BOOLEAN:
		return json_boolean(sql_integer(sql, column));
	case FIELD_TIME:
		return value_time(sql_integer(sql, column));
	case FIELD_NUMBER:
		value = json_real(sql_number(sql, column));
		break;
	default:
		value = json_loads(sql_text(sql, column), 0, NULL);
	}
	return value ? value : json_null();
}

json_t *sql_object(const struct sql *sql, const struct field *fields)
{
	json_t *object = json_object();
	int count = sqlite3_column_count(sql->statement);

	for (int i = 0; i < count && fields[i].name; i++)
		json_object_set_new_nocheck(object, fields[i].name,
					    sql_value(sql, i, fields[i].type));
	return object;
}

json_t *sql_objects(struct sql *sql, const struct field *fields)
{
	json_t *array = json_array();

	while (sql_next(sql))
		json_array_append_new(array, sql_object(sql, fields));
	return array;
}
