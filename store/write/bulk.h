/*
 * Rows of numbers that wait in memory, to be written by one statement. That takes half the time of
 * a statement for each. The statement selects from the table `bulk`, whose columns are c0, c1...
 */
#pragma once

#include "store/write/transaction.h"

#define BULK_COLUMNS 10
#define BULK_NULL INT64_MIN

struct bulk_row {
	int64_t columns[BULK_COLUMNS];
};

/* A zeroed one is empty. */
struct bulk {
	struct bulk_row *rows;
	size_t count;
	size_t capacity;
};

/* 0 is null. */
static inline int64_t bulk_id(int64_t id)
{
	return id ? id : BULK_NULL;
}

void bulk_setup(struct store *store);
/* Runs the statement on the rows, and empties `bulk`. */
void bulk_write(struct store *store, struct bulk *bulk, const char *sql, struct sql_values values);
void bulk_free(struct bulk *bulk);

/* Calls and index entries wait in the store. Write them before anything reads their tables. */
void store_queue_call(struct store *store, const struct bulk_row *call);
void store_write_queues(struct store *store);
