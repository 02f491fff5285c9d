/* Orders findings by what they cost, and puts them into words. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "analysis/cpu_share.h"
#include "analysis/findings/finder.h"
#include "store/read/filter.h"

struct ranked_finding {
	const struct finding *finding;
	int64_t build;
	struct cpu_share cpu;
	double cost;
	double estimate;
	size_t order;
	bool is_repeat; /* a better finding has the same rule and callee */
};

struct ranking {
	struct LIST_OF(struct ranked_finding) findings; /* the costliest first */
	bool is_estimate;				/* no build has CPU samples */
	const char *warning;				/* why there was nothing to examine */
	struct LIST_OF(struct own_coverage) coverage;	/* of each build examined */
	struct LIST_OF(const struct analysis *) held;	/* where the findings live */
};

void ranking_release(struct ranking *ranking);
#define AUTO_RANKING CLEANUP(ranking_release)

/* In the filter's build, or else each service's latest. `rules` has a bit for each rule. */
struct ranking rank_findings(struct reader *reader, const struct filter *filter, uint64_t rules);

/* Zeroes stand for what a finding about a module lacks. */
struct finding_report {
	int rule;
	const char *code;
	int64_t service;
	int64_t build;
	const char *assembly;
	struct stored_call call;
	struct extent own; /* the call's own characters */
	int64_t callee;	   /* methods */
	int64_t root;
	int64_t callee_il_size;
	const char *reason;
	const char *real_reason; /* the call site's, as in every list */
	const char *message;
	struct advice advice;
	struct cpu_share cpu;
};

struct finding_report report_finding(struct locator *locator, struct reader *reader,
				     const struct ranked_finding *ranked);
