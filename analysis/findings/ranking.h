/* Joins the findings that one edit lifts, and orders the edits by what their calls cost. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "analysis/cpu_share.h"
#include "analysis/findings/finder.h"
#include "analysis/findings/sampling.h"
#include "store/read/filter.h"

struct weighed_finding {
	const struct finding *finding;
	struct cpu_share cpu;
	double call_samples;
	double estimate;
	size_t order;
};

/* Each figure is NAN if it is unknown. */
struct edit_cost {
	struct cpu_share cpu; /* in the callees */
	double cpu_seconds;
	double call_share; /* of making the calls */
	double call_seconds;
};

struct ranked_edit {
	int64_t build;
	struct LIST_OF(struct weighed_finding) findings; /* the hottest first */
	struct edit_cost cost;
	bool is_cold;
	double rank_cost; /* in seconds, or else as a share */
	double estimate;
	size_t order;
};

struct ranking {
	struct LIST_OF(struct ranked_edit) edits; /* the costliest first */
	int64_t cold_omitted;
	bool is_estimate;			      /* no build has CPU samples */
	const char *warning;			      /* why there was nothing to examine */
	struct LIST_OF(struct own_coverage) coverage; /* of each build examined */
	struct LIST_OF(struct sampling) sampling;     /* of each that has samples */
	struct LIST_OF(const struct analysis *) held; /* where the findings live */
};

void ranking_release(struct ranking *ranking);
#define AUTO_RANKING CLEANUP(ranking_release)

struct findings_choice {
	uint64_t rules; /* a bit for each */
	bool with_cold;
	bool fresh; /* otherwise they may be a few seconds old */
};

/* In the filter's build, or else each service's latest. */
struct ranking rank_findings(struct reader *reader, const struct filter *filter,
			     struct findings_choice choice);
