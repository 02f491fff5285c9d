#include "query/sql.h"

#include "api/rows.h"
#include "common/clock.h"

void sql_bind_text(struct sql *sql, int number, const char *text)
{
	if (!sql_statement(sql))
		return;
	if (text)
		sqlite3_bind_text(sql_statement(sql), number, xstrdup(text), -1, free);
	else
		sqlite3_bind_null(sql_statement(sql), number);
}

void sql_bind_set(struct sql *sql, int number, const struct method_set *set)
{
	if (sql_statement(sql))
		sqlite3_bind_pointer(sql_statement(sql), number, (void *)set, "inlinewatch", NULL);
}

bool sql_is_null(const struct sql *sql, int column)
{
	return sqlite3_column_type(sql_statement(sql), column) == SQLITE_NULL;
}

double sql_number(const struct sql *sql, int column)
{
	return sqlite3_column_double(sql_statement(sql), column);
}

struct span sql_blob(const struct sql *sql, int column)
{
	const void *bytes = sqlite3_column_blob(sql_statement(sql), column);

	return span_of(bytes, (size_t)sqlite3_column_bytes(sql_statement(sql), column));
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
	int count = sqlite3_column_count(sql_statement(sql));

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

void reply_set(struct request *request, const char *name, json_t *value)
{
	json_object_set_new(request->document, name, value ? value : json_null());
}

void reply_set_all(struct request *request, json_t *object)
{
	json_object_update(request->document, object);
	json_decref(object);
}

json_t *value_id(int64_t id)
{
	return json_sprintf("%" PRId64, id);
}

json_t *value_time(int64_t microseconds)
{
	char text[RFC3339_SIZE];

	clock_format(microseconds, text);
	return json_string(text);
}

json_t *value_callsite(int64_t caller, int64_t target, int64_t nth)
{
	return json_sprintf(CALLSITE_ID_FORMAT, caller, target, nth);
}

static bool has_null(int count, sqlite3_value **values)
{
	for (int i = 0; i < count; i++) {
		if (sqlite3_value_type(values[i]) == SQLITE_NULL)
			return true;
	}
	return false;
}

static void method_name_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	if (has_null(count, values))
		return;
	sqlite3_result_text(context,
			    method_name(sqlite3_user_data(context), sqlite3_value_int64(values[0])),
			    -1, SQLITE_STATIC);
}

static void service_name_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	if (has_null(count, values))
		return;
	sqlite3_result_text(
		context, service_name(sqlite3_user_data(context), sqlite3_value_int64(values[0])),
		-1, SQLITE_STATIC);
}

static void tier_name_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	if (has_null(count, values))
		return;
	sqlite3_result_text(context, tier_name(sqlite3_value_int64(values[0])), -1, SQLITE_STATIC);
}

static void callsite_id_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	if (has_null(count, values))
		return;

	char *id = xasprintf(CALLSITE_ID_FORMAT, (int64_t)sqlite3_value_int64(values[0]),
			     (int64_t)sqlite3_value_int64(values[1]),
			     (int64_t)sqlite3_value_int64(values[2]));
	sqlite3_result_text(context, id, -1, free);
}

void legacy_define_functions(struct reader *reader)
{
	sqlite3 *db = reader->sql.db;

	if (sqlite3_exec(db, "SELECT tier_name(0)", NULL, NULL, NULL) == SQLITE_OK)
		return;
	sqlite3_create_function(db, "method_name", 1, SQLITE_UTF8, reader, method_name_function,
				NULL, NULL);
	sqlite3_create_function(db, "service_name", 1, SQLITE_UTF8, reader, service_name_function,
				NULL, NULL);
	sqlite3_create_function(db, "tier_name", 1, SQLITE_UTF8, reader, tier_name_function, NULL,
				NULL);
	sqlite3_create_function(db, "callsite_id", 3, SQLITE_UTF8, reader, callsite_id_function,
				NULL, NULL);
}

void reply_add_row(struct request *request, json_t *row)
{
	rows_add_object(request->rows, row);
	json_decref(row);
}

void reply_add_columns(struct request *request, const struct sql *row)
{
	reply_add_row(request, sql_object(row, request->route->fields));
}

void reply_add_page(struct request *request, const json_t *rows)
{
	for (size_t i; reply_next_index(request, json_array_size(rows), &i);)
		rows_add_object(request->rows, json_array_get(rows, i));
}

int query_call(struct reader *reader, const struct query_environment *environment,
	       int (*function)(struct request *request, void *context), void *context,
	       struct error *error)
{
	static const struct query_environment no_environment;
	struct request request = { .reader = reader,
				   .arena = reader_arena(reader),
				   .environment = environment ?: &no_environment };

	request.filter.until = INT64_MAX;
	reader_begin(reader, request.environment->time_limit);
	legacy_define_functions(reader);
	function(&request, context);
	return reader_end(reader, error);
}
