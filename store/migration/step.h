/*
 * A migration is a list of steps. Each runs in slices, and each commit saves the place that has
 * been reached, so a step may keep nothing in memory from one slice to the next.
 */
#pragma once

#include "store/sql.h"

struct migration_step {
	const char *what; /* for the log, such as "packing trees" */
	/* A slice has the rows with after < key <= last. With no table, the step is one slice. */
	const char *table;
	const char *key; /* an integer column that leads an index; NULL for "id" */
	const char *sql; /* NULL, or statements in which ?1 is `after` and ?2 is `last` */
	void (*run)(struct sql_connection *sql, int64_t after,
		    int64_t last); /* NULL, or follows it */
};

struct migration_steps {
	const struct migration_step *items;
	size_t count;
};

/* From format 1 to 2. */
extern const struct migration_steps format_2_steps;
