/*
 * Which calls the JIT will meet in a method, given its type arguments and the values that it is
 * passed. The JIT folds branches as it imports IL, and says nothing of the calls behind them.
 */
#pragma once

#include "collector/placing/body.h"
#include "collector/placing/value.h"

#define SITE_NONE UINT32_MAX
#define PLAN_ARGUMENTS_MAX 16

enum liveness {
	LIVE_NEVER,
	LIVE_MAYBE, /* behind a branch that may have been folded either way */
	LIVE_ALWAYS,
};

/* One call of a plan. */
struct planned_call {
	const struct code_call *call;
	uint64_t name_hash; /* the target's */
	struct method *caller;
	struct method *target;
	struct generic_context context; /* of the target, as shared code */
	struct term *declaring_type; /* context.type, with the reference types that the IL names */
	struct term *constraint;     /* of a constrained call */
	struct value *arguments;     /* with `this`; NULL if nothing is known of any */
	/* For LIVE_MAYBE: a bit for the calls that stand or fall with it, or 0 if none is left. */
	uint64_t region;
	uint64_t implied; /* the regions that are imported if it is */
	uint8_t argument_count;
	uint8_t liveness;
	uint8_t silent;	   /* enum answer: whether the JIT imports it and reports nothing */
	bool needs_lookup; /* in shared code, its target depends on the exact type arguments */
};

struct plan {
	struct method *method;
	bool opaque;	       /* we do not have the IL that the JIT saw */
	bool is_stub;	       /* and the runtime wrote that IL, so all of its calls are added */
	bool may_be_empty;     /* the JIT may have seen other IL, without these calls */
	struct value returned; /* if there is one ret */
	uint32_t site_count;
	struct planned_call *sites; /* in IL order, which is the order of verdicts */
	uint32_t *import_order;	    /* the sites in the order of screening; those never live last */
};

struct plan_request {
	struct method *method;
	struct generic_context context; /* as shared code */
	const struct value *arguments;
	size_t argument_count;
	bool is_variant;      /* the async variant is compiled */
	bool enters_anywhere; /* of a root: on-stack replacement starts in some loop */
};

/* It lives until the next trim. */
const struct plan *plan_for(struct domain *domain, const struct plan_request *request) NEVER_NULL;
/* These two live in the scratch arena: a root is seldom compiled twice. */
const struct plan *plan_for_root(struct domain *domain,
				 const struct plan_request *request) NEVER_NULL;
const struct plan *plan_opaque(struct domain *domain, struct method *method,
			       bool is_stub) NEVER_NULL;
