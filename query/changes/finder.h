/* Finds the refusals in a build's final code that are worth a look. */
#pragma once

#include "query/changes/analysis_cache.h"
#include "query/changes/final_code.h"

/* Numbered as their codes are, from IW001. */
enum finding_rule {
	RULE_AGGRESSIVE_REFUSED,
	RULE_OUT_OF_BUDGET,
	RULE_JUST_TOO_LARGE,
	RULE_HANDLER,
	RULE_CACHED_REFUSAL,
	RULE_INDIRECT_CALL,
	RULE_DEBUG_BUILD,
	RULE_HOT_REFUSAL, /* any other refusal: a finding only where it has CPU samples */
	RULE_COUNT,
};

#define SPENDERS_MAX 3

/* A method whose inlines used up a root's budget. */
struct spender {
	int64_t method;
	int64_t il_size; /* with all that was inlined into it */
	int times;
};

struct finding_site {
	struct finding_site *next;
	struct site_key key;
};

struct finding {
	enum finding_rule rule;
	bool needs_samples; /* too weak a finding unless the call is hot */
	bool in_loop;
	int64_t refusals; /* in distinct trees */
	int64_t module;	  /* for RULE_DEBUG_BUILD, which has nothing below */

	/* For RULE_OUT_OF_BUDGET, the first of the root's refusals. */
	struct refusal refusal;
	int64_t root; /* method */
	int64_t callee;
	int64_t caller_body;
	int il_offset;
	struct site_key site;

	struct finding_site *sites; /* more than one only for RULE_OUT_OF_BUDGET */
	size_t site_count;
	struct spender *spenders; /* for RULE_OUT_OF_BUDGET: SPENDERS_MAX, the largest first */
};

struct findings {
	struct analysis base;
	struct finding *items;
	size_t count;
	bool has_final_code;
	bool has_placed_decision;
};

/* Release it with analysis_release. NULL if the request failed. */
const struct findings *findings_get(struct request *request, int64_t build, bool own);
