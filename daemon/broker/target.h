/* A .NET process, from when it is found until it exits: attaching, retrying, saying why not. */
#pragma once

#include "daemon/broker/session.h"

/* Zero it, and set the first two. The rest is private. */
struct targets {
	struct facilities *facilities;
	struct sessions *sessions;
	struct map by_pid;
	uint64_t last_id;
};

/* Returns whether an attempt to attach is now under way, or about to be; if named, whether it
 * lives. */
bool target_sighted(struct targets *targets, pid_t pid, enum sighting how);
/* Gives up the present attempt, and starts another. */
void target_interrupt(struct targets *targets, pid_t pid);
/* Attaches it now, unless that is under way. */
void target_retry(struct targets *targets, pid_t pid);

/* Tells the inquiry of the worker's crash, and returns as supervisor_hooks.crashed does. */
bool targets_answer_for_crash(struct targets *targets, pid_t named);

/* When the settings or the worker have changed, or we are stopping: detaches or tries each. */
void targets_reconsider(struct targets *targets);
/* For a new worker, which must be told everything again. */
void targets_forget_reports(struct targets *targets);
/* Whether an attempt or a session is still going on. */
bool targets_are_busy(const struct targets *targets);
void targets_free(struct targets *targets);
