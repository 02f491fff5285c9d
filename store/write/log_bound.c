/*
 * Keeps the write-ahead log small. SQLite's own checkpoints never wait, so readers that overlap
 * would keep the log from ever starting again.
 */
#include "store/write/internal.h"

#define CHECKPOINT_PAGES 4096 /* 16 MiB */
#define RESET_PAGES 8192      /* 32 MiB */
#define LIMIT_PAGES 262144    /* 1 GiB */

/* Several short waits, as SQLite waits on one reader slot that newer readers may take over. */
#define RESET_TRIES 8
#define RESET_WAIT_MS 25
#define RESET_BACKOFF SECOND

static int note_log_size(void *context, sqlite3 *connection, const char *name, int pages)
{
	struct store *store = context;

	(void)connection;
	(void)name;
	store->log_pages = pages;
	return SQLITE_OK;
}

void log_bound_setup(struct store *store)
{
	sqlite3_wal_hook(store->sql.db, note_log_size, store);
}

void log_bound_reset(struct store *store)
{
	int result = SQLITE_BUSY;

	if (clock_monotonic() < store->log_reset_at)
		return;
	sqlite3_busy_timeout(store->sql.db, RESET_WAIT_MS);
	for (int i = 0; i < RESET_TRIES && result == SQLITE_BUSY; i++)
		result = sqlite3_wal_checkpoint_v2(store->sql.db, NULL, SQLITE_CHECKPOINT_TRUNCATE,
						   NULL, NULL);
	if (result == SQLITE_OK)
		store->log_pages = 0;
	else
		store->log_reset_at = clock_monotonic() + RESET_BACKOFF;
}

void log_bound_checkpoint(struct store *store)
{
	if (store->log_pages < CHECKPOINT_PAGES && !store->shrink_due)
		return;
	sqlite3_wal_checkpoint_v2(store->sql.db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
	if (store->log_pages >= RESET_PAGES || store->shrink_due)
		log_bound_reset(store);
	store->shrink_due = false;
}

bool log_bound_exceeded(struct store *store)
{
	if (store->log_pages >= LIMIT_PAGES)
		log_bound_reset(store);
	return store->log_pages >= LIMIT_PAGES;
}
