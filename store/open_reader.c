#include "store/open_reader.h"

#include "store/database.h"
#include "store/migration/migration.h"

static int replace_with_upgraded_copy(sqlite3 **connection, const char *path, int version,
				      struct error *error)
{
	AUTO_DISCONNECT sqlite3 *original = TAKE(*connection);
	AUTO_FREE char *name = xasprintf("the temporary copy of %s", path);
	int result = database_copy(original, path, connection, error);

	/* A writer may have upgraded the file since we read its version. */
	if (result == 0)
		result = database_read_version(*connection, name, &version, error);
	return result < 0 ? result : migrate(*connection, name, version, NULL, error);
}

int database_open_reader(const char *path, sqlite3 **connection, struct error *error)
{
	AUTO_DISCONNECT sqlite3 *opened = NULL;
	int version = 0;
	int result = database_connect_read_only(path, &opened, &version, error);

	if (result == 0 && version < DATABASE_VERSION)
		result = replace_with_upgraded_copy(&opened, path, version, error);
	if (result < 0)
		return result;
	/* The daemon's worker may write nowhere but beside the database. */
	sqlite3_exec(opened, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
	*connection = TAKE(opened);
	return 0;
}
