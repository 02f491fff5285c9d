/* The newest block of compilations waits in memory until it is full, or the queues are written. */
#pragma once

#include "store/compilation_blocks.h"
#include "store/write/transaction.h"

/* Gives the row its id, and returns that. */
int64_t store_queue_compilation(struct store *store, struct compilation_row row);
/* store_write_queues calls this. */
void store_write_compilations(struct store *store);
/* Takes COMPILATION_FINAL from a compilation, unless retention has removed it. */
void store_retire_compilation(struct store *store, int64_t id);
