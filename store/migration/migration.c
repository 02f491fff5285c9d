/*
 * The first commit of a migration gives the file its new user_version, so that the release which
 * wrote it refuses it as newer, and a table `migration`, which holds the place until the last.
 */
#include "store/migration/migration.h"

#include "common/embed.h"
#include "common/log.h"
#include "store/database.h"
#include "store/migration/step.h"
#include "store/migration/watcher.h"

#include <stdio.h>
#include <sys/param.h>

/* This bounds the write-ahead log, and the work that a kill can undo. */
#define COMMIT_INTERVAL (100 * MILLISECOND)
#define SLICE_ROWS_MAX 4096
#define REPORT_INTERVAL (500 * MILLISECOND)
#define LOG_INTERVAL (5 * SECOND)
#define INSTRUCTIONS_BETWEEN_REPORTS 10000

EMBED_FILE(schema_sql, "store/schema.sql");
EMBED_FILE(views_sql, "store/views.sql");

static const struct migration_step format_1_step = { "creating tables", .sql = schema_sql };
static const struct migration_steps format_1_steps = { &format_1_step, 1 };

/* Item N takes version N to N + 1. A released item never changes. */
static const struct migration_steps *const migrations[] = { &format_1_steps, &format_2_steps };

_Static_assert(ARRAY_LENGTH(migrations) == DATABASE_VERSION, "each version needs a migration");

/* The one row of the table `migration`. */
struct place {
	int64_t step;
	int64_t after; /* the step's rows up to this key are done */
	int64_t rows_done;
};

struct migration {
	struct sql_connection sql;
	const char *path;
	const struct migration_watcher *watcher;
	struct error *error;
	int result;
	bool is_new; /* nobody has seen the file yet, so one transaction will do */

	const struct migration_steps *steps;
	struct place place;
	int64_t row_count; /* of the step */

	int64_t commit_due;
	int64_t report_due;
	int64_t log_due;
};

static void note_failure(void *owner)
{
	struct migration *migration = owner;

	if (migration->result == 0)
		migration->result =
			database_failure(migration->sql.db, migration->path, migration->error);
}

static char *describe_progress(const struct migration *migration)
{
	const struct place *place = &migration->place;
	size_t count = migration->steps->count;
	bool is_last = (size_t)place->step >= count;
	char share[16] = "";

	if (!is_last && migration->row_count > 0)
		snprintf(share, sizeof(share), ", %d%%",
			 (int)(100 * place->rows_done / migration->row_count));
	return xasprintf("upgrading %s: step %d of %zu, %s%s", migration->path,
			 (int)place->step + 1, count + 1,
			 is_last ? "freeing space" : migration->steps->items[place->step].what,
			 share);
}

/* Also SQLite's progress handler, since a statement such as CREATE INDEX cannot be sliced. */
static int report_progress(void *context)
{
	struct migration *migration = context;
	const struct migration_watcher *watcher = migration->watcher;
	int64_t now = clock_monotonic();

	if (migration->is_new || migration->result < 0 || now < migration->report_due)
		return 0;

	AUTO_FREE char *progress = describe_progress(migration);
	migration->report_due = now + REPORT_INTERVAL;
	if (now >= migration->log_due) {
		log_info("%s", progress);
		migration->log_due = now + LOG_INTERVAL;
	}
	if (!watcher || watcher->on_progress(watcher->context, progress))
		return 0;
	migration->result = error_set(migration->error, -ECANCELED,
				      "stopped %s; the next start carries on", progress);
	migration->sql.halted = true;
	return 1;
}

static void execute(struct migration *migration, const char *script)
{
	sql_run_script(&migration->sql, script, SQL_VALUES());
}

static void end_slice(struct migration *migration)
{
	const struct place *place = &migration->place;

	arena_reset(&migration->sql.arena);
	if (migration->is_new || clock_monotonic() < migration->commit_due)
		return;
	sql_run(&migration->sql, "UPDATE migration SET step = ?, after = ?, rows_done = ?",
		SQL_VALUES(place->step, place->after, place->rows_done));
	execute(migration, "COMMIT; BEGIN IMMEDIATE");
	report_progress(migration);
	migration->commit_due = clock_monotonic() + COMMIT_INTERVAL;
}

static void run_slice(struct migration *migration, const struct migration_step *step, int64_t last)
{
	int64_t after = migration->place.after;

	if (step->sql)
		sql_run_script(&migration->sql, step->sql, SQL_VALUES(after, last));
	if (step->run)
		step->run(&migration->sql, after, last);
}

/* The number of keys in the next slice, up to `size`, and the last of them. */
static int64_t choose_slice(struct migration *migration, const struct migration_step *step,
			    int64_t size, int64_t *last)
{
	AUTO_FREE char *statement =
		xasprintf("SELECT count(*), max(key) FROM (SELECT DISTINCT %s AS key FROM %s"
			  " WHERE key > ?1 ORDER BY key LIMIT ?2)",
			  step->key ?: "id", step->table);
	AUTO_SQL struct sql *row =
		sql_query(&migration->sql, statement, migration->place.after, size);
	int64_t count = 0;

	sql_read(row, &count, last);
	return count;
}

static void run_in_slices(struct migration *migration, const struct migration_step *step)
{
	struct place *place = &migration->place;
	int64_t size = 1;
	int64_t count;
	int64_t last = 0;

	migration->row_count = place->rows_done + choose_slice(migration, step, INT64_MAX, &last);
	while ((count = choose_slice(migration, step, size, &last)) > 0) {
		int64_t started = clock_monotonic();

		run_slice(migration, step, last);
		place->after = last;
		place->rows_done += count;
		if (clock_monotonic() - started < COMMIT_INTERVAL / 2)
			size = MIN(size * 2, SLICE_ROWS_MAX);
		else
			size = MAX(size / 2, 1);
		end_slice(migration);
	}
}

static void run_steps(struct migration *migration)
{
	struct place *place = &migration->place;

	while ((size_t)place->step < migration->steps->count && !migration->sql.halted) {
		const struct migration_step *step = &migration->steps->items[place->step];

		if (step->table)
			run_in_slices(migration, step);
		else
			run_slice(migration, step, INT64_MAX);
		*place = (struct place){ .step = place->step + 1, .after = INT64_MIN };
		migration->row_count = 0;
		end_slice(migration);
	}
}

static void free_pages(struct migration *migration)
{
	static const char any_left[] = "SELECT freelist_count > 0 AND auto_vacuum = 2"
				       " FROM pragma_freelist_count, pragma_auto_vacuum";

	while (sql_select_number(&migration->sql, any_left)) {
		execute(migration, "PRAGMA incremental_vacuum(256)");
		end_slice(migration);
	}
}

/* Views of half-filled tables would give wrong answers, so there are none meanwhile. */
static void begin_or_resume(struct migration *migration, int version)
{
	AUTO_FREE char *script = xasprintf(
		"PRAGMA application_id = %d; PRAGMA user_version = %d;"
		"DROP VIEW IF EXISTS decisions; DROP VIEW IF EXISTS callsites;"
		"CREATE TABLE IF NOT EXISTS migration (step INTEGER, after INTEGER, rows_done INTEGER)",
		DATABASE_APPLICATION_ID, version + 1);
	struct place *place = &migration->place;

	migration->steps = migrations[version];
	*place = (struct place){ .after = INT64_MIN };
	execute(migration, script);
	sql_run(&migration->sql,
		"INSERT INTO migration SELECT 0, ?, 0 WHERE NOT EXISTS (SELECT 1 FROM migration)",
		SQL_VALUES(place->after));

	AUTO_SQL struct sql *row =
		sql_query(&migration->sql, "SELECT step, after, rows_done FROM migration");
	sql_read(row, &place->step, &place->after, &place->rows_done);
}

static void run_migrations(struct migration *migration, int version)
{
	/*
	 * auto_vacuum holds only if it is set before the first table, and before WAL mode. Without
	 * legacy_alter_table, a view that the user has added would make ALTER TABLE fail.
	 */
	if (migration->is_new)
		execute(migration, "PRAGMA auto_vacuum = INCREMENTAL");
	execute(migration, "PRAGMA legacy_alter_table = ON; PRAGMA secure_delete = FAST;"
			   "PRAGMA cache_size = -32768; BEGIN IMMEDIATE");
	for (; version < DATABASE_VERSION; version++) {
		begin_or_resume(migration, version);
		run_steps(migration);
		free_pages(migration);
		execute(migration, "DROP TABLE migration");
	}
	execute(migration, views_sql);
	execute(migration, "COMMIT");
}

int migrate(sqlite3 *connection, const char *path, int version,
	    const struct migration_watcher *watcher, struct error *error)
{
	int64_t now = clock_monotonic();
	struct migration migration = {
		.sql = { .db = connection, .on_error = note_failure, .owner = &migration },
		.path = path,
		.watcher = watcher,
		.error = error,
		.is_new = version == 0,
		.steps = &format_1_steps,
		.commit_due = now + COMMIT_INTERVAL,
		.report_due = now + REPORT_INTERVAL,
		.log_due = now + LOG_INTERVAL,
	};

	if (version == DATABASE_VERSION)
		return 0;
	sqlite3_progress_handler(connection, INSTRUCTIONS_BETWEEN_REPORTS, report_progress,
				 &migration);
	run_migrations(&migration, version);
	sqlite3_progress_handler(connection, 0, NULL, NULL);
	sql_forget_statements(&migration.sql);
	arena_free(&migration.sql.arena);
	if (!sqlite3_get_autocommit(connection))
		sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
	/* On a full disk, the log's space is the only space that we can win back. */
	sqlite3_wal_checkpoint_v2(connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	return migration.result;
}
