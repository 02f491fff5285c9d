#include "store/database.h"

#include "common/buffer.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define READER_BUSY_MS 2000
#define TEMPORARY_URI "file:/inlinewatch?vfs=memdb"

static const char *shown_path(const char *path)
{
	return path ? path : "the temporary database";
}

/* Debian's SQLite takes URIs whether asked to or not, so every path is escaped into one. */
static char *uri_of(const char *path, const char *parameters)
{
	struct buffer uri = { 0 };

	buffer_add_text(&uri, path[0] == '/' ? "file://" : "file:./");
	for (const char *at = path; *at; at++) {
		if (strchr("%?#", *at))
			buffer_printf(&uri, "%%%02X", *at);
		else
			buffer_add_char(&uri, *at);
	}
	buffer_add_text(&uri, parameters);
	return buffer_take(&uri);
}

/* The statistics cost a global lock on each allocation. This fails, harmlessly, if it is late. */
static void configure_library(void)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int connect_to_uri(const char *uri, const char *path, int flags, sqlite3 **connection,
			  struct error *error)
{
	static pthread_once_t configured = PTHREAD_ONCE_INIT;
	sqlite3 *opened = NULL;

	pthread_once(&configured, configure_library);
	flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
	if (sqlite3_open_v2(uri, &opened, flags, NULL) != SQLITE_OK) {
		int cause = sqlite3_system_errno(opened);

		error_format(error, "cannot open %s: %s", shown_path(path),
			     cause ? strerror(cause) : sqlite3_errmsg(opened));
		sqlite3_close(opened);
		return negative_or_eio(-cause);
	}
	sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	*connection = opened;
	return 0;
}

static bool has_log(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *log = xasprintf("%s-wal", real ? real : path);

	return access(log, F_OK) == 0;
}

int database_connect(const char *path, int flags, sqlite3 **connection, struct error *error)
{
	AUTO_FREE char *uri = path ? uri_of(path, "") : xstrdup(TEMPORARY_URI);
	int result = connect_to_uri(uri, path, flags, connection, error);

	/* Closing would fold a log that we found into a file that may not be ours. */
	if (result == 0 && path && has_log(path))
		sqlite3_db_config(*connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	return result;
}

/* SQLite reports a want of room for its own side files as a failure to open or to write. */
static int failure_code(sqlite3 *connection)
{
	int code = sqlite3_errcode(connection);
	int cause = sqlite3_system_errno(connection);
	bool has_cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;

	return has_cause && (cause == ENOSPC || cause == EDQUOT) ? SQLITE_FULL : code;
}

int database_failure(sqlite3 *connection, const char *path, struct error *error)
{
	const char *cause = sqlite3_errmsg(connection);

	path = shown_path(path);
	switch (failure_code(connection)) {
	case SQLITE_NOTADB:
		return error_set(error, -EBADMSG, "%s is not an inlinewatch database: %s", path,
				 "it is not a SQLite file, or its header is corrupt");
	case SQLITE_CORRUPT:
		return error_set(error, -EBADMSG, "%s is corrupt (%s): %s", path, cause,
				 DATABASE_CORRUPT_REMEDY);
	case SQLITE_BUSY:
		return error_set(error, -EAGAIN, "%s is locked by another program", path);
	case SQLITE_FULL:
		return error_set(error, -ENOSPC, "cannot write %s: the disk is full", path);
	case SQLITE_READONLY:
	case SQLITE_CANTOPEN:
		return error_set(error, -EACCES, "cannot use %s: %s (its folder must be writable)",
				 path, cause);
	case SQLITE_IOERR:
		if (sqlite3_system_errno(connection))
			cause = strerror(sqlite3_system_errno(connection));
		break;
	default:
		break;
	}
	return error_set(error, -EIO, "cannot use %s: %s", path, cause);
}

int database_execute(sqlite3 *connection, const char *path, const char *sql, struct error *error)
{
	if (sqlite3_exec(connection, sql, NULL, NULL, NULL) != SQLITE_OK)
		return database_failure(connection, path, error);
	return 0;
}

int database_copy(sqlite3 *connection, const char *path, sqlite3 **copy, struct error *error)
{
	AUTO_DISCONNECT sqlite3 *opened = NULL;
	/* SQLite keeps a nameless database in a file that it has already deleted. */
	int result = connect_to_uri("", NULL, SQLITE_OPEN_READWRITE, &opened, error);

	if (result < 0)
		return result;

	sqlite3_backup *backup = sqlite3_backup_init(opened, "main", connection, "main");
	int code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(opened);

	sqlite3_backup_finish(backup);
	if (code != SQLITE_DONE)
		return error_set(error, -EIO, "cannot copy %s to the temporary folder: %s", path,
				 sqlite3_errstr(code));
	*copy = TAKE(opened);
	return 0;
}

int database_read_version(sqlite3 *connection, const char *path, int *version, struct error *error)
{
	static const char sql[] = "SELECT application_id, user_version,"
				  " (SELECT count(*) FROM sqlite_schema),"
				  " EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'migration')"
				  " FROM pragma_application_id, pragma_user_version";
	AUTO_FINALIZE sqlite3_stmt *row = NULL;

	if (sqlite3_prepare_v2(connection, sql, -1, &row, NULL) != SQLITE_OK ||
	    sqlite3_step(row) != SQLITE_ROW)
		return database_failure(connection, path, error);

	int application = sqlite3_column_int(row, 0);
	int found = sqlite3_column_int(row, 1);
	bool empty = application == 0 && found == 0 && sqlite3_column_int(row, 2) == 0;

	if (!empty && (application != DATABASE_APPLICATION_ID || found < 1))
		return error_set(error, -EBADMSG, "%s is not an inlinewatch database: %s",
				 shown_path(path), "it belongs to another application");
	if (found > DATABASE_VERSION)
		return error_set(error, -EPROTONOSUPPORT,
				 "%s is from a newer inlinewatch (schema version %d; this one "
				 "knows up to %d): upgrade inlinewatch, or use another file",
				 shown_path(path), found, DATABASE_VERSION);
	*version = found > 1 && sqlite3_column_int(row, 3) ? found - 1 : found;
	return 0;
}

static int open_checked(const char *uri, const char *path, sqlite3 **connection, int *version,
			struct error *error)
{
	AUTO_DISCONNECT sqlite3 *opened = NULL;
	int result = connect_to_uri(uri, path, SQLITE_OPEN_READONLY, &opened, error);

	if (result < 0)
		return result;
	sqlite3_busy_timeout(opened, READER_BUSY_MS);
	result = database_read_version(opened, path, version, error);
	if (result < 0)
		return result;
	if (*version == 0)
		return error_set(error, -EBADMSG, "%s is not an inlinewatch database: it is empty",
				 shown_path(path));
	*connection = TAKE(opened);
	return 0;
}

int database_connect_read_only(const char *path, sqlite3 **connection, int *version,
			       struct error *error)
{
	struct stat status;

	if (!path)
		return open_checked(TEMPORARY_URI, NULL, connection, version, error);
	if (stat(path, &status) < 0)
		return error_errno(error, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(error, -EINVAL, "cannot open %s: not a regular file", path);

	AUTO_FREE char *uri = uri_of(path, "");
	int result = open_checked(uri, path, connection, version, error);
	if (result != -EACCES || has_log(path))
		return result;

	/* A copy in a read-only folder. It has no log, so it has no writer either. */
	AUTO_FREE char *frozen = uri_of(path, "?immutable=1");
	return open_checked(frozen, path, connection, version, error);
}
