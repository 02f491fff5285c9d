/* The command as one variant has it, ready to start; and what its end means. */
#pragma once

#include "cli/try/copies.h"
#include "cli/try/timed_run.h"
#include "cli/try/trial.h"

/* It points into itself, and so must not move. A zeroed one may be closed. */
struct side {
	struct launch_command command;
	struct copies copies;
	struct text_list environment;
	struct launch_descriptor descriptors[3];
};

#define AUTO_SIDE CLEANUP(side_close)

int side_open(struct side *side, const struct trial *trial, const struct variant *variant,
	      struct error *error);
void side_close(struct side *side);

/* After this long, a run is taken to hang. */
int64_t side_time_limit(const struct trial *trial);
/*
 * The run's cost: its CPU time or its metric. -ECHILD if it cannot be counted, with a cause such as
 * "exited with status 1".
 */
int side_cost(const struct side *side, const struct trial *trial, struct run_result result,
	      struct reading *cost, struct error *error);
/* "exited with status 1", and the last words on its standard error. */
void side_describe_end(const struct side *side, int wait_status, struct error *error);
