/* The calls of each body that has BODY_CALLS_LISTED: the tables call_list and dispatched_call. */
#pragma once

#include "store/call_list.h"
#include "store/sql.h"

/* The calls are in the order of their offsets. A body that has its calls keeps them. */
void calls_write(struct sql_connection *sql, int64_t body, struct call_records calls);
void calls_delete(struct sql_connection *sql, int64_t body);
