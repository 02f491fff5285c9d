/* Why a call is inlined in one build and refused in another, as far as the evidence shows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order in which they are listed. */
enum change_kind {
	CHANGE_REGRESSION,
	CHANGE_NEW_REFUSAL,
	CHANGE_IMPROVEMENT,
	CHANGE_DRIFT,
	CHANGE_KIND_COUNT,
};

/* Part of a change's id, so new ones go last. */
enum change_cause {
	CAUSE_NO_INLINING,
	CAUSE_CATCH,
	CAUSE_SYNCHRONIZED,
	CAUSE_FINALLY,
	CAUSE_LOCALLOC,
	CAUSE_AGGRESSIVE_INLINING,
	CAUSE_VIRTUAL,
	CAUSE_SIZE,
	CAUSE_ROOT,
	CAUSE_CALLER,
	CAUSE_FIXED_REASON,
	CAUSE_NEW_CALL,
	CAUSE_PROFILE,
	CAUSE_GUARDED_TARGET,
	CAUSE_DISAGREEMENT,
	CAUSE_NEW_CALLEE, /* what a fleet, which has no IL, takes for a new call */
	CAUSE_RUNTIME_ASYNC,
	CAUSE_RUNTIME,
	CAUSE_CALLEE,
};

/* The callee and the call, as they stand in one build. */
struct flip_side {
	int64_t callee_il_size; /* 0 or less if unknown */
	unsigned callee_flags;	/* BODY_* */
	unsigned call_flags;	/* CALL_* */
};

/* Either build may be the older one. */
struct flip {
	struct flip_side inlined;
	struct flip_side refused;
	const char *reason;  /* resolved; NULL if the JIT guessed another target instead */
	const char *runtime; /* of the build that refuses */
	bool profiled;	     /* compiled with tiering, and so perhaps with profile data */
	bool guarded;	     /* the inline was behind a guard */
	bool unanimous;	     /* each build gave one verdict only */
	bool root_changed;
	bool caller_changed;
	bool code_identical;   /* the same runtime, and the same assemblies for all three methods */
	bool same_guess;       /* the build that refuses names the method that the other guessed */
	bool sizes_may_be_old; /* a baseline's, which outlast edits that leave the verdict */
	const char *other_runtime; /* of the build that inlines; NULL if it is the same */
	struct {
		bool callee;
		bool caller;
		bool root; /* and no own code inlined into it grew */
	} in_framework;
};

struct blame {
	enum change_cause cause;
	bool explained; /* a regression or an improvement; otherwise drift */
	bool certain;	/* the callee alone explains it, under any root and any profile */
};

struct blame flip_blame(const struct flip *flip);

/* Whether a new call that meets this resolved reason is worth a row. */
bool flip_is_new_refusal(const char *reason, const struct flip_side *refused);

/* NULL-terminated, by enum change_kind. */
extern const char *const change_kind_names[];
const char *change_cause_text(enum change_kind kind, enum change_cause cause);
