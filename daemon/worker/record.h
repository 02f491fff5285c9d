/*
 * The thread that decodes, places and stores the backlog, and takes new settings from it. When it
 * must wait for a process's file, it stays with that process and a new thread takes its place.
 */
#pragma once

#include "daemon/config.h"
#include "daemon/worker/backlog.h"
#include "store/write/store.h"

struct record_thread;

/* Borrows the store and the backlog; the store is this thread's until record_thread_join. */
int record_thread_start(struct store *store, struct backlog *backlog, const struct config *config,
			struct record_thread **started, struct error *error);
/* Grows at least once a second unless the thread is stuck. */
uint64_t record_thread_progress(const struct record_thread *thread);
/* Stream bytes that were read and not decoded as whole blocks. */
uint64_t record_thread_dropped_bytes(const struct record_thread *thread);
/* Closes the backlog, lets the thread store what is left, and frees. */
void record_thread_join(struct record_thread *thread);
