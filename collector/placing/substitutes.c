#include "collector/placing/substitutes.h"

static bool is_core_method(const struct method *method, const char *type)
{
	return method->type && method->type->module->is_core_library &&
	       term_is(method->type_term, type);
}

static uint32_t overload_for_objects(struct domain *domain, const struct method *generic)
{
	struct module *module = generic->type->module;
	const struct metadata *metadata = module_metadata(module);
	struct token_range methods =
		metadata_list(metadata, generic->type->token, COL_TYPE_METHODS);

	for (uint32_t token = methods.first; token < methods.end; token++) {
		if (strcmp(metadata_string(metadata, token, COL_METHOD_NAME), generic->name) != 0)
			continue;
		const struct method *method = method_of_token(domain, module, token);

		if (method && term_is(method->result, "System.Object"))
			return token;
	}
	return 0;
}

/*
 * Interlocked.CompareExchange<T> becomes a bare call of the overload for T. The overloads for
 * numbers are intrinsics, so only the one for objects has a verdict.
 */
void substitute_body(struct domain *domain, const struct method *method, struct il_body *il)
{
	if (method->shape.n_type_params != 1 || strcmp(method->name, "CompareExchange") != 0 ||
	    !is_core_method(method, "System.Threading.Interlocked"))
		return;
	uint32_t token = overload_for_objects(domain, method);
	const uint8_t code[] = {
		IL_LDARG_0,
		IL_LDARG_1,
		IL_LDARG_2,
		IL_CALL,
		(uint8_t)token,
		(uint8_t)(token >> 8),
		(uint8_t)(token >> 16),
		(uint8_t)(token >> 24),
		IL_RET,
	};

	if (!token)
		return;
	*il = (struct il_body){ .code = span_of(arena_memdup(&domain->arena, code, sizeof(code)),
						sizeof(code)) };
}

bool may_be_substituted(const struct method *method)
{
	return method->is_intrinsic &&
	       (is_core_method(method, "System.Runtime.CompilerServices.RuntimeHelpers") ||
		is_core_method(method, "System.Runtime.CompilerServices.Unsafe") ||
		is_core_method(method, "Internal.Runtime.CompilerServices.Unsafe") ||
		is_core_method(method, "System.Runtime.InteropServices.MemoryMarshal") ||
		is_core_method(method, "System.Threading.Interlocked") ||
		is_core_method(method, "System.Threading.Volatile"));
}
