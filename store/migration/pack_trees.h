/* The steps that pack format 1's rows of decisions, call sites and compilations. */
#pragma once

#include "store/sql.h"

/* By the id of `old_tree`. */
void pack_trees(struct sql_connection *sql, int64_t after, int64_t last);
/* By build. */
void pack_sites(struct sql_connection *sql, int64_t after, int64_t last);
/* By id. */
void pack_compilations(struct sql_connection *sql, int64_t after, int64_t last);
/* Drops the emptied tables, and puts views of the packed rows in their place. */
void replace_unpacked_tables(struct sql_connection *sql, int64_t after, int64_t last);
