/* Has one process at a time make its rundown: several at once would lengthen each other's pause. */
#pragma once

#include "daemon/broker/facilities.h"
#include "process/view.h"

/* Zero it, and set `facilities`. The rest is private. */
struct rundowns {
	struct facilities *facilities;
	struct map waiting; /* by target */
	struct map resting; /* by target, the time before which an attach brings no new rundown */
	struct waiting *current; /* the errand's, or NULL */
	struct errand *errand;
	int file; /* which that errand fills */
	struct timer next;
};

enum rundown_occasion {
	RUNDOWN_AT_ATTACH,
	RUNDOWN_AT_RELOAD,
};

/*
 * Queues a rundown for the worker, if the settings ask for one and the process is old enough to
 * need it. The worker gets the list, or why there is none. Borrows
 * the view until rundowns_withdraw.
 */
void rundowns_consider(struct rundowns *rundowns, uint64_t target, struct process_view *view,
		       bool is_sampled, enum rundown_occasion occasion);
void rundowns_withdraw(struct rundowns *rundowns, uint64_t target);
/* Withdraw every target first. */
void rundowns_free(struct rundowns *rundowns);
