/* What the two halves of naming_find.h share. Private to naming. */
#pragma once

#include "query/naming/naming_find.h"
#include "query/naming/naming_pattern.h"

#define AUTO_STATEMENT CLEANUP(sqlite3_finalizep)
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)

/* The columns that naming_read_method() expects, after the method's id. */
#define METHOD_COLUMNS                                                                             \
	"m.id, (SELECT name FROM assembly WHERE id = t.assembly), t.name, m.name, m.signature, "   \
	"m.part"

/* The texts last until the statement's next step. */
struct named_method naming_read_method(sqlite3_stmt *row);
/* Describes SQLite's last failure, and returns -ETIMEDOUT or -EIO. */
int naming_sql_failure(sqlite3 *db, struct error *error);
/* Whether a method is in scope. `statement` starts as NULL, and is the caller's to finalize. */
bool naming_in_scope(sqlite3 *db, const struct naming_scope *scope, int64_t method,
		     sqlite3_stmt **statement);
