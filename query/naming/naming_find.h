/* Finds the stored methods that a METHOD argument names. The grammar is in naming.h. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/text.h"
#include "store/read/method_set.h"

#define AUTO_METHOD_SET CLEANUP(method_set_clear)

void method_set_clear(struct method_set *set);

/* "[1,2,3]", to bind to `IN (SELECT value FROM json_each(?))`. The caller frees it. */
char *method_set_json(const struct method_set *set);

/* Where to look, by row id; 0 is anywhere. FILE:LINE reads the newest version of a file in it. */
struct naming_scope {
	int64_t service;
	int64_t build;
};

/*
 * Every match, which may be none. scope may be NULL.
 * Fails with -EINVAL for a malformed name, -ETIMEDOUT if SQLite was interrupted, or -EIO.
 */
int naming_find(sqlite3 *db, const char *text, const struct naming_scope *scope,
		struct method_set *ret, struct error *error);

/* As naming_find, but no match is -ENOENT, and error lists the nearest names. */
int naming_find_some(sqlite3 *db, const char *text, const struct naming_scope *scope,
		     struct method_set *ret, struct error *error);

/*
 * The one method named. A method and those generated from it count as one: the method itself, or
 * with NAMING_PREFER_STATE_MACHINE its MoveNext, which holds an async method's or iterator's code.
 * Several matches are -ENOTUNIQ, and error lists them.
 */
enum naming_preference {
	NAMING_PREFER_OWNER,
	NAMING_PREFER_STATE_MACHINE,
};
int naming_find_one(sqlite3 *db, const char *text, const struct naming_scope *scope,
		    enum naming_preference preference, int64_t *ret, struct error *error);

/* Adds the lambdas, local functions and state machines of the methods in the set. */
int naming_add_generated(sqlite3 *db, struct method_set *set, struct error *error);

/*
 * Adds what naming_find_some or naming_find_one would list, own code first: the matches if there
 * are any, else the nearest names. Each is accepted back, and names one method.
 */
void naming_candidates(sqlite3 *db, const char *text, const struct naming_scope *scope,
		       struct text_list *candidates);
