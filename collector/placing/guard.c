#include "collector/placing/guard.h"

#include "dotnet/jit/limits.h"

#define STEPS_SEARCHED_MAX 256
#define HOPS_MAX 64

static const struct planned_call *site_of(const struct alignment *alignment,
					  const struct step *step)
{
	return &plan_of_step(alignment, step->parent)->sites[step->site];
}

static struct value argument_of(const struct planned_call *site, size_t number)
{
	return number < site->argument_count ? site->arguments[number]
					     : value_of_kind(VALUE_VARIABLE);
}

/* Whether every object of this declared type runs the same method. */
static bool class_decides(struct domain *domain, const struct term *declared,
			  const struct method *callee)
{
	const struct type *type = declared ? term_definition(domain, declared) : NULL;

	if (declared && term_is(declared, "[]"))
		return true;
	/* A type argument of the root, and a value type if its own method was called. */
	if (declared && declared->kind == TERM_ROOT_ARGUMENT)
		return callee->type && callee->type->is_value;
	if (!type || declared == term_canon(domain) || type->is_interface)
		return false;
	if (type->is_sealed)
		return true;
	return callee->type && callee->flags & METHOD_ATTR_FINAL &&
	       type_inherits(domain, type, callee->type);
}

/* The inlined call whose result a value of the method `owner` is; or NULL. */
static const struct step *find_source(const struct alignment *alignment, const struct step *before,
				      uint32_t owner, struct value value)
{
	for (size_t i = 0; value.site && before > alignment->steps && i < STEPS_SEARCHED_MAX; i++) {
		before--;
		if (before->parent == owner && before->site == value.site - 1)
			return before->verdict->reason ? NULL : before;
	}
	return NULL;
}

/* Follows the object back through the arguments and results of inlined calls. */
static bool receiver_is_known(struct domain *domain, const struct alignment *alignment,
			      const struct step *step)
{
	struct value value = argument_of(site_of(alignment, step), 0);
	uint32_t owner = step->parent;

	for (size_t hop = 0; hop < HOPS_MAX; hop++) {
		if (value.exact || class_decides(domain, value_stored(value).type, step->callee))
			return true;
		/* The method's own calls are inlined only after it is imported. */
		const struct step *source =
			owner != step->parent ? find_source(alignment, step, owner, value) : NULL;

		if (source) {
			owner = (uint32_t)(source - alignment->steps);
			value = source->plan->returned;
			continue;
		}
		if (!value.argument || owner == STEP_ROOT)
			return false;
		const struct step *call = &alignment->steps[owner];

		if (call->site == SITE_NONE) /* it is in a stub */
			return false;
		/* Behind its own guard, a method knows the class of `this`. */
		if (value.argument == 1 && call->guarded &&
		    site_of(alignment, call)->call->flags & CALL_VIRTUAL)
			return true;
		value = argument_of(site_of(alignment, call), value.argument - 1U);
		owner = call->parent;
	}
	return false;
}

bool step_is_guarded(const struct matcher *matcher, const struct alignment *alignment,
		     const struct step *step)
{
	const struct planned_call *site = site_of(alignment, step);

	const struct method *caller = plan_of_step(alignment, step->parent)->method;

	if (!(site->call->flags & (CALL_VIRTUAL | CALL_DELEGATE)) ||
	    !matcher_has_profile(matcher, caller))
		return false;
	if (site->call->flags & CALL_DELEGATE)
		return true;
	if (!site->target->shape.has_this || step->was_screened)
		return false;
	if (site->constraint)
		return term_is_value_type(matcher->domain, site->constraint) == ANSWER_NO &&
		       !class_decides(matcher->domain, site->constraint, step->callee);
	return !receiver_is_known(matcher->domain, alignment, step);
}

/* These are what the reasons of STAGE_EITHER are about. */
static bool is_large_or_has_handler(struct domain *domain, struct method *method)
{
	const struct method_facts *facts = &body_of(domain, method)->facts;

	return facts->il_size > SIZE_LIMIT || facts->flags & (BODY_HAS_CATCH | BODY_HAS_FINALLY);
}

bool refuses_unnamed_guess(const struct matcher *matcher, const struct method *caller,
			   const struct planned_call *site, const struct report *report)
{
	const struct reported_reason *reason = report->reason;

	if (!(site->call->flags & (CALL_VIRTUAL | CALL_DELEGATE)) || !reason ||
	    !reason->needs_target || reason->stage == STAGE_VERDICT)
		return false;
	if (!reported_is(report->callee, site->target) || !matcher_has_profile(matcher, caller))
		return false;
	if (site->call->flags & CALL_DELEGATE)
		return true;
	if (argument_of(site, 0).exact || match_has_known_receiver(matcher, site))
		return false;
	return reason->stage == STAGE_SCREENING ||
	       !is_large_or_has_handler(matcher->domain, site->target);
}
