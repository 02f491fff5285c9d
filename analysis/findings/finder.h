/* Applies the rules to a build's final code. */
#pragma once

#include "analysis/cache.h"
#include "analysis/findings/rules.h"

struct finding {
	const struct finding_rule *rule;
	int64_t module; /* the caller's; a finding about a module has nothing below */

	bool needs_samples;
	bool looks_followed; /* the code already has the shape that the remedy gives */
	bool in_loop;
	int64_t refusals;		       /* in distinct trees */
	struct LIST_OF(struct site_key) sites; /* several only for FINDING_PER_ROOT */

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
const struct findings *findings_get(struct reader *reader, int64_t build, bool own);
