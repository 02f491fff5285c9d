#include "store/schema.h"

#include "common/embed.h"
#include "store/database.h"

EMBED_FILE(schema_sql, "store/schema.sql");
EMBED_FILE(schema_2_sql, "store/schema_2.sql");

/* Item N takes version N to N + 1. A released item never changes. */
static const char *const migrations[] = {
	schema_sql,
	schema_2_sql,
};

_Static_assert(ARRAY_LENGTH(migrations) == DATABASE_VERSION, "each version needs a migration");

static int migrate(sqlite3 *connection, const char *path, int version, struct error *error)
{
	/* auto_vacuum holds only if it is set before the first table, and before WAL mode. */
	AUTO_FREE char *sql = xasprintf("PRAGMA auto_vacuum = INCREMENTAL; BEGIN IMMEDIATE; %s;"
					"PRAGMA application_id = %d; PRAGMA user_version = %d;"
					"COMMIT",
					migrations[version], DATABASE_APPLICATION_ID, version + 1);

	return database_execute(connection, path, sql, error);
}

int schema_upgrade(sqlite3 *connection, const char *path, int version, struct error *error)
{
	int result = 0;

	for (; result == 0 && version < DATABASE_VERSION; version++)
		result = migrate(connection, path, version, error);
	return result;
}

static int replace_with_upgraded_copy(sqlite3 **connection, const char *path, int version,
				      struct error *error)
{
	AUTO_DISCONNECT sqlite3 *original = TAKE(*connection);
	AUTO_FREE char *name = xasprintf("the temporary copy of %s", path);
	int result = database_copy(original, path, connection, error);

	return result < 0 ? result : schema_upgrade(*connection, name, version, error);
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
