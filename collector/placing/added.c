#include "collector/placing/added.h"
#include "dotnet/names/method_name.h"

#define CAST_HELPERS "System.Runtime.CompilerServices.CastHelpers"

/* All NULL before .NET 11. */
struct jit_helpers {
	const struct type *async;
	struct method *capture_contexts;
	struct method *restore_contexts;
	struct method *restore_inlined;
	struct method *store_element;
};

/* The overload whose first parameter is of this generic type, or with NULL the first. */
static struct method *find_helper(struct domain *domain, const struct type *type, const char *name,
				  const struct term *parameter)
{
	if (!type)
		return NULL;
	const struct metadata *metadata = module_metadata(type->module);
	struct token_range methods = metadata_list(metadata, type->token, COL_TYPE_METHODS);

	for (uint32_t token = methods.first; token < methods.end; token++) {
		if (strcmp(metadata_string(metadata, token, COL_METHOD_NAME), name) != 0)
			continue;
		struct method *method = method_of_token(domain, type->module, token);

		if (method && method->parameters->count > 0 &&
		    (!parameter || method->parameters->arguments[0]->generic == parameter))
			return method;
	}
	return NULL;
}

static const struct jit_helpers *helpers_of(struct domain *domain)
{
	static const struct jit_helpers none;

	if (domain->helpers)
		return domain->helpers;
	const struct type *object = term_definition(domain, term_named(domain, "System.Object"));

	if (!object)
		return &none;
	const struct type *async =
		type_in_module(domain, object->module, term_named(domain, ASYNC_HELPERS));
	const struct type *casts =
		type_in_module(domain, object->module, term_named(domain, CAST_HELPERS));

	domain->helpers = arena_alloc(&domain->arena, sizeof(*domain->helpers));
	/* .NET 10 has both types, but not this method. */
	if (find_helper(domain, async, "TransparentAwait", NULL)) {
		*domain->helpers = (struct jit_helpers){
			.async = async,
			.capture_contexts = find_helper(domain, async, "CaptureContexts", NULL),
			.restore_contexts = find_helper(domain, async, "RestoreContexts", NULL),
			.restore_inlined =
				find_helper(domain, async, "RestoreInlinedFrameContexts", NULL),
			.store_element = find_helper(domain, casts, "StelemRef", NULL),
		};
	}
	return domain->helpers;
}

struct method *added_on_entry(struct domain *domain, const struct method *method)
{
	return method_is_async(method) ? helpers_of(domain)->capture_contexts : NULL;
}

struct method *added_on_exit(struct domain *domain, const struct method *method)
{
	return method_is_async(method) ? helpers_of(domain)->restore_contexts : NULL;
}

struct method *added_for_instruction(struct domain *domain, const struct method *method,
				     enum il_opcode opcode)
{
	if (opcode == IL_STELEM_REF || opcode == IL_STELEM)
		return helpers_of(domain)->store_element;
	if (opcode != IL_RET || !method->variant_hash || method_is_async(method))
		return NULL;
	return find_helper(domain, helpers_of(domain)->async, "TransparentAwait",
			   method->result->generic);
}

struct method *added_after_await(struct domain *domain)
{
	return helpers_of(domain)->restore_inlined;
}

struct method *thunk_method(struct domain *domain)
{
	return method_of_texts(domain, DYNAMIC_TYPE, "AsyncThunk", "void  ()");
}
