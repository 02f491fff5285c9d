/*
 * Aligns a compilation's verdicts with the calls in the IL. The JIT tries calls depth first, and in
 * IL order within a method, so each verdict is about a later call of a method that is still open.
 */
#pragma once

#include "collector/placing/screening.h"

#define STEP_ROOT UINT32_MAX

/* One verdict, with the screening failures of its callee. */
struct step {
	const struct report *verdict;
	struct screening screening;

	/* The result. */
	uint32_t parent; /* the step whose callee holds the call, or STEP_ROOT */
	uint32_t site;	 /* in the parent's plan, or SITE_NONE */
	struct method *callee;
	const struct plan *plan; /* the callee's; NULL if it was refused and not screened */
	bool certain;		 /* no other call fits nearly as well */
	bool was_screened; /* the call was refused as virtual, and then its target became known */
	bool guarded;	   /* set by the caller, see guard.h */
};

struct alignment {
	const struct plan *root;
	struct screening root_screening;
	struct step *steps;
	uint32_t step_count;
};

static inline const struct plan *plan_of_step(const struct alignment *alignment, uint32_t step)
{
	return step == STEP_ROOT ? alignment->root : alignment->steps[step].plan;
}

/* Sets each step's result, and returns the cost. Works in the domain's scratch arena. */
int align(const struct matcher *matcher, const struct alignment *alignment);
