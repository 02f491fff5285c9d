/*
 * Transactions and statements of the writer. The first failure spoils the transaction: later calls
 * do nothing and return 0, and store_commit rolls back. So a writer checks once, at the end.
 */
#pragma once

#include "store/sql.h"
#include "store/write/store.h"

/* The macros of store/sql.h, on the store's connection. */
#define store_query(store, ...) sql_query(store_connection(store), __VA_ARGS__)
#define store_select(store, ...) sql_select_number(store_connection(store), __VA_ARGS__)
#define store_run(store, text, ...) sql_run(store_connection(store), text, SQL_VALUES(__VA_ARGS__))
/* For one new row. Returns its row id, if it has one. */
#define store_insert(store, text, ...) store_insert_with(store, text, SQL_VALUES(__VA_ARGS__))

struct sql_connection *store_connection(struct store *store);
int64_t store_insert_with(struct store *store, const char *text, struct sql_values values);
/* The id that `find` selects, else that of a new row. Both statements get the values. */
int64_t store_find_or_insert(struct store *store, const char *find, const char *insert,
			     struct sql_values values);

/* Opens a transaction unless one is open. False while the database cannot be written. */
bool store_begin(struct store *store);
/* Some rows wait in memory until the commit. Write them before anything reads their tables. */
void store_write_queues(struct store *store);
/* Ends the transaction, if there is one. A failure has undone the whole of it. */
int store_commit(struct store *store, struct error *error);
/* When the open transaction began, by clock_monotonic; 0 if there is none. */
int64_t store_transaction_start(const struct store *store);
bool store_transaction_spoiled(const struct store *store);
/* Lets the next store_begin try the database, however lately it has failed. */
void store_retry_now(struct store *store);

/* Changes whenever row ids kept in memory may no longer hold. Never 0. */
uint64_t store_generation(const struct store *store);
/* Grows with each row that is written. */
int64_t store_rows_changed(const struct store *store);

/* For store_get_health. */
void store_count_loss(struct store *store, uint64_t events);
void store_set_lag(struct store *store, int64_t lag);
/* Between transactions: gives cached pages and names back. */
void store_release_memory(struct store *store);
