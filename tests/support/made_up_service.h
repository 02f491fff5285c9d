/* Runs of a service whose own calls get the verdicts that the caller chooses, through the writer.
 */
#pragma once

#include "store/retention/retention.h"
#include "store/verdict.h"
#include "store/write/processes.h"

#define MADE_UP_CALLS 5
#define MADE_UP_REASON "too many il bytes"

struct made_up_caller {
	int number; /* makes its name, and those of its callees */
	/*
	 * A letter for each call: inlined, refused, unprofitable, cached refusal, guarded or mixed.
	 * A capital is inferred, and a full stop has no decision.
	 */
	char outcomes[MADE_UP_CALLS + 1];
};

struct made_up_run {
	const char *service; /* also its owner */
	int build;	     /* makes its id and its label */
	int64_t started;
	int64_t ended;
	enum process_mode mode;
	bool lost_events;
	const struct made_up_caller *callers;
	size_t caller_count;
};

/* Commits it, and aborts if that fails. */
struct process_ids run_made_up_service(struct store *store, const struct made_up_run *run);
/* Runs retention until it has no more to do. */
void prune_fully(struct store *store, struct retention limits, int64_t now);
/* Adds its names if they are not stored. */
struct site_key made_up_site(struct store *store, int caller, int call);
