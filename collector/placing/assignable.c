#include "collector/placing/assignable.h"

static bool may_be_assigned(struct domain *domain, const struct term *from, const struct term *to)
{
	if (!from || !to || from == to || from == term_canon(domain) || to == term_canon(domain))
		return true;
	const struct type *source = term_definition(domain, from);
	const struct type *target = term_definition(domain, to);

	/* A delegate may take an enum for its underlying type. */
	if (!source || !target || source == target || source->is_enum || target->is_enum)
		return true;
	/* Variance never boxes. */
	if (source->is_value || target->is_value)
		return false;
	return term_is(to, "System.Object") || type_inherits(domain, source, target);
}

bool signature_fits_call(struct domain *domain, const struct planned_call *site,
			 const struct method *method, struct term *owner)
{
	const struct method *slot = site->target;
	const struct generic_context of_slot = { .type = site->declaring_type };
	const struct generic_context of_method = { .type = owner };

	if (!slot->parameters || !method->parameters ||
	    slot->parameters->count != method->parameters->count)
		return true;
	for (uint32_t i = 0; i < slot->parameters->count; i++) {
		if (!may_be_assigned(
			    domain,
			    term_substitute(domain, slot->parameters->arguments[i], of_slot),
			    term_substitute(domain, method->parameters->arguments[i], of_method)))
			return false;
	}
	/* An override may declare a more derived result than the method that the IL names. */
	return may_be_assigned(domain, term_substitute(domain, method->result, of_method),
			       term_substitute(domain, slot->result, of_slot));
}
