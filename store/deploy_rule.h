/* Which starts and ends of processes are deploys, on a host and in a fleet. See docs/deploys.md. */
#pragma once

#include "common/clock.h"
#include "common/list.h"

#define STILL_RUNNING INT64_MAX
/* On a host, a build that is back within this time was only restarting. */
#define RESTART_TIME (5 * MINUTE)
/* Ends that lie closer together than this are one event, such as a shutdown. */
#define HANDOVER_TIME SECOND

/* A time in which a build ran: one process, or in a fleet one host's turn with it. */
struct build_run {
	int64_t build;
	int64_t process; /* 0 for a deploy that is known although its process is not */
	int64_t started;
	int64_t ended;	/* or STILL_RUNNING */
	int64_t seen;	/* when it was last known to run */
	bool is_traced; /* the times are a trace's, which its process may have outlasted */
};

struct build_runs LIST_OF(struct build_run);

struct deploy {
	int64_t build;
	int64_t process; /* the one that shows it */
	int64_t time;
};

/* Oldest first. Neighbours differ in build and in time. */
struct deploy_timeline LIST_OF(struct deploy);

struct deploy_replay {
	struct arena *arena;
	struct deploy_timeline timeline; /* starts as the deploys before `since` */
	int64_t since;
	int64_t restart_time;
};

/* Adds the deploys from `since` on. `runs` are all that last until then, ordered by their starts.
 */
void deploys_replay(struct deploy_replay *replay, struct build_runs runs);

/* The one order of the builds `b` in SQL: a service's latest comes first, and then its previous. */
#define LATEST_FIRST "b.recency DESC, b.id DESC"
