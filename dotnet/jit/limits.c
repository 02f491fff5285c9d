#include "dotnet/jit/limits.h"

#include <stdlib.h>

struct jit_limits jit_limits_of(const char *runtime)
{
	long major = runtime ? strtol(runtime, NULL, 10) : 0;

	if (major <= 0 || major > INT16_MAX)
		return (struct jit_limits){ .profiles_by_default = true, .inlines_finally = true };
	return (struct jit_limits){
		.major = (int)major,
		.profiles_by_default = major >= 8,
		.inlines_finally = major >= 10,
		.size_limit_profiled_root = major >= 10 ? 256 : 0,
		.budget_factor = major >= 10 ? 22 : 10,
	};
}

/* The JIT estimates a root's time as 60 + 3 * IL, and an inline's as 2 * IL - 14. */
int64_t jit_budget(const struct jit_limits *limits, int64_t root_il_size)
{
	return (limits->budget_factor - 1) * (60 + 3 * root_il_size) / 2;
}
