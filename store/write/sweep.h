/*
 * Deletes the names that nothing uses any more. Their users have no index, which would slow every
 * write, so this is a mark and sweep in small steps. Recording goes on between the steps: it must
 * look each id up afresh, and mark it.
 */
#pragma once

#include "store/sql.h"

/* The tables whose unused rows only a scan can find. */
enum mark_set {
	MARK_BODY,
	MARK_METHOD,
	MARK_INSTANTIATION,
	MARK_SET_COUNT,
};

struct sweep;

void sweep_define_functions(sqlite3 *db);
struct sweep *sweep_new(void) NEVER_NULL;
/* False once it is done. */
bool sweep_step(struct sweep *sweep, struct sql_connection *connection);

/* In these two, `sweep` may be NULL. The first spares a row that is in use, and returns `id`. */
int64_t sweep_keep(struct sweep *sweep, enum mark_set set, int64_t id);
void sweep_free(struct sweep *sweep);
