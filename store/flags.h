/* The codes and bit sets in schema.sql. They are stored, so their values never change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stands for null in a number for which 0 is a value. */
#define NO_VALUE (-1)

/* The row of "noinline per IL/cached result" in the table of reasons. */
#define CACHED_REASON_ID 5

/* It starts the cause of a build's problem, if that is an assembly that `analyze` has skipped. */
#define PROBLEM_SKIPPED "skipped by analyze: "

#define BUCKET_SECONDS 10
#define CPU_BUCKET_SECONDS 3600

/* The runtime's own numbers. */
enum tier {
	TIER_UNKNOWN,
	TIER_MINOPTS,
	TIER_OPTIMIZED,
	TIER_0,
	TIER_1,
	TIER_OSR,
	TIER_0_INSTRUMENTED,
	TIER_1_INSTRUMENTED,
	TIER_PRECOMPILED, /* of no compilation: only a rundown lists such code */
};

enum process_mode {
	MODE_TIERED,
	MODE_UNTIERED,
	MODE_ANALYZE,
};

enum process_state {
	PROCESS_ATTACHED,
	PROCESS_EXITED,
	PROCESS_UNREACHABLE,
	PROCESS_EXCLUDED,
};

/* Why a recording lacks something. The table `gap` has each kind's text in gap_causes. */
enum gap_kind {
	GAP_DROPPED,  /* by the runtime */
	GAP_DATABASE, /* these two are our own losses */
	GAP_LIMIT,
	GAP_DETACHED,
	GAP_CUT, /* a file */
	GAP_KILLED,
	GAP_DAEMON_DIED,
	GAP_TRIMMED, /* by retention */
	GAP_FULL,
	STORED_GAP_KINDS,

	/* These have no row there: they follow from the rows of processes and builds. */
	GAP_LATE = STORED_GAP_KINDS,
	GAP_UNFINISHED,
	GAP_NO_JIT_EVENTS,
	GAP_NO_INLINING_EVENTS,
	GAP_NO_MODULE_EVENTS,
	GAP_FORGOTTEN, /* retention has removed a process that had a gap */
};

/* The limits on what the daemon stores. */
enum limit {
	LIMIT_DYNAMIC,
	LIMIT_PROCESS,
	LIMIT_PRUNED,
	LIMIT_FULL,
	LIMIT_KINDS,
};

/* The share of dynamic code, for each process and for each build. It ends at either number. */
#define DYNAMIC_COMPILATIONS_MAX 10000
#define DYNAMIC_DECISIONS_MAX 100000

/* Indexed by the five enums above, with NULL after the last. */
extern const char *const tier_names[];
extern const char *const listed_tier_names[]; /* with TIER_PRECOMPILED */
extern const char *const mode_names[];
extern const char *const state_names[];
extern const char *const gap_causes[];
extern const char *const limit_names[];
extern const char *const limit_texts[];

const char *tier_name(int64_t tier);
/* Whether code at this tier can be final. */
bool tier_is_optimized(enum tier tier);
/* The start, in seconds, of the BUCKET_SECONDS that hold a time. */
int64_t bucket_of(int64_t microseconds);

enum {
	PROCESS_IMPORTED = 1 << 0,
	PROCESS_UNFINISHED = 1 << 1, /* a command has begun to store it, and has not ended */
	PROCESS_TIERING_OFF = 1 << 2,
	PROCESS_READY_TO_RUN_OFF = 1 << 3,
	PROCESS_DEFAULT_TIERS = 1 << 4, /* its environment is known, and does not tune the tiers */
	PROCESS_LACKS_JIT_EVENTS = 1 << 5,
	PROCESS_LACKS_INLINING_EVENTS = 1 << 6,
	PROCESS_LACKS_MODULE_EVENTS = 1 << 7,
	PROCESS_LACKS_EVENTS = PROCESS_LACKS_JIT_EVENTS | PROCESS_LACKS_INLINING_EVENTS |
			       PROCESS_LACKS_MODULE_EVENTS,
};

enum {
	MODULE_OWN = 1 << 0,
	MODULE_DEBUG = 1 << 1,
	MODULE_READY_TO_RUN = 1 << 2,
	MODULE_SCANNED = 1 << 3, /* every method has a body row */
	/* 1.0.0 stored it, and gave no owner to what Visual Basic and F# generate. */
	MODULE_FORMER_NAMES = 1 << 8,
};

enum {
	BUILD_FILE_READY_TO_RUN = 1 << 0,
	/* The runtime of some process said so of its precompiled code. */
	BUILD_FILE_NATIVE_USED = 1 << 1,
	BUILD_FILE_NATIVE_IGNORED = 1 << 2,
};

enum {
	BODY_OWN = 1 << 0,
	BODY_CALLS_LISTED = 1 << 1,
	BODY_NO_INLINING = 1 << 2,
	BODY_AGGRESSIVE_INLINING = 1 << 3,
	BODY_NEVER_RETURNS = 1 << 4, /* has no ret: a throw helper */
	BODY_VIRTUAL = 1 << 5,
	BODY_HAS_CATCH = 1 << 6,   /* or a filter */
	BODY_HAS_FINALLY = 1 << 7, /* or a fault */
	BODY_SYNCHRONIZED = 1 << 8,
	BODY_HAS_LOCALLOC = 1 << 9,
	BODY_INTRINSIC = 1 << 10,
	BODY_AGGRESSIVE_OPTIMIZATION = 1 << 11,
	BODY_NO_OPTIMIZATION = 1 << 12,
	BODY_HAS_LOOP = 1 << 13,
	BODY_ASYNC = 1 << 14,	     /* runtime async: it has no state machine */
	BODY_ONLY_FILTERS = 1 << 20, /* each catch has a filter, and none rethrows */
	BODY_BY_GENERATOR = 1 << 21, /* by their attributes, and only in own code */
	BODY_BY_COMPILER = 1 << 22,
	BODY_PLAIN_CATCH = 1 << 23, /* the opposite of BODY_ONLY_FILTERS. Format 1 has neither */
};

enum {
	CALL_VIRTUAL = 1 << 0, /* dispatched at run time: an overridable or interface method */
	CALL_DELEGATE = 1 << 1,
	CALL_INTRINSIC = 1 << 2,
	CALL_LEADS_TO_THROW = 1 << 3, /* its block ends in a throw */
	CALL_IN_HANDLER = 1 << 4,
	CALL_NEWOBJ = 1 << 5,
	CALL_CONSTRAINED = 1 << 6,
	CALL_INTERFACE = 1 << 7,
	CALL_IN_LOOP = 1 << 8,
	/* With runtime async, the JIT makes one call of `await F().ConfigureAwait(false)`. */
	CALL_PART_OF_AWAIT = 1 << 9, /* ConfigureAwait and AsyncHelpers.Await */
	CALL_ADDED = 1 << 10,	     /* by the JIT. Such a call is not stored */
	/* In a method with loops: no loop leads to the call, or not every one does. */
	CALL_BEFORE_ALL_LOOPS = 1 << 11,
	CALL_BEFORE_SOME_LOOP = 1 << 12,
	CALL_ON_SIDE_PATH = 1 << 16, /* the method can return without passing it */
};

enum {
	NODE_INFERRED = 1 << 0, /* placed, as the best of several fits */
	NODE_DISCARDED = 1 << 1,
	NODE_GUARDED = 1 << 2,
	NODE_OWN = 1 << 3,
	NODE_FAIL_ALWAYS = 1 << 4,
	NODE_ADDED = 1 << 5, /* by the JIT or the runtime: no stored call has its offset */
	NODE_THUNK = 1 << 6, /* the JIT judged the thunk of a callee that has runtime async */
	NODE_MAYBE_UNREACHED = 1 << 7, /* OSR code may start after it. Stored with NODE_INFERRED */
	NODE_UNNAMED_GUESS =
		1 << 8, /* the refusal is of a guessed target, and names the IL's method */
};

enum {
	COMPILATION_INCOMPLETE = 1 << 0,
	COMPILATION_FINAL = 1 << 1,
};
