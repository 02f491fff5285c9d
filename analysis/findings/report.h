/* Puts a ranked edit into words. */
#pragma once

#include "analysis/findings/ranking.h"

#define FINDING_SITES_MAX 100

struct finding_site {
	int rule;
	struct stored_call call;
	struct extent own; /* the call's own characters */
	int64_t callee;
	struct cpu_share cpu;
};

/* Zeroes stand for what a finding about a module lacks. */
struct finding_report {
	/* Of the hottest site. */
	struct finding_site site;
	const char *code;
	int64_t service;
	int64_t build;
	const char *assembly;
	int64_t root; /* a method */
	int64_t callee_il_size;
	const char *reason;
	const char *real_reason; /* the call site's, as in every list */
	const char *message;
	struct advice advice;
	const char *trust; /* of a prediction */

	/* Of all its sites. */
	struct edit_cost cost;
	bool is_cold;
	struct texts rules;
	int64_t site_count;
	struct LIST_OF(struct finding_site) sites; /* the hottest first */
};

struct finding_report report_finding(struct locator *locator, struct reader *reader,
				     const struct ranked_edit *edit);
