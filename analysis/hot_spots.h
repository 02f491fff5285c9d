/* Where the CPU samples fell, and which refused calls lead there. */
#pragma once

#include "analysis/cpu_share.h"
#include "store/read/filter.h"

struct hot_call {
	struct stored_call call;
	int64_t reason; /* 0 for the fallback of a guarded call */
	const char *real_reason;
	enum placement_kind placement;
	enum verdict_origin origin;
	struct cpu_share cpu;
};

struct hot_calls LIST_OF(struct hot_call);

struct hot_method {
	int64_t method;
	const struct profile *profile;
	int64_t service;
	int64_t build;
	struct cpu_share cpu;
	/* The hottest ten of each, once find_hot_calls has run. */
	struct hot_calls called_from;
	struct hot_calls refused_calls;
	const char *tier_at_attach; /* likewise; or NULL */
};

/* Code that was not seen to be compiled. */
struct hot_other {
	int64_t service;
	int64_t build;
	const char *kind;
	const char *module;
	struct cpu_share cpu;
	const char *detail; /* why so much is unknown, or NULL */
};

struct hot_spots {
	int64_t samples;
	struct LIST_OF(struct hot_method) methods;
	struct LIST_OF(struct hot_other) others; /* the largest twenty */
};

/* In the filter's build, or else in the latest build of each service. */
struct hot_spots find_hot_spots(struct reader *reader, const struct filter *filter,
				bool coldest_first);
void find_hot_calls(struct reader *reader, struct hot_method *method);
