/* The reasons that the runtime gives for refusing to inline, and what each means. */
#pragma once

#include <stddef.h>

#define REASON_CACHED_TEXT "noinline per IL/cached result"
#define REASON_SIZE_TEXT "too many il bytes"
#define REASON_UNPROFITABLE_TEXT "unprofitable inline"
#define REASON_BUDGET_TEXT "inline exceeds budget"
#define REASON_LOCALS_TEXT "too many locals"
#define REASON_POINTER_TEXT "target not direct managed"
#define REASON_AWAIT_TEXT "has await"
#define REASON_HANDLER_TEXT "has exception handling"
/* The real reason behind a cached one, for a real [MethodImpl(MethodImplOptions.NoInlining)]. */
#define REASON_NO_INLINING_TEXT "Inlinee is marked as no inline"

/* Where the obstacle lies. */
enum reason_scope {
	REASON_IN_CALLEE,
	REASON_IN_CALLER,
	REASON_AT_CALL_SITE,
	REASON_IN_RUNTIME, /* a setting, a profiler or a debugger */
};

enum {
	REASON_ACTIONABLE = 1 << 0,  /* a change to the user's code or build can lift it */
	REASON_PROFILE = 1 << 1,     /* can come and go with profile data or compile order alone */
	REASON_HARMLESS = 1 << 2,    /* intended or costless: not worth a finding */
	REASON_SIZE = 1 << 3,	     /* the callee is too large or too branchy */
	REASON_BUDGET = 1 << 4,	     /* the root ran out of budget, locals or depth */
	REASON_HANDLER = 1 << 5,     /* the callee has exception handling */
	REASON_INDIRECT = 1 << 6,    /* the target is not known when compiling */
	REASON_CACHED = 1 << 7,	     /* stands for an earlier reason */
	REASON_AWAIT = 1 << 8,	     /* the callee can suspend */
	REASON_EXACT_TYPES = 1 << 9, /* the callee needs type arguments that shared code lacks */
	REASON_SETTING = 1 << 10,    /* follows from how the code was built */
};

struct reason_entry {
	const char *text; /* as the runtime sends it */
	enum reason_scope scope;
	unsigned flags;
	const char *meaning;
};

extern const struct reason_entry reason_catalogue[];
extern const size_t reason_catalogue_size;
/* Indexed by enum reason_scope, with NULL after the last. */
extern const char *const reason_scope_names[];

/* NULL for NULL, or for a text that the catalogue lacks. */
const struct reason_entry *reason_lookup(const char *text);
