/*
 * Asks the kernel to sample one process's user-space CPU time. This is the only step that may need
 * a privilege; reading the samples needs none.
 */
#pragma once

#include "common/error.h"

#include <sys/types.h>

#define SAMPLE_HZ_MAX 1000

struct perf_ring {
	int fd;
	void *mapping; /* the kernel detaches the other threads' events with the last mapping */
};

struct perf_events {
	struct perf_ring *rings; /* one for each CPU */
	size_t ring_count;
	size_t ring_size; /* to map */
	int *others;	  /* the events of further threads, which write to the same rings */
	size_t other_count;
};

/*
 * Covers the process's threads, present and future, and none of its child processes. That takes a
 * descriptor for each CPU and present thread: -EMFILE if they are more than `descriptor_budget`.
 */
int perf_events_open(pid_t pid, unsigned hz, size_t descriptor_budget, struct perf_events **opened,
		     struct error *error);
void perf_events_close(struct perf_events *events);
DEFINE_CLEANUP(struct perf_events *, perf_events_close)

static inline size_t perf_events_descriptors(const struct perf_events *events)
{
	return events->ring_count + events->other_count;
}
