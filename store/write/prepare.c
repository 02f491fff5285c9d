/* Makes a database ready for the writer: checks it for damage, upgrades it and tunes it. */
#include "common/log.h"
#include "store/database.h"
#include "store/migration/migration.h"
#include "store/write/internal.h"

#include <sys/stat.h>

/* Reading every page of a larger file would delay the start by more than about a second. */
#define FULL_CHECK_SIZE_MAX (128 << 20)

static int check_every_page(sqlite3 *connection, const char *path, struct error *error)
{
	AUTO_FINALIZE sqlite3_stmt *row = NULL;

	if (sqlite3_prepare_v2(connection, "PRAGMA quick_check(1)", -1, &row, NULL) != SQLITE_OK ||
	    sqlite3_step(row) != SQLITE_ROW)
		return database_failure(connection, path, error);

	const char *verdict = (const char *)sqlite3_column_text(row, 0);
	if (!verdict || strcmp(verdict, "ok") == 0)
		return 0;

	const char *last_line = strrchr(verdict, '\n');
	return error_set(error, -EBADMSG, "%s is corrupt (%s): %s", path,
			 last_line ? last_line + 1 : verdict, DATABASE_CORRUPT_REMEDY);
}

/* Damage that this misses stops all writing when it is met. */
static int check_each_table(sqlite3 *connection, const char *path, struct error *error)
{
	static const char sql[] = "SELECT printf('SELECT * FROM \"%w\" LIMIT 1000', name)"
				  " FROM sqlite_schema WHERE type = 'table'";
	AUTO_FINALIZE sqlite3_stmt *probes = NULL;
	int result = 0;

	if (sqlite3_prepare_v2(connection, sql, -1, &probes, NULL) != SQLITE_OK)
		return database_failure(connection, path, error);
	while (result == 0 && sqlite3_step(probes) == SQLITE_ROW)
		result = database_execute(connection, path,
					  (const char *)sqlite3_column_text(probes, 0), error);
	return result;
}

static int check_for_damage(sqlite3 *connection, const char *path, struct error *error)
{
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size > FULL_CHECK_SIZE_MAX)
		return check_each_table(connection, path, error);
	return check_every_page(connection, path, error);
}

static int upgrade(sqlite3 *connection, const char *path, int version,
		   const struct migration_watcher *watcher, struct error *error)
{
	int64_t started = clock_monotonic();
	int result = migrate(connection, path, version, watcher, error);

	if (result == 0 && version > 0 && version < DATABASE_VERSION)
		log_info("upgraded %s from format %d to %d in %.1f s", path, version,
			 DATABASE_VERSION, (double)(clock_monotonic() - started) / SECOND);
	return result;
}

int prepare_database(sqlite3 *connection, const char *path, const struct migration_watcher *watcher,
		     struct error *error)
{
	static const char settings[] = "PRAGMA journal_mode = WAL;"
				       "PRAGMA synchronous = NORMAL;"
				       "PRAGMA journal_size_limit = 25165824;"
				       "PRAGMA cache_size = -5120;"
				       "PRAGMA secure_delete = FAST;"
				       "PRAGMA temp_store = MEMORY";
	int version = 0;
	int result = database_read_version(connection, path, &version, error);

	if (result == 0 && version > 0 && path)
		result = check_for_damage(connection, path, error);
	if (result == 0)
		result = upgrade(connection, path, version, watcher, error);
	return result < 0 ? result : database_execute(connection, path, settings, error);
}
