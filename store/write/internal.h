/* What the files of this folder share. */
#pragma once

#include "common/map.h"
#include "store/compilation_blocks.h"
#include "store/retention/history.h"
#include "store/tree_index.h"
#include "store/write/code_cache.h"
#include "store/write/processes.h"
#include "store/write/sweep.h"

#include <pthread.h>

#define WRITER_BUSY_MS 2000

struct pruning {
	int64_t next_check;    /* by clock_monotonic */
	bool oversize;	       /* and not yet back at the lower mark */
	int64_t processes[64]; /* chosen to be deleted */
	size_t process_count;
	size_t next_process;
	int64_t choice_bytes;  /* about how much to choose at once */
	int64_t removed;       /* trees and bodies, since the last sweep */
	int64_t rows_at_sweep; /* how many of them there were then */
	int64_t check_above;   /* the size at which to check early; 0 for never */
	struct map stopped;    /* the ids of the services that there is no room for */
	bool stops_all;
};

struct meter {
	struct process_ids payer;
	int64_t process_bytes;

	int64_t used; /* these three are as of the last reading */
	int64_t rows_changed;
	unsigned calls;

	struct process_ids drawn; /* to pay for the queues */
	uint64_t rows_in_draw;
};

struct store {
	char *path;	/* NULL for the temporary database */
	char *log_path; /* beside the real file, where `path` is a link */
	int lock_fd;
	struct sql_connection sql; /* halted between transactions */

	int64_t transaction_start;
	int failure; /* of the open transaction */
	struct error failure_text;
	int64_t retry_at;
	int64_t quiet_until;
	bool failure_logged;
	bool corrupt;
	uint64_t generation;
	struct meter meter;

	struct tree_index_queue tree_index;
	struct compilation_block compilations; /* see compilation_queue.h */
	struct code_cache code;

	int log_pages;
	bool shrink_due;
	int64_t log_reset_at; /* the earliest time for the next try */

	struct map reasons; /* these two map names to row ids */
	struct map instantiations;

	struct sweep *sweep; /* NULL unless one is under way */
	struct pruning pruning;
	site_reason_resolver *real_reason; /* may be NULL */

	pthread_mutex_t health_lock;
	struct store_health health;
};

/* Spoils the transaction with the connection's latest error. */
void store_fail(void *context);
void store_drop_caches(struct store *store);
/* That, and starts a new generation of row ids. */
void store_forget_ids(struct store *store);

/* Checks an existing database for damage, or creates or upgrades its tables. */
int prepare_database(sqlite3 *connection, const char *path, const struct migration_watcher *watcher,
		     struct error *error);

void log_bound_setup(struct store *store);
/* Between transactions: checkpoints the write-ahead log when it is due. */
void log_bound_checkpoint(struct store *store);
/* Empties the log, if its readers finish soon. */
void log_bound_reset(struct store *store);
/* Whether a reader has held the log for so long that writing must stop. */
bool log_bound_exceeded(struct store *store);
