/* Opens a database of any format for reading. */
#pragma once

#include "common/error.h"

#include <sqlite3.h>

/*
 * A read-only connection for one thread at a time, with a busy timeout. A NULL path is the
 * temporary database of store_open. A missing, corrupt, foreign or newer file is refused by name.
 * An older or half-upgraded one is read through an upgraded copy, since it may be a backup, or in
 * use by its release. Close it with sqlite3_close, and before this process's store, if it has one.
 *
 * Reset statements promptly: a read that stays open keeps the write-ahead log growing.
 */
int database_open_reader(const char *path, sqlite3 **connection, struct error *error);
