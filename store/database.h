/* What readers and the writer share in opening a database. */
#pragma once

#include "common/error.h"

#include <sqlite3.h>

#define DATABASE_APPLICATION_ID 0x494e4c57 /* "INLW" */
#define DATABASE_VERSION 2
#define DATABASE_CORRUPT_REMEDY "restore a backup, or move it away to start afresh"

/*
 * Fails unless the connection's file is empty, with version 0, or ours and no newer than we are. A
 * file that is half-way through a migration has the version that it is leaving.
 */
int database_read_version(sqlite3 *connection, const char *path, int *version, struct error *error);
/* sqlite3_open_v2, for a path that is never taken as a URI. `flags` are SQLITE_OPEN_*. */
int database_connect(const char *path, int flags, sqlite3 **connection, struct error *error);
/* The same for reading, where a folder that cannot be written to is no obstacle. */
int database_connect_read_only(const char *path, sqlite3 **connection, int *version,
			       struct error *error);
/* A private copy, which is gone once it is closed. */
int database_copy(sqlite3 *connection, const char *path, sqlite3 **copy, struct error *error);
int database_execute(sqlite3 *connection, const char *path, const char *sql, struct error *error);
/* Words the connection's latest error for the user, and returns a fitting negative errno. */
int database_failure(sqlite3 *connection, const char *path, struct error *error);

/* For the few statements that run while a connection is being opened. */
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)
#define AUTO_FINALIZE CLEANUP(sqlite3_finalizep)
DEFINE_CLEANUP(sqlite3 *, sqlite3_close)
#define AUTO_DISCONNECT CLEANUP(sqlite3_closep)
