/* Which methods and calls of one build are which in another. */
#pragma once

#include "analysis/changes/baseline_code.h"
#include "analysis/changes/change.h"
#include "store/read/trees.h"

/* What is remembered about bodies or calls, by index. Far faster than a map. Free its items. */
#define SIDE_TABLE_OF(type)                                                                        \
	{                                                                                          \
		__typeof__(type) *items;                                                           \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

/* Points to an item, which is zeroed at first. */
#define SIDE_TABLE_AT(table, index)                                                                \
	({                                                                                         \
		while ((table).count <= (index))                                                   \
			ARRAY_APPEND((table).items, (table).count, (table).capacity,               \
				     (__typeof__(*(table).items)){ 0 });                           \
		&(table).items[(index)];                                                           \
	})

struct paired_body {
	bool is_known;
	const struct stored_body *counterpart;
};

struct build_pair {
	struct reader *reader;
	int64_t builds[2];
	struct baseline_code *baseline; /* if it stands for the old build, which is then 0 */
	struct map modules[2];
	struct map scanned[2]; /* the names of the assemblies whose every method is known */
	struct map renamed;    /* see former_names.h */
	struct SIDE_TABLE_OF(struct paired_body) bodies;
	struct SIDE_TABLE_OF(struct paired_body) callers;
	struct SIDE_TABLE_OF(int64_t) targets; /* what pair_target gave for a call */
};

struct build_pair build_pair_load(struct reader *reader, const int64_t builds[2]);
void build_pair_free(struct build_pair *pair);

/*
 * The other build's version of a body, or NULL. A method whose signature alone changed is matched
 * by its name, where that is unique.
 */
const struct stored_body *pair_counterpart(struct build_pair *pair, enum side side,
					   const struct stored_body *body);

/* The same for a root or a caller, whose calls may have moved from a state machine or to one. */
const struct stored_body *pair_caller_counterpart(struct build_pair *pair, enum side side,
						  const struct stored_body *body);

/* One id for a method in both builds. */
int64_t pair_method(struct build_pair *pair, enum side side, const struct stored_body *body);
/* The same by pair_caller_counterpart. */
int64_t pair_caller(struct build_pair *pair, enum side side, const struct stored_body *body);
int64_t pair_target(struct build_pair *pair, enum side side, const struct tree_node *node);

/* Whether the other build is known to lack the method. */
bool pair_method_is_missing(struct build_pair *pair, enum side side,
			    const struct stored_body *body);
/* How often the caller calls the same target. */
int pair_count_calls(struct build_pair *pair, enum side side, const struct tree_node *node);
/* How often the other build's version of the caller calls the same target; -1 if unknown. */
int pair_count_other_calls(struct build_pair *pair, enum side side, const struct tree_node *node);
/* Whether the other build is known to lack the call. */
bool pair_call_is_missing(struct build_pair *pair, enum side side, const struct tree_node *node);
