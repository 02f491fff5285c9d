/* Turns the CPU samples of recorded processes into totals. It belongs to the recorder's thread. */
#pragma once

#include "collector/recorder/recorder.h"

struct sampler;

/* Borrows the store. */
struct sampler *sampler_new(struct store *store) NEVER_NULL;
void sampler_free(struct sampler *sampler);
DEFINE_CLEANUP(struct sampler *, sampler_free)

/* For recorder_options. */
struct code_observer *sampler_observer(struct sampler *sampler);

/*
 * Maps one ring of perf_events_open; the descriptor stays the caller's. Only code that is stored
 * after a recording's first ring can be named. `files` is borrowed until sampler_finish.
 */
int sampler_add_ring(struct sampler *sampler, struct recording *recording,
		     struct file_source *files, int fd, size_t ring_size, struct error *error);

/* Call it before recorder_tick, and again within the microseconds that it returns. */
int64_t sampler_tick(struct sampler *sampler);

/* Stores what is left. Call it before recording_finish; it does nothing if there is no ring. */
void sampler_finish(struct sampler *sampler, struct recorder *recorder,
		    struct recording *recording);
