#include "query/reader.h"

#include "common/clock.h"
#include "query/catalog.h"
#include "query/naming/naming_find.h"
#include "query/sql.h"
#include "store/database.h"

#define CACHED_STATEMENTS_MAX 96
#define INSTRUCTIONS_BETWEEN_CHECKS 20000

static struct request *function_request(sqlite3_context *context)
{
	const struct reader *reader = sqlite3_user_data(context);

	return reader->request;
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
	sqlite3_result_text(
		context,
		catalog_method_name(function_request(context), sqlite3_value_int64(values[0])), -1,
		SQLITE_STATIC);
}

static void service_name_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	if (has_null(count, values))
		return;
	sqlite3_result_text(
		context,
		catalog_service_name(function_request(context), sqlite3_value_int64(values[0])), -1,
		SQLITE_STATIC);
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

static void in_set_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct method_set *set = sqlite3_value_pointer(values[0], METHOD_SET_POINTER);

	(void)count;
	sqlite3_result_int(context,
			   !set || method_set_contains(set, sqlite3_value_int64(values[1])));
}

static int define_functions(struct reader *reader, struct error *error)
{
	static const struct {
		const char *name;
		int argument_count;
		void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
	} functions[] = {
		{ "method_name", 1, method_name_function },
		{ "service_name", 1, service_name_function },
		{ "tier_name", 1, tier_name_function },
		{ "callsite_id", 3, callsite_id_function },
		{ "in_set", 2, in_set_function },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(functions); i++) {
		if (sqlite3_create_function(reader->db, functions[i].name,
					    functions[i].argument_count,
					    SQLITE_UTF8 | SQLITE_DIRECTONLY, reader,
					    functions[i].call, NULL, NULL) != SQLITE_OK)
			return error_set(error, -EIO, "%s", sqlite3_errmsg(reader->db));
	}
	return 0;
}

static int should_interrupt(void *context)
{
	const struct reader *reader = context;

	return reader->request && request_stopped(reader->request);
}

int reader_open(const char *path, struct reader **reader, struct error *error)
{
	CLEANUP(reader_closep) struct reader *opened = xcalloc(1, sizeof(*opened));
	int result = database_open_reader(path, &opened->db, error);

	if (result >= 0)
		result = define_functions(opened, error);
	if (result < 0)
		return result;
	sqlite3_progress_handler(opened->db, INSTRUCTIONS_BETWEEN_CHECKS, should_interrupt, opened);
	*reader = TAKE(opened);
	return 0;
}

void reader_cancel(struct reader *reader)
{
	atomic_store(&reader->cancelled, true);
}

static void forget_statements(struct reader *reader)
{
	MAP_FOREACH (struct sql, sql, &reader->statements)
		sqlite3_finalize(sql->statement);
	map_free(&reader->statements);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	forget_statements(reader);
	sqlite3_close(reader->db);
	free(reader);
}

void reader_fail(struct reader *reader)
{
	int code = sqlite3_errcode(reader->db);
	bool passes = code == SQLITE_BUSY || code == SQLITE_LOCKED || code == SQLITE_PROTOCOL;

	request_set_failure(reader->request, passes ? FAILURE_UNAVAILABLE : FAILURE_INTERNAL,
			    "cannot read the database: %s", sqlite3_errmsg(reader->db));
}

void reader_begin(struct reader *reader, struct request *request)
{
	int64_t time_limit = request->environment->time_limit;

	reader->request = request;
	request->reader = reader;
	request->db = reader->db;
	request->deadline = time_limit ? clock_monotonic() + time_limit : 0;
	sql_scalar(request, "BEGIN");
}

void reader_end(struct reader *reader)
{
	reader->request = NULL;
	/* A statement that is left running would hold back checkpoints of the write-ahead log. */
	for (sqlite3_stmt *statement = sqlite3_next_stmt(reader->db, NULL); statement;
	     statement = sqlite3_next_stmt(reader->db, statement))
		sqlite3_reset(statement);
	if (!sqlite3_get_autocommit(reader->db))
		sqlite3_exec(reader->db, "ROLLBACK", NULL, NULL, NULL);
	if (map_count(&reader->statements) > CACHED_STATEMENTS_MAX)
		forget_statements(reader);
	map_free(&reader->method_names);
	map_free(&reader->service_names);
}
