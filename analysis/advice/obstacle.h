/* What stands in the way of one inline. The JIT's reason names only the first thing that it met. */
#pragma once

#include "analysis/refusal.h"
#include "common/buffer.h"

enum obstacle {
	OBSTACLE_AS_GIVEN, /* the reason says it all */
	OBSTACLE_UNKNOWN_REASON,
	OBSTACLE_FORGOTTEN, /* a cached refusal, whose first reason is not known */
	OBSTACLE_DYNAMIC_METHOD,
	OBSTACLE_STATE_MACHINE, /* the handler that a compiler puts in its MoveNext */
	OBSTACLE_THUNK,
	OBSTACLE_UNNAMED_GUESS,
	OBSTACLE_NO_OPTIMIZATION,
	OBSTACLE_HANDLER,
	OBSTACLE_AWAIT,
	OBSTACLE_STACKALLOC,
	OBSTACLE_DELEGATE,
	OBSTACLE_NO_IL,
	OBSTACLE_FUNCTION_POINTER,
	OBSTACLE_VIRTUAL,
	OBSTACLE_GENERIC_VIRTUAL,
	OBSTACLE_SHARED_GENERIC,
	OBSTACLE_CALLEE_LOCALS,
	OBSTACLE_ROOT_LOCALS,
	OBSTACLE_BUDGET,
};

/* A refusal with all that its obstacle depends on. */
struct refusal_facts {
	struct refusal refusal;
	bool holds_everywhere; /* under every root */
	bool callee_is_dynamic;
	bool callee_is_generic; /* has type parameters of its own */
	bool callee_is_state_machine;
	bool root_is_shared; /* between reference types */
};

enum obstacle obstacle_of(const struct refusal_facts *facts);
/* Appends a few sentences, with this call's numbers and this runtime's limits. */
void obstacle_describe(enum obstacle obstacle, const struct refusal *refusal, struct buffer *out);
