/* The parts of making a plan. */
#pragma once

#include "collector/placing/plan.h"

#define IMPORT_STACK_MAX 64

/* Which successors of a block the JIT imports: one by its index, or one of these. */
#define TAKES_ALL UINT32_MAX
#define TAKES_SOME (UINT32_MAX - 1)
#define NOT_REACHED (UINT32_MAX - 2)

struct importer {
	struct domain *domain;
	struct arena *arena; /* of the plan */
	struct module *module;
	const struct body *body;
	struct plan *plan;
	struct generic_context context;
	struct value arguments[PLAN_ARGUMENTS_MAX];
	struct value locals[TRACKED_VARIABLES]; /* the class of those that are stored once */
	struct value stack[IMPORT_STACK_MAX];
	size_t depth;
	struct term *constraint;
	uint32_t returns;
	bool is_variant;
};

/* In importer.c. Goes on from the present stack, fills in the block's sites, and returns which
 * successors are taken. */
uint32_t import_block(struct importer *importer, const struct block *block);

/* In liveness.c. Sets each site's liveness and regions from what each block takes. */
void find_liveness(struct plan *plan, const struct body *body, const uint32_t *takes,
		   bool enters_anywhere);

static inline bool edge_is_possible(const struct block *block, uint32_t takes, uint32_t edge)
{
	return edge < block->first_successor || takes == TAKES_ALL || takes == TAKES_SOME ||
	       edge - block->first_successor == takes;
}
