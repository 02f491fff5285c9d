#include "collector/recorder/observations.h"

#include "dotnet/assembly/members.h"

#define TAIL_CALLS_SEARCHED 256

static const char *bare_name(struct arena *arena, const struct code_method *method)
{
	struct member member;

	if (method->origin == METHOD_REPORTED)
		return arena_strdup(arena, method->name_text);
	if (!metadata_member(&method->module->assembly->metadata, method->token, &member))
		return "";
	return arena_strndup(arena, member.name, strnlen(member.name, METHOD_NAME_PART_MAX));
}

static bool leaves_a_call(const struct placed_decision *decision)
{
	return decision->call && !(decision->flags & (NODE_DISCARDED | NODE_ADDED)) &&
	       (decision->reason || decision->flags & NODE_GUARDED);
}

/* The events name the callee, and not which call to it. A call to the root becomes a loop. */
static bool is_tail_call(const struct placed_compilation *compilation,
			 const struct placed_decision *decision)
{
	for (size_t i = 0; i < compilation->tail_call_count && i < TAIL_CALLS_SEARCHED; i++) {
		const struct placed_tail_call *tail = &compilation->tail_calls[i];

		if (!tail->reason && tail->callee != compilation->root &&
		    (tail->callee == decision->callee || tail->callee == decision->call->target))
			return true;
	}
	return false;
}

static struct observed_site site_of(struct arena *arena, struct method_rows *methods,
				    const struct placed_compilation *compilation,
				    const struct placed_decision *decision)
{
	const struct code_call *call = decision->call;

	return (struct observed_site){
		.caller = method_rows_identity(methods, decision->caller),
		.target = method_rows_identity(methods, call->target),
		.nth = call->nth,
		.callee = method_rows_identity(methods, decision->callee),
		.target_name = bare_name(arena, call->target),
		.is_virtual = call->flags & (CALL_VIRTUAL | CALL_CONSTRAINED),
		.is_delegate = call->flags & CALL_DELEGATE,
		.is_tail_call = is_tail_call(compilation, decision),
	};
}

static bool is_warming(enum tier tier)
{
	return tier == TIER_0 || tier == TIER_0_INSTRUMENTED;
}

void observations_add(struct observations *observations, struct method_rows *methods,
		      const struct placed_compilation *compilation)
{
	struct arena *arena = &observations->arena;
	struct observed_site *sites =
		arena_alloc(arena, compilation->decision_count * sizeof(*sites));
	struct observed_code code = {
		.address = compilation->address,
		.size = compilation->native_size,
		.is_thunk = compilation->is_thunk,
		.is_warming = is_warming((enum tier)compilation->tier),
		.method = method_rows_identity(methods, compilation->root),
		.method_name = bare_name(arena, compilation->root),
		.sites = sites,
	};

	for (size_t i = 0; i < compilation->decision_count; i++) {
		if (leaves_a_call(&compilation->decisions[i]))
			sites[code.site_count++] =
				site_of(arena, methods, compilation, &compilation->decisions[i]);
	}
	LIST_ADD(arena, observations->codes, code);
}

void observations_add_listed(struct observations *observations, struct method_rows *methods,
			     struct code_method *method, struct observed_code code, enum tier tier)
{
	code.method = method_rows_identity(methods, method);
	code.method_name = bare_name(&observations->arena, method);
	code.is_warming = is_warming(tier);
	code.is_listed = true;
	code.is_precompiled = tier == TIER_PRECOMPILED;
	LIST_ADD(&observations->arena, observations->codes, code);
}

void observations_clear(struct observations *observations)
{
	arena_free(&observations->arena);
	*observations = (struct observations){ 0 };
}
