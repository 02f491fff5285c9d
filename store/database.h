/* Opening a database to read it. */
#pragma once

#include "common/error.h"

#include <sqlite3.h>

#define DATABASE_APPLICATION_ID 0x494e4c57 /* "INLW" */
#define DATABASE_VERSION 1
#define DATABASE_CORRUPT_REMEDY "restore a backup, or move it away to start afresh"

/*
 * A read-only connection for one thread at a time, with a busy timeout. A NULL path is the
 * temporary database of store_open. A missing, corrupt, foreign or newer file is refused by name.
 * Close it with sqlite3_close, and before this process's store, if it has one.
 *
 * Reset statements promptly: a read that stays open keeps the write-ahead log growing.
 */
int database_open_reader(const char *path, sqlite3 **connection, struct error *error);

/* Fails unless the connection's file is empty, with version 0, or ours and no newer than we are. */
int database_read_version(sqlite3 *connection, const char *path, int *version, struct error *error);
/* sqlite3_open_v2, for a path that is never taken as a URI. `flags` are SQLITE_OPEN_*. */
int database_connect(const char *path, int flags, sqlite3 **connection, struct error *error);
/* Words the connection's latest error for the user, and returns a fitting negative errno. */
int database_failure(sqlite3 *connection, const char *path, struct error *error);

/* For the few statements that run while a connection is being opened. */
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)
#define AUTO_FINALIZE CLEANUP(sqlite3_finalizep)
