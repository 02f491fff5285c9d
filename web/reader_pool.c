#include "web/reader_pool.h"

#include "common/clock.h"
#include "common/system.h"

void reader_pool_init(struct reader_pool *pool, const char *database)
{
	*pool = (struct reader_pool){
		.database = xstrdup(database),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.freed = PTHREAD_COND_INITIALIZER,
	};
}

static bool wait_in_queue(struct reader_pool *pool, const struct timespec *until)
{
	if (pool->queued_count >= QUEUED_QUERIES_MAX)
		return false;
	pool->queued_count++;

	int result = pthread_cond_clockwait(&pool->freed, &pool->lock, CLOCK_MONOTONIC, until);
	pool->queued_count--;
	return result == 0;
}

/* The lowest free slot, so that a quiet server keeps one connection warm and opens no others. */
static int wait_for_slot(struct reader_pool *pool, int slots, int64_t patience, struct error *error)
{
	struct timespec until = clock_deadline(patience);

	while (!pool->is_cancelled) {
		for (int slot = 0; slot < slots; slot++) {
			if (!pool->is_taken[slot])
				return slot;
		}
		if (!wait_in_queue(pool, &until))
			return error_set(error, -EBUSY, "too many queries are running; try again");
	}
	return error_set(error, -ECANCELED, "the daemon is stopping");
}

int reader_pool_take(struct reader_pool *pool, bool is_urgent, int64_t patience,
		     struct reader **reader, struct error *error)
{
	HOLD_LOCK(&pool->lock);
	int slot = wait_for_slot(pool, is_urgent ? READER_SLOTS : READERS_MAX, patience, error);
	int result = slot < 0 ? slot : 0;

	if (result == 0 && !pool->readers[slot])
		result = reader_open(pool->database, &pool->readers[slot], error);
	if (result == 0) {
		pool->is_taken[slot] = true;
		*reader = pool->readers[slot];
	}
	return result;
}

void reader_pool_give_back(struct reader_pool *pool, const struct reader *reader)
{
	HOLD_LOCK(&pool->lock);
	for (int slot = 0; slot < READER_SLOTS; slot++) {
		if (pool->readers[slot] == reader)
			pool->is_taken[slot] = false;
	}
	/* Not every waiter may take the last slot. */
	if (reader == pool->readers[READERS_MAX])
		pthread_cond_broadcast(&pool->freed);
	else
		pthread_cond_signal(&pool->freed);
}

void reader_pool_cancel(struct reader_pool *pool)
{
	HOLD_LOCK(&pool->lock);
	pool->is_cancelled = true;
	for (int slot = 0; slot < READER_SLOTS; slot++) {
		if (pool->readers[slot])
			reader_cancel(pool->readers[slot]);
	}
	pthread_cond_broadcast(&pool->freed);
}

void reader_pool_free(struct reader_pool *pool)
{
	for (int slot = 0; slot < READER_SLOTS; slot++)
		reader_close(pool->readers[slot]);
	free(pool->database);
}
