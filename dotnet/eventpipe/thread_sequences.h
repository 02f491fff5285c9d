/* Finds lost events. Each thread numbers its events from 1, dropped ones included. */
#pragma once

#include "common/map.h"

/* A zeroed table is empty. */
struct thread_sequences {
	struct map threads;
	struct thread_sequence *latest; /* a thread's events come in long runs */
	uint32_t sequence_points;
	bool overflowed;
};

void thread_sequences_free(struct thread_sequences *table);

/* Both return how many events of the thread are newly known to be lost. */
uint32_t thread_sequences_event(struct thread_sequences *table, uint64_t thread, uint32_t number);
uint32_t thread_sequences_listed(struct thread_sequences *table, uint64_t thread, uint32_t number);

/* Call after listing a sequence point's threads. Forgets those that have exited. */
void thread_sequences_sweep(struct thread_sequences *table);
