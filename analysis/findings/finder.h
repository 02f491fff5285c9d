/* Applies the rules to a build's final code. */
#pragma once

#include "analysis/cache.h"
#include "analysis/findings/rules.h"

/* Findings with equal keys are lifted by one edit. It has no padding. */
struct edit_key {
	int64_t kind;
	int64_t ids[3];
};

/* What a rule found about one call site or module. Ranking joins those of one edit. */
struct finding {
	const struct finding_rule *rule;
	int64_t module; /* the caller's; a finding about a module has nothing below */

	struct edit_key edit;

	bool needs_samples;
	bool awaits_proof;   /* it is a doubtful prediction, so those must be its own */
	bool looks_followed; /* the code already has the shape that the remedy gives */
	bool in_loop;
	bool may_repeat;  /* it is in a loop, or under another root than the entry point */
	bool is_promoted; /* the runtime optimised such code because it ran often */
	int64_t refusals; /* in distinct trees */

	/* The first refusal that met the rule. */
	int64_t tree;
	struct stored_body root;
	int64_t caller; /* a body */
	struct stored_call call;
	struct stored_body callee;
	int64_t reason;
	unsigned node_flags;
};

struct findings {
	struct analysis base;
	struct LIST_OF(struct finding) found;
	bool has_placed_decision;
};

/* Release it with analysis_release. NULL if the read failed. */
const struct findings *findings_get(struct reader *reader, int64_t build, bool own, bool fresh);
