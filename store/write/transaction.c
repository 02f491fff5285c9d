/* Beginning and committing, and how the writer backs off from a database that fails. */
#include "common/log.h"
#include "common/utf.h"
#include "store/database.h"
#include "store/write/compilation_queue.h"
#include "store/write/internal.h"
#include "store/write/meter.h"

#include "common/system.h"
#include <stdio.h>

#define RETRY_INTERVAL SECOND

void store_fail(void *context)
{
	struct store *store = context;

	store->failure = database_failure(store->sql.db, store->path, &store->failure_text);
	if (store->failure == -EBADMSG)
		store->corrupt = true;
}

struct sql_connection *store_connection(struct store *store)
{
	return &store->sql;
}

int64_t store_insert_with(struct store *store, const char *text, struct sql_values values)
{
	if (sql_run(&store->sql, text, values) == 0)
		return 0;
	return sqlite3_last_insert_rowid(store->sql.db);
}

int64_t store_find_or_insert(struct store *store, const char *find, const char *insert,
			     struct sql_values values)
{
	return sql_first_number(&store->sql, find, values)
		       ?: store_insert_with(store, insert, values);
}

int64_t store_rows_changed(const struct store *store)
{
	return sqlite3_total_changes64(store->sql.db);
}

void store_drop_caches(struct store *store)
{
	store_forget_code(store);
	map_free(&store->reasons);
	map_free(&store->instantiations);
}

void store_forget_ids(struct store *store)
{
	store->generation++;
	store_drop_caches(store);
}

static void note_failure(struct store *store)
{
	struct store_health *health = &store->health;
	const char *text = store->failure_text.text;

	/* On a disk that is all but full, small writes succeed between the failures. */
	if (!health->failing && clock_monotonic() >= store->quiet_until) {
		log_error("%s; what is compiled meanwhile counts as lost", text);
		store->failure_logged = true;
		store->quiet_until = clock_monotonic() + MINUTE;
	}
	pthread_mutex_lock(&store->health_lock);
	health->failing = true;
	health->failures++;
	snprintf(health->failure, sizeof(health->failure), "%.*s",
		 (int)utf8_prefix_length(text, sizeof(health->failure) - 1), text);
	pthread_mutex_unlock(&store->health_lock);
	store->retry_at = clock_monotonic() + RETRY_INTERVAL;
	store->failure = 0;
}

static void note_commit(struct store *store)
{
	if (store->failure_logged)
		log_info("the database can be written again");
	store->failure_logged = false;
	HOLD_LOCK(&store->health_lock);
	store->health.failing = false;
	store->health.commits++;
	store->health.last_commit = clock_now();
}

bool store_begin(struct store *store)
{
	if (store->transaction_start)
		return !store->failure;

	int64_t now = clock_monotonic();
	if (store->corrupt || now < store->retry_at)
		return false;
	if (log_bound_exceeded(store)) {
		error_format(&store->failure_text,
			     "another program keeps a read of %s open, and its log is full",
			     store->path);
		note_failure(store);
		return false;
	}

	/* A short lock is waited out. One that has outlasted that must not hold up every retry. */
	sqlite3_busy_timeout(store->sql.db, store->health.failing ? 0 : WRITER_BUSY_MS);
	store->transaction_start = now;
	store->sql.halted = false;
	store_run(store, "BEGIN IMMEDIATE");
	meter_start(store);
	if (store->failure) {
		store->transaction_start = 0;
		note_failure(store);
		return false;
	}
	return true;
}

static void roll_back(struct store *store)
{
	/* A full disk may have ended the transaction already. */
	if (!sqlite3_get_autocommit(store->sql.db))
		sqlite3_exec(store->sql.db, "ROLLBACK", NULL, NULL, NULL);
	store_forget_ids(store);
	/* Its marks no longer match the rows that came back. */
	sweep_free(TAKE(store->sweep));
	note_failure(store);
}

void store_write_queues(struct store *store)
{
	store_write_compilations(store);
	tree_index_write(&store->sql, &store->tree_index);
	store_write_code(store);
}

int store_commit(struct store *store, struct error *error)
{
	if (!store->transaction_start)
		return 0;
	meter_settle(store);
	store_run(store, "COMMIT");
	store->sql.halted = true;
	arena_reset(&store->sql.arena);
	store->transaction_start = 0;

	int result = store->failure;
	if (result < 0) {
		error_format(error, "%s", store->failure_text.text);
		roll_back(store);
		/* On a full disk, the log's space is the only space that we can win back. */
		if (!store->corrupt)
			log_bound_reset(store);
		return result;
	}
	note_commit(store);
	log_bound_checkpoint(store);
	return 0;
}

int64_t store_transaction_start(const struct store *store)
{
	return store->transaction_start;
}

bool store_transaction_spoiled(const struct store *store)
{
	return store->failure != 0;
}

void store_retry_now(struct store *store)
{
	store->retry_at = 0;
}

uint64_t store_generation(const struct store *store)
{
	return store->generation;
}
