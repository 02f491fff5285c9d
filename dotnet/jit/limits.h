/* The limits within which the JIT inlines, and the versions of .NET in which they hold. */
#pragma once

#include "common/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* A callee's IL bytes. */
#define SIZE_LIMIT_THROWING 8 /* on a path that ends in a throw */
#define SIZE_ALWAYS_INLINED 16
#define SIZE_LIMIT 128
#define SIZE_LIMIT_PROFILED_ROOT 256
#define SIZE_LIMIT_PROFILED 1024

#define FIRST_MAJOR_TO_INLINE_HANDLERS 10

struct jit_limits {
	int major; /* of .NET; 0 if that is unknown, and then the rest rules nothing out */
	bool profiles_by_default;
	bool inlines_finally; /* and a catch with a filter. It weighs a callee before it looks for
				 any */
	bool refuses_no_optimization; /* as it does NoInlining */
	int size_limit_profiled_root; /* if only the root has a profile; 0 if there is none */
	int budget_factor;	      /* how many times longer inlining may make a compilation */
};

/* For a version such as "9.0.4", or NULL. */
struct jit_limits jit_limits_of(const char *runtime);
/* `text`, which may be NULL, after a warning if the runtime is newer than any that is tested. */
const char *jit_warn_if_untested(struct arena *arena, const char *runtime, const char *text);
/* Roughly how many bytes of IL a root of this size may inline. */
int64_t jit_budget(const struct jit_limits *limits, int64_t root_il_size);
/* How many of those bytes an inline takes. */
int64_t jit_inline_cost(int64_t callee_il_size);
