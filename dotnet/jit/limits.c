#include "dotnet/jit/limits.h"

#include <stdlib.h>

#define NEWEST_TESTED_MAJOR 11
#define FREE_IL_BYTES 7 /* of each inline: see jit_budget */

struct jit_limits jit_limits_of(const char *runtime)
{
	long major = runtime ? strtol(runtime, NULL, 10) : 0;

	if (major <= 0 || major > INT16_MAX)
		return (struct jit_limits){ .profiles_by_default = true, .inlines_finally = true };
	return (struct jit_limits){
		.major = (int)major,
		.profiles_by_default = major >= 8,
		.inlines_finally = major >= FIRST_MAJOR_TO_INLINE_HANDLERS,
		.refuses_no_optimization = major >= 10,
		.size_limit_profiled_root = major >= 10 ? SIZE_LIMIT_PROFILED_ROOT : 0,
		.budget_factor = major >= 10 ? 22 : 10,
	};
}

const char *jit_warn_if_untested(struct arena *arena, const char *runtime, const char *text)
{
	int major = jit_limits_of(runtime).major;

	if (major <= NEWEST_TESTED_MAJOR)
		return text;
	return arena_printf(
		arena,
		".NET %d is untested: this inlinewatch knows .NET up to %d, so call sites "
		"and advice may be wrong%s%s",
		major, NEWEST_TESTED_MAJOR, text ? "; " : ".", text ?: "");
}

/* The JIT estimates a root's time as 60 + 3 * IL, and an inline's as 2 * IL - 14. */
int64_t jit_budget(const struct jit_limits *limits, int64_t root_il_size)
{
	return (limits->budget_factor - 1) * (60 + 3 * root_il_size) / 2;
}

int64_t jit_inline_cost(int64_t callee_il_size)
{
	return callee_il_size > FREE_IL_BYTES ? callee_il_size - FREE_IL_BYTES : 0;
}
