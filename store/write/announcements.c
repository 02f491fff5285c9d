#include "store/write/announcements.h"

#include "common/text.h"
#include "store/database.h"

#include <inttypes.h>

#define BUSY_MS 2000

int note_announcement(const char *database, int64_t deploy, struct error *error)
{
	/* Without a sync, the recorder is never kept waiting for the disk. */
	AUTO_FREE char *sql =
		xasprintf("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;"
			  "UPDATE deploy SET announced = 1 WHERE id = %" PRId64,
			  deploy);
	AUTO_DISCONNECT sqlite3 *connection = NULL;
	int result = database_connect(database, SQLITE_OPEN_READWRITE, &connection, error);

	if (result < 0)
		return result;
	sqlite3_busy_timeout(connection, BUSY_MS);
	return database_execute(connection, database, sql, error);
}
