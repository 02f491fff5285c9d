/* Finds lost events. Each thread numbers its events from 1, dropped ones included. */
#pragma once

#include "common/map.h"

/* A zeroed table is empty. */
struct thread_sequences {
	struct map threads;
	struct thread_sequence *latest; /* a thread's events come in long runs */
	uint32_t sequence_points;
	uint64_t point_ticks; /* of the last one */
	bool overflowed;
};

void thread_sequences_free(struct thread_sequences *table);

/* Events of one thread that are newly known to be lost. */
struct thread_loss {
	uint32_t count;
	uint64_t since_ticks; /* none of them is older; 0 for the start of the stream */
};

struct thread_loss thread_sequences_event(struct thread_sequences *table, uint64_t thread,
					  uint32_t number, uint64_t ticks);
struct thread_loss thread_sequences_listed(struct thread_sequences *table, uint64_t thread,
					   uint32_t number);

/* Call after listing a sequence point's threads. Forgets those that have exited. */
void thread_sequences_sweep(struct thread_sequences *table, uint64_t ticks);
