/* Counts the events of traces by provider and id. */
#pragma once

#include "cli/capture/trace_file.h"
#include "cli/client.h"

struct trace_stats {
	uint64_t lost_events;
	uint64_t compilations;
	bool is_mono;
};

/* Appends to the array `rows`, which may be NULL, sorted by provider and id. Returns what
 * trace_file_decode does; the events before a fault are counted even so. */
int trace_stats_count(struct trace_file *file, const char *name, json_t *rows,
		      struct trace_stats *stats, struct error *error);

/* Returns an exit status. */
int trace_stats_print(json_t *rows, const struct client *client);
