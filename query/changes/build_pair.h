/* Which methods and calls of one build are which in another. */
#pragma once

#include "query/changes/final_code.h"

enum side {
	BEFORE,
	AFTER,
};

static inline enum side other_side(enum side side)
{
	return side == BEFORE ? AFTER : BEFORE;
}

struct build_pair {
	struct code_reader reader;
	struct code_build builds[2];
	struct map modules[2];
	struct map catalogued[2]; /* the assemblies whose every method is known */
};

#define AUTO_BUILD_PAIR CLEANUP(build_pair_free)

/* `pair` starts zeroed. */
void build_pair_load(struct build_pair *pair, struct request *request, int64_t before,
		     int64_t after);
void build_pair_free(struct build_pair *pair);

/*
 * The other build's version of a body, or NULL. A method whose signature alone changed is matched
 * by its name, where that is unique.
 */
struct code_body *pair_counterpart(struct build_pair *pair, enum side side, struct code_body *body);

/* One id for a method in both builds. */
int64_t pair_method(struct build_pair *pair, enum side side, struct code_body *body);
int64_t pair_target(struct build_pair *pair, enum side side, const struct code_node *node);

/* Whether the other build is known to lack the method. */
bool pair_method_is_missing(struct build_pair *pair, enum side side, struct code_body *body);
/* How often the other build's version of the caller calls the same target; -1 if unknown. */
int pair_count_other_calls(struct build_pair *pair, enum side side, const struct code_node *node);
/* Whether the other build is known to lack the call. */
bool pair_call_is_missing(struct build_pair *pair, enum side side, const struct code_node *node);
