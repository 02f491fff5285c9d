/* What the parts of `inlinewatch try` share. */
#pragma once

#include "cli/capture/progress.h"
#include "cli/command.h"
#include "cli/try/metric.h"
#include "cli/try/scratch.h"
#include "cli/try/statistics.h"
#include "cli/try/verdicts.h"

enum pairing {
	PAIRING_TOGETHER, /* both sides at once, on one core */
	PAIRING_IN_TURN,
};

extern const char *const pairing_names[];

/* How a run differs from the program as it is. A zeroed one is the baseline. */
struct variant {
	struct changes changes;
	struct texts environment; /* NAME=VALUE */
};

enum stage {
	STAGE_CONFIRMED, /* measured against the baseline, in runs that chose nothing */
	STAGE_SEARCH,
	STAGE_CHECK, /* never timed */
};

struct experiment {
	struct variant variant;
	enum stage stage;
	bool has_changed; /* a verdict, says the recorder */
	bool has_failed;
	const char *note; /* whole sentences, or NULL */
	size_t pairs;
	struct estimate estimate;
	size_t tests; /* that were made with the same runs */
	enum outcome outcome;
};

struct trial {
	struct invocation *invocation;
	struct text_list own;
	bool has_metric;
	regex_t metric;
	bool higher_is_better;
	size_t pairs_wanted; /* --runs, or 0 */
	int64_t deadline;    /* of the budget */
	enum pairing mode;
	bool is_mode_given;

	/* From the first run. */
	struct assemblies assemblies;
	struct text_list environment; /* of every later run */
	struct verdicts baseline;
	int wait_status;
	int64_t run_time; /* 0 until it has ended */

	int64_t pair_time; /* of all timed pairs together */
	size_t pair_count;
	double resolution; /* the smallest change that their numbers could show */
	struct LIST_OF(struct experiment) experiments;

	struct scratch scratch;
	struct progress progress;
	struct arena arena;
};

/* A message on standard error, clear of the line of progress. */
#define trial_note(trial, ...) (progress_clear(&(trial)->progress), command_note(__VA_ARGS__))
