/* The processes that have been seen, whether or not they were recorded. */
#pragma once

#include "store/flags.h"
#include "store/read/filter.h"
#include "store/read/reader.h"

struct stored_gap {
	int64_t started;
	int64_t ended; /* 0 while it lasts */
	const char *cause;
};

struct stored_gaps LIST_OF(struct stored_gap);

/* Texts and times that are unknown are NULL and 0. */
struct stored_process {
	int64_t id;
	int64_t pid;
	const char *service;
	const char *build;
	const char *runtime;
	const char *mode;
	const char *program;
	const char *unit;
	const char *container;
	int64_t started;
	int64_t attached;
	int64_t ended; /* NO_VALUE while it runs */
	const char *state;
	const char *coverage;
	int64_t lost_events; /* NO_VALUE if it was never recorded */
	const char *detail;
	struct stored_gaps gaps;      /* the latest 20 */
	const char *coverage_detail;  /* left for the caller to fill in */
	int64_t counted_compilations; /* of dynamic code beyond its share */
	int64_t counted_decisions;
	const char *namespace;
	const char *pod;
	const char *node;
	int64_t uid; /* NO_VALUE, like gid, if unknown */
	int64_t gid;
	struct texts missing_capabilities;
};

struct stored_processes LIST_OF(struct stored_process);

/* What is 0 or NULL stands for any. */
struct process_names {
	int64_t pid;
	const char *namespace;
	const char *pod;
	const char *node;
};

/* For a filter's `processes`: those that have all of these. */
const char *processes_named(struct reader *reader, const struct process_names *names);

/* `service` is a name, or NULL for any. `states` has a bit for each enum process_state. */
struct stored_processes find_processes(struct reader *reader, const struct filter *filter,
				       const struct page *page, const char *service,
				       int64_t states);
