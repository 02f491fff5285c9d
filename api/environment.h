/* What queries know beyond the database. */
#pragma once

#include "process/rights.h"

#include <stdbool.h>
#include <stdint.h>

#define LIVE_FEATURES_MAX 12

struct live_feature {
	char name[32]; /* "cpu_sampling"; empty ends the list */
	bool enabled;
	char detail[256]; /* why not */
};

/* The running daemon's state. Counters start at 0 with it. */
struct live_status {
	int64_t started;	     /* microseconds since the epoch */
	int64_t lag;		     /* microseconds that the oldest unstored bytes have waited */
	uint64_t queued_bytes;	     /* read from processes and not yet decoded */
	uint64_t dropped_bytes;	     /* read, and not decoded as whole blocks */
	uint64_t unstored_events;    /* for a full disk, a lock or a limit */
	char recording_problem[256]; /* why nothing can be stored now; empty if all is well */
	struct live_feature features[LIVE_FEATURES_MAX];
	struct rights rights;
	int64_t unseen_processes;	/* outside the daemon's PID namespace */
	const char *visibility_problem; /* what to share so that it sees them; or NULL */
};

struct baseline;
struct error;
struct file_place;

struct query_environment {
	const struct live_status *live;	 /* NULL when a database is read without a daemon */
	const char *accepted_rules;	 /* the text of accept_file, or NULL */
	int64_t time_limit;		 /* microseconds for one query; 0 for no limit */
	const struct baseline *baseline; /* stands for the old build of a comparison; or NULL */
	/* Opens a recorded assembly again, as analysis/explain/reread.h describes; or NULL. */
	int (*open_assembly)(const struct file_place *place, struct error *error);
};
