/* What the plain list routes share. */
#pragma once

#include "api/method_parameters.h"
#include "common/text.h"
#include "query/sql.h"

struct id_range {
	int64_t first;
	int64_t last;
};

/* The row ids that this page may hold, for a list whose position is one row id. */
struct id_range page_ids(const struct request *request);
/* `text`, then "ORDER BY key", with DESC if the page asks for it. In the request's arena. */
const char *page_ordered(struct request *request, const char *text, const char *key) NEVER_NULL;
/* Adds rows until the page is full. The column after the route's fields holds the row id. */
void reply_add_rows_by_id(struct request *request, struct sql *rows);

/* Binds a set to ?number, for `IN (SELECT value FROM json_each(?number))`. */
void sql_bind_set_as_json(struct sql *sql, int number, const struct method_set *set);

/* Whether a name was given and matches nothing. */
static inline bool method_set_is_empty(const struct method_set *set)
{
	return set && set->count == 0;
}

/* -1 if no decision can have this reason. */
int64_t find_reason_id(struct request *request, const char *text);
