#include "collector/placing/match.h"

#include "collector/placing/assignable.h"
#include "dotnet/names/generated.h"

enum {
	COST_OTHER_INSTANTIATION = 24,
	COST_UNRESOLVED_OVERRIDE = 4,
	COST_INHERITED_IMPLEMENTATION = 8,
	COST_OTHER_PARAMETERS = 16,
	COST_UNUSUAL_LOOKUP = 6,
	COST_GUESSED_CLASS = 2,
	COST_UNEXPLAINED_CLASS = 4,
	COST_OTHER_CLASS = 16,
	COST_DELEGATE_OTHER_PARAMETERS = 8,
	COST_OTHER_TYPE_ARGUMENTS = 8,
};

static bool is_dispatched(const struct planned_call *site)
{
	return site->call->flags & (CALL_VIRTUAL | CALL_CONSTRAINED) ||
	       site->target->public.origin == METHOD_REFERENCED;
}

static int direct_cost(const struct planned_call *site, struct reported_method *callee)
{
	const struct term *expected = site->context.type;

	/* A MethodDef names its generic type without arguments. */
	if (!expected || expected->count == 0 || term_fits(expected, callee->type, NULL))
		return 0;
	return COST_OTHER_INSTANTIATION;
}

static bool constructs_delegate(const struct planned_call *site,
				const struct reported_method *callee)
{
	return callee->other_calls & CALL_NEWOBJ &&
	       (!site->target->type || site->target->type->is_delegate);
}

/* Whether the last `count` parameters agree, where neither is a type parameter. */
static bool parameters_agree(const struct method *a, const struct method *b, uint32_t count)
{
	if (!a->parameters || !b->parameters || a->parameters->count < count ||
	    b->parameters->count < count)
		return true;
	for (uint32_t i = 1; i <= count; i++) {
		const struct term *left = a->parameters->arguments[a->parameters->count - i];
		const struct term *right = b->parameters->arguments[b->parameters->count - i];

		if (left->kind == TERM_NAMED && right->kind == TERM_NAMED &&
		    left->generic != right->generic)
			return false;
	}
	return true;
}

static struct module *module_near(const struct planned_call *site)
{
	return site->caller->type->module;
}

static bool is_body_of(const struct method *method, uint32_t row)
{
	return metadata_token(module_metadata(method->type->module), row, COL_METHOD_IMPL_BODY) ==
	       method->public.token;
}

/* A number type has hundreds of such rows. */
static struct token_range implementations_of(struct method *method)
{
	struct token_range *rows = &method->implementations;

	if (method->has_implementations)
		return *rows;
	method->has_implementations = true;
	*rows = metadata_find(module_metadata(method->type->module), TABLE_METHOD_IMPL,
			      COL_METHOD_IMPL_TYPE, method->type->token);
	while (rows->first < rows->end && !is_body_of(method, rows->first))
		rows->first++;
	while (rows->first < rows->end && !is_body_of(method, rows->end - 1))
		rows->end--;
	return *rows;
}

/* Whether a MethodImpl row ties the method to this slot, or if that is NULL, to any. */
static bool explicitly_implements(struct domain *domain, struct method *method,
				  const struct method *slot)
{
	struct module *module = method->type->module;
	const struct metadata *metadata = module_metadata(module);
	struct token_range rows = implementations_of(method);

	for (uint32_t row = rows.first; row < rows.end; row++) {
		if (!is_body_of(method, row))
			continue;
		const struct operand *declaration = operand_of_token(
			domain, module, metadata_token(metadata, row, COL_METHOD_IMPL_DECLARATION));

		if (declaration && (!slot || declaration->target == slot))
			return true;
	}
	return false;
}

static const struct term *receiver_type(const struct planned_call *site)
{
	if (site->constraint)
		return site->constraint;
	return site->argument_count > 0 ? value_stored(site->arguments[0]).type : NULL;
}

bool match_has_known_receiver(const struct matcher *matcher, const struct planned_call *site)
{
	const struct term *declared = receiver_type(site);
	const struct type *type = declared && declared != term_canon(matcher->domain)
					  ? term_definition(matcher->domain, declared)
					  : NULL;
	bool is_result = !site->constraint && site->argument_count > 0 && site->arguments[0].site;

	/* The class of a result of shared code is lost. */
	return type && type->is_sealed && !site->needs_lookup && !is_result;
}

/* How well what the JIT knew of the object explains that it found this implementation. */
static int receiver_cost(const struct matcher *matcher, const struct planned_call *site,
			 struct reported_method *callee, const struct method *method)
{
	struct domain *domain = matcher->domain;
	const struct term *declared = receiver_type(site);
	const struct type *type = declared ? term_definition(domain, declared) : NULL;
	int unexplained = matcher_has_profile(matcher, site->caller) ? COST_GUESSED_CLASS
								     : COST_UNEXPLAINED_CLASS;

	if (site->constraint && site->constraint->vague && method->type->is_value)
		return term_fits(site->constraint, callee->type, NULL) ? 0 : COST_OTHER_CLASS;
	if (!site->constraint && site->argument_count > 0 && site->arguments[0].exact)
		unexplained = 0;
	if (!type || declared == term_canon(domain))
		return unexplained;
	if (type->is_value && type == method->type)
		return !site->constraint || term_fits(declared, callee->type, NULL)
			       ? 0
			       : COST_OTHER_CLASS;
	if (type_inherits(domain, type, method->type))
		return type->is_sealed || method->flags & METHOD_ATTR_FINAL ? 0 : unexplained;
	/* An enum's methods may be those of its underlying type. */
	if (type->is_enum)
		return method->type->is_value ? 0 : unexplained;
	/* A class that derives from the method's may add the interface. */
	if (type->is_interface && !method->type->is_sealed)
		return unexplained;
	return type_inherits(domain, method->type, type) ? unexplained : COST_OTHER_CLASS;
}

static int signature_cost(const struct matcher *matcher, const struct planned_call *site,
			  const struct reported_method *callee, const struct method *method)
{
	bool is_generic = site->declaring_type && site->declaring_type->count > 0;

	if (!is_generic && !(site->call->flags & CALL_DELEGATE))
		return 0;
	return signature_fits_call(matcher->domain, site, method, callee->type)
		       ? 0
		       : COST_OTHER_TYPE_ARGUMENTS;
}

static int override_cost(const struct matcher *matcher, const struct planned_call *site,
			 struct reported_method *callee)
{
	struct domain *domain = matcher->domain;
	const struct method *slot = site->target;
	bool same_name = slot->name_hash == callee->name_hash;
	bool named_after = same_name || slot->name_hash == callee->slot_hash;

	if (slot->shape.n_params != callee->parameter_count ||
	    slot->shape.has_this != callee->has_this ||
	    (!named_after && !(callee->other_calls & CALL_VIRTUAL)))
		return COST_NO_MATCH;
	struct method *method = reported_find(domain, callee, module_near(site));

	if (!method->type || !slot->type)
		return named_after ? COST_UNRESOLVED_OVERRIDE : COST_NO_MATCH;
	if (callee->has_this && !(method->flags & METHOD_ATTR_VIRTUAL))
		return term_is(callee->type, "System.SZArrayHelper") ? 0 : COST_NO_MATCH;
	if (!same_name && !explicitly_implements(domain, method, slot))
		return COST_NO_MATCH;
	int cost = receiver_cost(matcher, site, callee, method) +
		   signature_cost(matcher, site, callee, method);

	if (!same_name)
		return cost;
	if (method->type == slot->type)
		return COST_NO_MATCH;
	if (!parameters_agree(method, slot, slot->shape.n_params))
		cost += COST_OTHER_PARAMETERS;
	if (type_inherits(domain, method->type, slot->type))
		return cost;
	/* A class can implement an interface with a method that it inherits. */
	return slot->type->is_interface && !method->type->is_sealed
		       ? cost + COST_INHERITED_IMPLEMENTATION
		       : COST_NO_MATCH;
}

static int delegate_cost(const struct matcher *matcher, const struct planned_call *site,
			 struct reported_method *callee)
{
	const struct method *invoke = site->target;

	if (!matcher_has_profile(matcher, site->caller) || !callee->has_this ||
	    callee->name[0] == '.' || callee->parameter_count != invoke->shape.n_params ||
	    invoke->shape.returns_value == text_starts_with(callee->signature, "instance void  ("))
		return COST_NO_MATCH;
	const struct method *method = reported_find(matcher->domain, callee, module_near(site));
	/* Compilers name lambdas so. */
	bool is_lambda = callee->name[0] == '<' || text_starts_with(callee->name, BASIC_LAMBDA);
	int cost = is_lambda ? 0 : COST_DELEGATE_OTHER_PARAMETERS;

	return cost + signature_cost(matcher, site, callee, method);
}

/* Shared code looks some targets up at run time, and generic virtual methods always are. */
static int nameless_cost(const struct planned_call *site)
{
	bool is_virtual = site->call->flags & (CALL_VIRTUAL | CALL_CONSTRAINED);

	if (site->target->public.origin == METHOD_REPORTED ||
	    (is_virtual && site->target->shape.n_type_params > 0))
		return 0;
	if (!site->needs_lookup)
		return COST_NO_MATCH;
	return site->call->flags & (CALL_INTERFACE | CALL_CONSTRAINED) ? 0 : COST_UNUSUAL_LOOKUP;
}

int match_closely(const struct matcher *matcher, const struct planned_call *site,
		  struct reported_method *callee)
{
	if (callee->nameless)
		return nameless_cost(site);
	if (reported_is(callee, site->target))
		return direct_cost(site, callee);
	if (site->call->flags & CALL_NEWOBJ)
		return constructs_delegate(site, callee) ? 0 : COST_NO_MATCH;
	if (site->call->flags & CALL_DELEGATE)
		return delegate_cost(matcher, site, callee);
	return is_dispatched(site) ? override_cost(matcher, site, callee) : COST_NO_MATCH;
}

/* Visual Basic lets the programmer give an implementation any name. */
bool match_widen(const struct matcher *matcher, struct reported_method *callee)
{
	if (callee->widened || callee->nameless)
		return false;
	callee->widened = true;
	struct method *method = reported_find(matcher->domain, callee, NULL);

	if (!method->type || !explicitly_implements(matcher->domain, method, NULL))
		return false;
	callee->other_calls |= CALL_VIRTUAL;
	return true;
}

struct method *match_callee(const struct matcher *matcher, const struct planned_call *site,
			    struct reported_method *callee)
{
	if (callee->nameless)
		return site->target;
	callee->placed = reported_is(callee, site->target)
				 ? site->target
				 : reported_find(matcher->domain, callee, module_near(site));
	return callee->placed;
}

struct method *match_by_name(const struct matcher *matcher, struct reported_method *reported,
			     struct module *near)
{
	struct method *method = reported_find(matcher->domain, reported, near);

	if (!matcher->root_is_unread || !method->type)
		return method;
	const char *assembly = method->type->module->name;

	/* Anything but the framework's may be a namesake, such as another plugin's. */
	if (text_starts_with(assembly, "system.") || text_starts_with(assembly, "microsoft."))
		return method;
	return reported_unresolved(matcher->domain, reported);
}
