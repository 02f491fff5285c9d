/* The kinds of finding. A new one needs only rules.c: the rest goes by its table. */
#pragma once

#include "analysis/advice/advice.h"
#include "store/read/trees.h"

/* A refusal in final code, as a rule sees it. Cold calls and harmless reasons never get here. */
struct refused_call {
	const struct stored_tree *tree;
	const struct tree_node *node;
	const char *reason;    /* the real one, if the verdict was cached */
	unsigned reason_flags; /* REASON_* */
	bool own;	       /* only the application's own code can be changed */
};

/* What a message is made from. A finding about a module has only `assembly`. */
struct finding_subject {
	struct reader *reader;
	const char *assembly;
	const char *root;
	const char *caller;
	const char *callee;
	const char *reason; /* the real one */
	struct refusal refusal;
	int64_t tree;
	size_t site_count; /* that the rule found under this root, for the same edit */
};

/* What each finding of a rule is about. There is at most one for each such thing. */
enum finding_unit {
	FINDING_PER_SITE,
	FINDING_PER_ROOT, /* a site under one root */
	FINDING_PER_MODULE,
};

/* When a finding is too weak unless its call has CPU samples. */
enum samples_needed {
	SAMPLES_NEVER_NEEDED,
	SAMPLES_IF_INLINED_ELSEWHERE, /* then the JIT has judged the refused code to be cold */
	SAMPLES_ALWAYS_NEEDED,
};

struct finding_rule {
	int number; /* its index in finding_rule_names, and one less than its code */
	enum finding_unit unit;
	bool (*matches)(const struct refused_call *call);
	bool (*matches_module)(const struct stored_module *module);
	void (*describe)(const struct finding_subject *subject, struct buffer *message);
	enum remedy module_remedy; /* the others take the advice on their refusal */
	double weight; /* how often it tends to repay the work, for ranking without samples */
	enum samples_needed samples;
	const char *summary; /* one sentence, for help on the rule */
};

#define FINDING_CODE "IW%03d"

/* NULL follows the last. */
extern const char *const finding_rule_names[];
/* A unit's finding is by the first rule that matches. A zeroed rule follows the last. */
extern const struct finding_rule finding_rules[];
