#include "common/clock.h"
#include "store/block_rows.h"
#include "store/database.h"
#include "store/read/internal.h"
#include "store/read/method_set.h"

#include "store/open_reader.h"
#include <malloc.h>
#include <stdio.h>

#define CACHED_STATEMENTS_MAX 128
#define INSTRUCTIONS_BETWEEN_CHECKS 20000
#define CANDIDATES_MAX 50
#define LARGE_READ_BYTES (1 << 20)

static void fail_if_interrupted(struct reader *reader)
{
	struct read_failure *failure = &reader->failure;

	if (failure->kind != FAILURE_NONE)
		return;
	if (atomic_load(&reader->cancelled)) {
		failure->kind = FAILURE_UNAVAILABLE;
		error_format(&failure->error, "the daemon is stopping");
	} else if (reader->deadline && clock_monotonic() > reader->deadline) {
		failure->kind = FAILURE_TIMEOUT;
		error_format(&failure->error,
			     "the query ran past the limit of %g s; narrow it with service, build "
			     "or since, or read the database with inlinewatch --db",
			     (double)reader->time_limit / SECOND);
	}
}

bool reader_stopped(struct reader *reader)
{
	fail_if_interrupted(reader);
	reader->sql.halted |= reader->failure.kind != FAILURE_NONE;
	return reader->sql.halted;
}

void reader_set_failure(struct reader *reader, enum failure failure, const char *format, ...)
{
	va_list arguments;

	/* An interrupted look-up finds nothing, and must not be reported as "not found". */
	if (reader_stopped(reader))
		return;
	reader->sql.halted = true;
	reader->failure.kind = failure;
	va_start(arguments, format);
	vsnprintf(reader->failure.error.text, sizeof(reader->failure.error.text), format,
		  arguments);
	va_end(arguments);
}

void reader_offer(struct reader *reader, const char *name)
{
	struct arena *arena = reader_arena(reader);

	if (reader->failure.candidates.count < CANDIDATES_MAX)
		LIST_ADD(arena, reader->failure.candidates, arena_strdup(arena, name));
}

const struct read_failure *reader_failure(const struct reader *reader)
{
	return &reader->failure;
}

static void fail_with_sql_error(void *context)
{
	struct reader *reader = context;
	int code = sqlite3_errcode(reader->sql.db);
	bool passes = code == SQLITE_BUSY || code == SQLITE_LOCKED || code == SQLITE_PROTOCOL;

	reader_set_failure(reader, passes ? FAILURE_UNAVAILABLE : FAILURE_INTERNAL,
			   "cannot read the database: %s", sqlite3_errmsg(reader->sql.db));
}

static int should_interrupt(void *reader)
{
	return reader_stopped(reader);
}

/* in_set(SET, METHOD), where a NULL set has every method. */
static void in_set(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct method_set *set = sql_pointer_of(values[0]);
	int64_t method = sqlite3_value_int64(values[1]);

	(void)count;
	sqlite3_result_int(context, !set || (method && method_set_contains(set, method)));
}

int reader_open(const char *path, struct reader **reader, struct error *error)
{
	CLEANUP(reader_closep) struct reader *opened = xcalloc(1, sizeof(*opened));
	int result = database_open_reader(path, &opened->sql.db, error);

	if (result < 0)
		return result;
	opened->sql.on_error = fail_with_sql_error;
	opened->sql.owner = opened;
	block_rows_define(&opened->sql);
	sqlite3_create_function(opened->sql.db, "in_set", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
				in_set, NULL, NULL);
	sqlite3_progress_handler(opened->sql.db, INSTRUCTIONS_BETWEEN_CHECKS, should_interrupt,
				 opened);
	*reader = TAKE(opened);
	return 0;
}

static void fail_lender(void *context)
{
	struct sql_connection *lender = context;

	if (!lender->halted)
		lender->on_error(lender->owner);
	lender->halted = true;
}

struct reader *reader_borrow(struct sql_connection *lender)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->sql = (struct sql_connection){
		.db = lender->db, .halted = lender->halted, .on_error = fail_lender, .owner = lender
	};
	return reader;
}

static void forget_rows(struct reader *reader)
{
	for (size_t i = 0; i < ROW_CACHE_COUNT; i++)
		map_free(&reader->caches[i]);
	reader->recent_bodies = NULL;
	reader->calls_read = 0;
	arena_free(&reader->sql.arena);
}

void reader_give_back(struct reader *reader)
{
	if (!reader)
		return;
	sql_forget_statements(&reader->sql);
	forget_rows(reader);
	free(reader);
}

void reader_cancel(struct reader *reader)
{
	atomic_store(&reader->cancelled, true);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	sql_close(&reader->sql);
	name_sketch_free(&reader->names);
	match_memo_free(&reader->matches);
	free(reader);
}

void reader_begin(struct reader *reader, int64_t time_limit)
{
	reader->time_limit = time_limit;
	reader->deadline = time_limit ? clock_monotonic() + time_limit : 0;
	reader_select(reader, "BEGIN");
}

int reader_end(struct reader *reader, struct error *error)
{
	bool was_large = reader->sql.arena.size > LARGE_READ_BYTES;
	int result = 0;

	if (reader->failure.kind != FAILURE_NONE)
		result = error_set(error, -EIO, "%s", reader->failure.error.text);
	reader->failure = (struct read_failure){ 0 };
	reader->sql.halted = false;
	reader->deadline = 0;
	if (!sqlite3_get_autocommit(reader->sql.db))
		sqlite3_exec(reader->sql.db, "ROLLBACK", NULL, NULL, NULL);
	if (map_count(&reader->sql.statements) > CACHED_STATEMENTS_MAX)
		sql_forget_statements(&reader->sql);
	reader->writer_is_failing = false;
	forget_rows(reader);
	/* A whole build's bodies and calls are several times all else that an idle daemon holds. */
	if (was_large)
		malloc_trim(0);
	return result;
}

struct arena *reader_arena(struct reader *reader)
{
	return &reader->sql.arena;
}

const char *reader_cached_text(struct reader *reader, enum row_cache cache, const char *statement,
			       int64_t id)
{
	bool added;
	const char **text =
		(const char **)map_ensure_id(&reader->caches[cache], id, sizeof(*text), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(reader, statement, id);

		sql_read(row, text);
	}
	return *text;
}

struct ids reader_collect_ids(struct reader *reader, struct sql *rows)
{
	struct ids ids = { 0 };

	while (sql_next(rows))
		LIST_ADD(reader_arena(reader), ids, sql_integer(rows, 0));
	return ids;
}
