/* Gathers flipped calls into changes, by kind, cause and the method that was edited. */
#pragma once

#include "query/changes/call_contexts.h"
#include "query/changes/comparison.h"

/* One call that flipped. Arrays of two are indexed by enum side. */
struct flipped_call {
	enum change_kind kind;
	enum change_cause cause;
	const struct compared_site *site;
	const struct outcome *outcomes[2];  /* BEFORE is NULL for a new call */
	const struct code_body *callees[2]; /* one may be NULL */
	const char *reasons[2];		    /* resolved */
};

struct change_groups {
	struct request *request;
	struct comparison *result;
	struct map changes;
	struct map members; /* which sites and roots each change has */
};

void change_groups_add(struct change_groups *groups, const struct flipped_call *call);
/* Moves the changes into the result, and frees the rest. */
void change_groups_finish(struct change_groups *groups);
