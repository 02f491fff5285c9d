/* Brings a database of any earlier format, or one that is half-way, to today's. */
#pragma once

#include "common/error.h"

#include <sqlite3.h>

struct migration_watcher;

/*
 * A failure or a kill loses only the work since the last commit, and the next call carries on from
 * there. `version` is database_read_version's, `path` is for messages, and `watcher` may be NULL.
 */
int migrate(sqlite3 *connection, const char *path, int version,
	    const struct migration_watcher *watcher, struct error *error);
