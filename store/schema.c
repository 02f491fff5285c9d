#include "store/schema.h"

#include "common/embed.h"
#include "store/database.h"
#include "store/write/deploys.h"

EMBED_FILE(schema_sql, "store/schema.sql");
EMBED_FILE(schema_2_sql, "store/schema_2.sql");

/* Item N takes version N to N + 1. A released item never changes. */
static const struct migration {
	const char *sql;
	void (*finish)(struct sql_connection *sql); /* what plain SQL cannot do; may be NULL */
} migrations[] = {
	{ schema_sql, NULL },
	{ schema_2_sql, deploys_fill },
};

_Static_assert(ARRAY_LENGTH(migrations) == DATABASE_VERSION, "each version needs a migration");

struct finishing {
	struct sql_connection sql;
	const char *path;
	struct error *error;
	int result;
};

static void note_failure(void *owner)
{
	struct finishing *finishing = owner;

	finishing->result = database_failure(finishing->sql.db, finishing->path, finishing->error);
}

static int finish_migration(sqlite3 *connection, const char *path,
			    const struct migration *migration, struct error *error)
{
	struct finishing finishing = {
		.sql = { .db = connection, .on_error = note_failure, .owner = &finishing },
		.path = path,
		.error = error,
	};

	if (migration->finish)
		migration->finish(&finishing.sql);
	sql_forget_statements(&finishing.sql);
	arena_free(&finishing.sql.arena);
	return finishing.result;
}

static int migrate(sqlite3 *connection, const char *path, int version, struct error *error)
{
	/* auto_vacuum holds only if it is set before the first table, and before WAL mode. */
	AUTO_FREE char *sql =
		xasprintf("PRAGMA auto_vacuum = INCREMENTAL; BEGIN IMMEDIATE; %s;"
			  "PRAGMA application_id = %d; PRAGMA user_version = %d",
			  migrations[version].sql, DATABASE_APPLICATION_ID, version + 1);
	int result = database_execute(connection, path, sql, error);

	if (result == 0)
		result = finish_migration(connection, path, &migrations[version], error);
	return result < 0 ? result : database_execute(connection, path, "COMMIT", error);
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
