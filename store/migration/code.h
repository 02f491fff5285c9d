/* Steps from format 1, which had a row for each call, listing and token.  */
#pragma once

#include "store/sql.h"

/* These two take slices by body. */
void migrate_calls(struct sql_connection *sql, int64_t after, int64_t last);
void migrate_listings(struct sql_connection *sql, int64_t after, int64_t last);
void replace_code_tables(struct sql_connection *sql, int64_t after, int64_t last);
