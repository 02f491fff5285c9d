/*
 * One run of a command with nothing attached to it. A supervisor process counts its CPU time, and
 * ends it with its descendants when the command exits, when its time is up, or when we die.
 */
#pragma once

#include "cli/capture/keeper.h"

#define ANY_CPU (-1)

struct run_result {
	int start_errno;
	int wait_status;
	bool timed_out;
	int64_t cpu_time; /* of the command and its descendants */
};

struct timed_run {
	pid_t supervisor;
	int report;
};

/* `time_limit` is in microseconds. */
int timed_run_start(struct timed_run *run, const struct launch_command *command, int cpu,
		    int64_t time_limit, struct error *error);
struct run_result timed_run_finish(struct timed_run *run);
