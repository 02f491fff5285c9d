/* Every edit that inlinewatch ever advises. tests/e2e/test_remedies.py proves each on the JIT. */
#pragma once

#include <stdbool.h>

enum remedy {
	REMEDY_FORCE_INLINING,
	REMEDY_SPLIT_RARE_PATHS,
	REMEDY_MOVE_HANDLER,
	REMEDY_SPLIT_AWAIT,
	REMEDY_LOCK_IN_CALLER,
	REMEDY_ALLOW_INLINING,
	REMEDY_PASS_BUFFER,
	REMEDY_GROUP_ARGUMENTS,
	REMEDY_SPREAD_LOCALS,
	REMEDY_USE_SEALED_TYPE,
	REMEDY_MAKE_NON_VIRTUAL,
	REMEDY_CALL_BY_NAME,
	REMEDY_UNSHARE_GENERIC,
	REMEDY_FORCE_CHAIN,
	REMEDY_MAKE_CALLER_ROOT,
	REMEDY_SPLIT_ROOT,
	REMEDY_BUILD_RELEASE,
	REMEDY_DISABLE_TAIL_CALLS,
	REMEDY_UNSET_NO_INLINE,
	REMEDY_NONE,
};

enum edit_target {
	EDIT_SETTINGS, /* of the build or the process: there is no line to edit */
	EDIT_CALLEE,
	EDIT_CALL,
	EDIT_CALLER,
	EDIT_CHAIN, /* the methods between the root and the call */
};

struct remedy_entry {
	enum edit_target target;
	const char *text;
	bool forces_callee; /* or the JIT would still weigh what is left, and might refuse that */
	bool splits_callee; /* into a small method, and a call on a side path that stays refused */
};

/* Both are indexed by enum remedy. REMEDY_NONE has a NULL name and text. */
extern const char *const remedy_names[];
extern const struct remedy_entry remedy_table[];

/* The remedies that may fit a reason, the usual one first. REMEDY_NONE follows the last. */
const enum remedy *remedies_for(const char *reason);
