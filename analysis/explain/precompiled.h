/* What a ReadyToRun image says of one method. It has no call sites, refusals or reasons. */
#pragma once

#include "analysis/explain/reread.h"

enum precompiled_state {
	PRECOMPILED_IN_USE,
	PRECOMPILED_MAYBE_IN_USE,
	PRECOMPILED_REPLACED,
	PRECOMPILED_NO_CODE,
	PRECOMPILED_UNKNOWN,
};

/* Indexed by enum precompiled_state, with NULL after the last. */
extern const char *const precompiled_states[];

struct image_method {
	int64_t id;	  /* 0 if the build has no body of it */
	const char *name; /* NULL if neither that nor the file tells it */
	bool is_replaced; /* the JIT has been seen to compile it */
	enum verdict_origin origin;
};

struct image_methods {
	struct LIST_OF(struct image_method) listed;
	int64_t count; /* listed or not; NO_VALUE if the image does not tell */
};

struct explained_precompiled {
	enum verdict_origin origin;
	enum precompiled_state state;
	const char *detail;
	struct image_methods callees;
	int64_t foreign_callees;
	struct image_methods roots;
};

/*
 * NULL if the build runs no precompiled code of the method's assembly. An image that is not stored
 * is read only for a method without verdicts.
 */
const struct explained_precompiled *explain_precompiled(struct rereader *rereader,
							const struct subject *subject);
