/*
 * The one open transaction, which all processes share: when it is committed, and what waits while
 * the database cannot be written.
 */
#pragma once

#include "collector/recorder/process_entry.h"

struct batch;

/* Borrows the store. */
struct batch *batch_new(struct store *store) NEVER_NULL;
void batch_free(struct batch *batch);

/* Opens a transaction, unless one is open. False while the database cannot be written. */
bool batch_begin(struct batch *batch);
/* Ends the open transaction. False if it was rolled back. */
bool batch_commit(struct batch *batch);
/* The first failure since the last batch_forget_failure, or 0. `error` may be NULL. */
int batch_failure(const struct batch *batch, struct error *error);
void batch_forget_failure(struct batch *batch);

/* When the open transaction should end, by clock_monotonic. `patient`: nobody waits for it. */
int64_t batch_due(const struct batch *batch, bool patient);

struct commit_cost {
	int64_t time;
	int64_t lag; /* how far behind its slowest process was */
	uint64_t events;
};

/* Sets that from the last commit. */
void batch_pace(struct batch *batch, struct commit_cost cost);

/* These two changes are written into each transaction until one is committed. */
void batch_forget_live_processes(struct batch *batch);
/* Takes over the entry of a process that has no recording. It is dropped if the batch is full. */
void batch_hold(struct batch *batch, struct process_entry *entry);
bool batch_holds_changes(const struct batch *batch);
bool batch_is_full(const struct batch *batch);
