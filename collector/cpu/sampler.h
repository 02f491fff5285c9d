/* Turns the CPU samples of one process into totals. */
#pragma once

#include "collector/cpu/observed_code.h"
#include "process/file_source.h"
#include "store/write/store.h"

#define SAMPLER_DRAIN_INTERVAL (250 * MILLISECOND)
/* At first, so that a short run's libraries are looked up before it has gone. */
#define SAMPLER_FIRST_INTERVAL (4 * MILLISECOND)
/* Samples arrive before the events that name their code, so each waits at least this long. */
#define SAMPLER_SETTLE_INTERVAL (2 * SECOND)

struct sampler;

/* Borrows `files`. */
struct sampler *sampler_new(struct file_source *files) NEVER_NULL;
void sampler_free(struct sampler *sampler);

/* Maps one ring of perf_events_open; the descriptor stays the caller's. */
int sampler_add_ring(struct sampler *sampler, int fd, size_t ring_size, struct error *error);
/* Its row ids must be committed. */
void sampler_add_code(struct sampler *sampler, const struct observed_code *code);
/* Samples at these addresses have no name, until code is added there. */
void sampler_forget_code(struct sampler *sampler, uint64_t address, uint32_t size);

/* Empties the rings. */
void sampler_drain(struct sampler *sampler);
/* Counts the samples that were drained before the last call. */
void sampler_settle(struct sampler *sampler);
/* Stores what is counted. While the database cannot be written, the counts go on growing. */
void sampler_store(struct sampler *sampler, struct store *store, int64_t build);
