/*
 * What the decisions on one call add up to. The writer and all readers go by these rules. The view
 * `callsites` has to repeat them in plain SQL.
 */
#pragma once

#include "store/flags.h"

/* A call site, the same in every build: the nth call, from 1, of one method to another. */
struct site_key {
	int64_t caller;
	int64_t target;
	int64_t nth;
};

enum verdict {
	VERDICT_NONE = NO_VALUE,
	VERDICT_INLINED,
	VERDICT_REFUSED,
	VERDICT_MIXED,
	VERDICT_GUARDED,
};

/* Indexed by enum verdict, with NULL after the last. */
extern const char *const verdict_names[];

/* How sure we are that what is said of a call is about that call. */
enum placement_kind {
	PLACEMENT_NONE = NO_VALUE, /* nothing was decided */
	PLACEMENT_EXACT,
	PLACEMENT_INFERRED,
	PLACEMENT_UNPLACED,
};

/* Indexed by enum placement_kind, with NULL after the last. */
extern const char *const placement_names[];

/* Where a verdict comes from. All of a build's decisions have one origin. */
enum verdict_origin {
	ORIGIN_NONE = NO_VALUE, /* there is no verdict */
	ORIGIN_OBSERVED,	/* the JIT reported it in a program that ran */
	ORIGIN_PRECOMPILED,	/* a ReadyToRun image lists it. No build has this origin */
	ORIGIN_PREDICTED,	/* the JIT reported it when `analyze` forced a compilation */
};

/* Indexed by enum verdict_origin, with NULL after the last. */
extern const char *const origin_names[];

/* Starts zeroed. */
struct site_tally {
	int64_t inlined; /* guarded ones included */
	int64_t guarded;
	int64_t refused;
	int64_t reason; /* the most telling; 0 without refusals */
	/* How many of the three counts above may belong to another call. */
	int64_t inferred_inlined;
	int64_t inferred_guarded;
	int64_t inferred_refused;
};

/* Counts one decision, whose reason is 0 if it inlined. `flags` are NODE_*. */
void site_tally_add(struct site_tally *tally, int64_t reason, unsigned flags);
/* Adds the other's counts, or with a `sign` of -1 takes them away. */
void site_tally_merge(struct site_tally *tally, const struct site_tally *other, int sign);
enum verdict site_verdict(const struct site_tally *tally);
/* Of one decision, whose `il_offset` is NO_VALUE if it fits no call. */
enum placement_kind decision_placement(int64_t il_offset, unsigned flags);
/*
 * Exact if the exact decisions alone give the same verdict. No finding and no gate may rest on a
 * verdict that is inferred.
 */
enum placement_kind site_placement(const struct site_tally *tally);
/* The earlier reason, unless it is 0 or only says that the verdict was cached. */
int64_t most_telling_reason(int64_t earlier, int64_t later);
enum verdict_origin origin_of_mode(enum process_mode mode);
