/* Describes calls: where each is written, what the JIT made of it, and what to do about that. */
#pragma once

#include "analysis/advice/advice.h"
#include "analysis/changes/stretch.h"
#include "analysis/cpu_share.h"
#include "analysis/explain/locator.h"
#include "store/read/decisions.h"

/* What one explanation has read so far. Starts as { .reader = reader }. */
struct explainer {
	struct reader *reader;
	struct locator locator;
};

#define AUTO_EXPLAINER CLEANUP(explainer_free)

void explainer_free(struct explainer *explainer);

/* Decisions that have something in common. */
struct decision_group {
	struct final_decision first;
	struct site_tally tally;
	struct final_decision refusal; /* the first one; zeroed if there is none */
};

struct decision_groups LIST_OF(struct decision_group);

enum call_grouping {
	SAME_CALL = 1 << 0, /* or the same caller, for those that are unplaced */
	SAME_CALLEE = 1 << 1,
	SAME_REASON = 1 << 2,
};

/* Each group's `first` has the lowest ordinal among its decisions. */
struct decision_groups group_decisions(struct reader *reader, struct final_decisions decisions,
				       unsigned by);

struct explained_call {
	struct site_key site; /* of an unplaced decision, only the caller may be known */
	int64_t callee;	      /* the site's target, or else the method decided on */
	int il_offset;
	bool jit_added;
	int64_t file;
	struct extent extent;
	const char *mark;    /* one of call_marks: whose extent that is */
	const char *verdict; /* one of call_verdicts; NULL without optimised code */
	enum verdict_origin origin;
	const char *trust; /* of a prediction */
	enum placement_kind placement;
	struct site_tally tally;
	struct texts targets; /* the other methods that were inlined here */
	int64_t callee_il_size;
	const char *real_reason;
	int cached; /* these two are booleans, or NO_VALUE */
	int actionable;
	struct advice advice;
	struct cpu_share cpu;
	const struct stretch *since; /* NULL unless explain_method has found it */
};

struct explained_calls LIST_OF(struct explained_call);

extern const char *const call_marks[];
extern const char *const call_verdicts[];

/* Every call in the body's IL, in that order. */
struct explained_calls explain_calls(struct explainer *explainer, int64_t build, int64_t body);
/* The call on which these decisions were made, with their verdict alone. */
struct explained_call explain_group(struct explainer *explainer, int64_t build,
				    const struct decision_group *group);
/* NULL if no call is there. */
const struct explained_call *explained_call_at(struct explained_calls calls, int64_t il_offset);
