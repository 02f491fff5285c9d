#include "collector/inlining/guard.h"

static const struct site *site_of(const struct alignment *alignment, const struct step *step)
{
	const struct plan *plan =
		step->parent == STEP_ROOT ? alignment->root : alignment->steps[step->parent].plan;

	return &plan->sites[step->site];
}

static struct value argument_of(const struct site *site, size_t number)
{
	return number < site->argument_count ? site->arguments[number]
					     : value_of_kind(VALUE_VARIABLE);
}

/* Whether every object of this declared type runs the same method. */
static bool class_decides(struct domain *domain, const struct term *declared,
			  const struct method *callee)
{
	const struct type *type = declared ? term_definition(domain, declared) : NULL;

	if (!type || declared == term_canon(domain) || type->is_interface)
		return false;
	if (type->is_sealed)
		return true;
	return callee->type && callee->flags & METHOD_ATTR_FINAL &&
	       type_inherits(domain, type, callee->type);
}

static bool is_dispatched(const struct site *site)
{
	return site->call->flags & (CALL_VIRTUAL | CALL_DELEGATE);
}

/* An argument's class may be known further out. */
static bool receiver_is_known(struct domain *domain, const struct alignment *alignment,
			      const struct step *step)
{
	const struct method *callee = step->callee;
	struct value value = argument_of(site_of(alignment, step), 0);

	for (;;) {
		if (value.exact || class_decides(domain, value.type, callee))
			return true;
		if (!value.argument || step->parent == STEP_ROOT)
			return false;
		step = &alignment->steps[step->parent];
		/* Behind its own guard, a method knows the class of `this`. */
		if (value.argument == 1 && step->guarded && is_dispatched(site_of(alignment, step)))
			return true;
		value = argument_of(site_of(alignment, step), value.argument - 1U);
	}
}

bool step_is_guarded(const struct matcher *matcher, const struct alignment *alignment,
		     const struct step *step)
{
	const struct site *site = site_of(alignment, step);

	if (!matcher->has_profile || !is_dispatched(site))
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
