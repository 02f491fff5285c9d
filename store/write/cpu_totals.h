/* Counts CPU samples in memory, so that the database gets one addition for each method and site. */
#pragma once

#include "store/verdict.h"
#include "store/write/transaction.h"

/* Where a sample fell, as seen from a call. */
enum sample_position {
	SAMPLE_IN_BODY, /* of the callee, like the next two */
	SAMPLE_AT_ENTRY,
	SAMPLE_AT_EXIT,
	SAMPLE_AROUND_CALL, /* in the caller */
	SAMPLE_POSITION_COUNT,
};

/*
 * Which optimised code called a sampled method, as far as the stack tells without that code's
 * decisions. Methods are row ids, or 0.
 */
struct call_key {
	int64_t callee;
	int64_t caller;	      /* the root that the callee returns to, unless it is the next */
	int64_t stack_caller; /* has a return address on the stack, which may be a stale one */
};

/* A zeroed one is empty. */
struct cpu_totals {
	int64_t samples;
	int64_t nanoseconds;
	int64_t startup_samples;
	int64_t warm_samples;
	struct map methods;
	struct map sites;
	struct map calls;
	struct map modules;
};

/* A sample in a method. `is_warming` is for code at tier 0. */
void cpu_totals_add_compiled(struct cpu_totals *totals, int64_t method, bool is_warming);
/* Charges such samples to each call that they may belong to. */
void cpu_totals_add_at_sites(struct cpu_totals *totals, enum sample_position position,
			     int64_t samples, const struct site_key *sites, size_t site_count);
/* Charges one to its caller, if it has any. */
void cpu_totals_add_at_call(struct cpu_totals *totals, enum sample_position position,
			    const struct call_key *call);
/* For samples that were counted elsewhere. It leaves the sums to the caller. */
void cpu_totals_add_method(struct cpu_totals *totals, int64_t method, int64_t samples);
/* A sample in code that we did not see compiled. `module` is its file's name, or NULL. */
void cpu_totals_add_other(struct cpu_totals *totals, const char *module);
/* Adds them to the build's, in the open transaction. */
void cpu_totals_write(const struct cpu_totals *totals, struct store *store, int64_t build);
/* Leaves it empty. */
void cpu_totals_free(struct cpu_totals *totals);
