/*
 * Transactions and statements of the writer. The first failure spoils the transaction: later calls
 * do nothing and return 0, and store_commit rolls back. So a writer checks once, at the end.
 *
 * `sql` must have static storage, as its address keys the cache of prepared statements. Arguments
 * are made by the sql_* functions below, and are borrowed while the statement runs.
 */
#pragma once

#include "common/span.h"
#include "store/write/store.h"

#include <sqlite3.h>

struct sql_value {
	int type; /* SQLITE_INTEGER and so on */
	int64_t number;
	const void *bytes; /* a blob has `number` of them */
};

struct sql_values {
	const struct sql_value *items;
	size_t count;
};

static inline struct sql_value sql_int(int64_t number)
{
	return (struct sql_value){ .type = SQLITE_INTEGER, .number = number };
}

static inline struct sql_value sql_int_if(bool known, int64_t number)
{
	return (struct sql_value){ .type = known ? SQLITE_INTEGER : SQLITE_NULL, .number = number };
}

/* 0 is null. */
static inline struct sql_value sql_id(int64_t id)
{
	return sql_int_if(id != 0, id);
}

static inline struct sql_value sql_text(const char *text)
{
	return (struct sql_value){ .type = text ? SQLITE_TEXT : SQLITE_NULL, .bytes = text };
}

static inline struct sql_value sql_blob(struct span bytes)
{
	return (struct sql_value){ SQLITE_BLOB, (int64_t)bytes.size,
				   bytes.size ? (const void *)bytes.data : "" };
}

#define SQL_VALUES(...)                                                                            \
	((struct sql_values){ (const struct sql_value[]){ { 0 }, __VA_ARGS__ } + 1,                \
			      ARRAY_LENGTH(((const struct sql_value[]){ { 0 }, __VA_ARGS__ })) -   \
				      1 })

/* Returns the number of rows changed. */
#define store_run(store, sql, ...) store_run_with(store, sql, SQL_VALUES(__VA_ARGS__))
/* For one new row, whose size it adds to store_written. Returns its row id, if it has one. */
#define store_insert(store, sql, ...) store_insert_with(store, sql, SQL_VALUES(__VA_ARGS__))
/* The first column of the first row; 0 if there is none. */
#define store_select(store, sql, ...) store_select_with(store, sql, SQL_VALUES(__VA_ARGS__))
/* Read the rows with store_next. To stop before their end, call sqlite3_reset. */
#define store_query(store, sql, ...) store_query_with(store, sql, SQL_VALUES(__VA_ARGS__))

int64_t store_run_with(struct store *store, const char *sql, struct sql_values values);
int64_t store_insert_with(struct store *store, const char *sql, struct sql_values values);
int64_t store_select_with(struct store *store, const char *sql, struct sql_values values);
sqlite3_stmt *store_query_with(struct store *store, const char *sql, struct sql_values values);
bool store_next(struct store *store, sqlite3_stmt *rows);

/* Opens a transaction unless one is open. False while the database cannot be written. */
bool store_begin(struct store *store);
/* Ends the transaction, if there is one. A failure has undone the whole of it. */
int store_commit(struct store *store, struct error *error);
/* When the open transaction began, by clock_monotonic; 0 if there is none. */
int64_t store_transaction_start(const struct store *store);
bool store_transaction_spoiled(const struct store *store);
/* Lets the next store_begin try the database, however lately it has failed. */
void store_retry_now(struct store *store);

/* Changes whenever row ids kept in memory may no longer hold. Never 0. */
uint64_t store_generation(const struct store *store);
/* A running estimate of the bytes inserted. */
int64_t store_written(const struct store *store);

/* For store_get_health. */
void store_count_loss(struct store *store, uint64_t events);
void store_set_lag(struct store *store, int64_t lag);
/* Between transactions: gives cached pages and names back. */
void store_release_memory(struct store *store);

#define AUTO_FINALIZE CLEANUP(finalize_statement)

static inline void finalize_statement(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}
