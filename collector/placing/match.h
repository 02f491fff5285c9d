/* Whether an event can be about a call. Costs are in one unit: about 10 for "hardly ever". */
#pragma once

#include "collector/placing/plan.h"
#include "collector/placing/reported.h"

#define COST_NO_MATCH 1000000

/* One inlining event. */
struct report {
	struct reported_method *callee;
	struct reported_method *inliner;      /* NULL for the root */
	const struct reported_reason *reason; /* NULL for a success */
	bool fail_always;
};

struct matcher {
	struct domain *domain;
	bool tiered;	     /* the code may have been profiled before this compilation */
	bool root_is_unread; /* its assembly could not be read, and may define any callee */
};

/* Whether the JIT may have guessed the targets of this method's virtual and delegate calls. */
static inline bool matcher_has_profile(const struct matcher *matcher, const struct method *method)
{
	return matcher->tiered || module_may_have_profile(matcher->domain, method->type->module);
}

/* The part of match_cost that is not decided at a glance. */
int match_closely(const struct matcher *matcher, const struct planned_call *site,
		  struct reported_method *callee);

/* How unlikely it is that an event about this call names this callee. */
static inline int match_cost(const struct matcher *matcher, const struct planned_call *site,
			     struct reported_method *callee)
{
	uint32_t flags = site->call->flags;

	if (site->name_hash == callee->name_hash || site->name_hash == callee->slot_hash ||
	    callee->nameless || flags & (CALL_DELEGATE | callee->other_calls))
		return match_closely(matcher, site, callee);
	return COST_NO_MATCH;
}

/*
 * For a callee that fits no call. Looks into its metadata, and returns true if it may now fit calls
 * of other names.
 */
bool match_widen(const struct matcher *matcher, struct reported_method *callee);

/* Whether the call's own method shows the class of its object, so that it is not virtual. */
bool match_has_known_receiver(const struct matcher *matcher, const struct planned_call *site);

/* The method that the event means, given that it is about this call. */
struct method *match_callee(const struct matcher *matcher, const struct planned_call *site,
			    struct reported_method *callee) NEVER_NULL;
/* The method that the event means, if it is about no known call. `near` may be NULL. */
struct method *match_by_name(const struct matcher *matcher, struct reported_method *reported,
			     struct module *near) NEVER_NULL;
