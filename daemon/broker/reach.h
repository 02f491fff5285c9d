/* Says what the daemon cannot reach: in the log, and through the worker in its status. */
#pragma once

#include "daemon/broker/facilities.h"

/* Zero it, and set `facilities`. The rest is private. */
struct reach {
	struct facilities *facilities;
	struct timer timer;
	size_t unseen; /* runtimes outside our PID namespace */
	const char *problem;
};

/* Logs the missing rights and settings, and from now on looks for runtimes that are out of sight.
 */
void reach_start(struct reach *reach);
void reach_tell_worker(const struct reach *reach);
void reach_stop(struct reach *reach);
