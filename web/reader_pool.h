/* The database connections that the server's threads share. Their number bounds running queries. */
#pragma once

#include "api/query.h"

#include <pthread.h>

#define READERS_MAX 6
/* One more is kept for /healthz, so that a busy daemon is not taken for a dead one. */
#define READER_SLOTS (READERS_MAX + 1)
/* Beyond this a query is refused at once, so that queued ones cannot use up the connections. */
#define QUEUED_QUERIES_MAX 100

struct reader_pool {
	char *database;
	pthread_mutex_t lock;
	pthread_cond_t freed;
	struct reader *readers[READER_SLOTS]; /* opened when first needed */
	bool is_taken[READER_SLOTS];
	int queued_count;
	bool is_cancelled;
};

void reader_pool_init(struct reader_pool *pool, const char *database);
/* Waits up to `patience` microseconds for a turn. If urgent, it may take the slot kept back. */
int reader_pool_take(struct reader_pool *pool, bool is_urgent, int64_t patience,
		     struct reader **reader, struct error *error);
void reader_pool_give_back(struct reader_pool *pool, const struct reader *reader);
/* Ends running queries, and refuses further ones. */
void reader_pool_cancel(struct reader_pool *pool);
void reader_pool_free(struct reader_pool *pool);
