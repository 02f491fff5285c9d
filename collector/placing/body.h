/* A method's IL as basic blocks and calls, whatever it is instantiated with or called from. */
#pragma once

#include "collector/placing/methods.h"

/* Larger methods have their facts but no calls. */
#define BODY_IL_MAX (1u << 20)
/* The JIT does not optimise methods of more than 60,000 bytes. */
#define OPTIMIZED_IL_MAX 65536
#define TRACKED_VARIABLES 64

struct block {
	uint32_t start; /* IL offsets */
	uint32_t end;
	uint32_t first_call;
	uint32_t call_end;
	/* In body.edges: the handlers of the try blocks that start here, then its successors in the
	 * JIT's order: a branch's fall-through before its target, a switch's default last. */
	uint32_t first_edge;
	uint32_t first_successor;
	uint32_t edge_end;
	uint32_t call_flags; /* the CALL_* that follow from where it lies */
};

struct body {
	struct method_facts facts;
	struct il_body il;
	uint32_t size_in_file; /* of the IL; see substitutes.h */

	/* Set by body_with_calls. */
	bool listed;
	uint32_t block_count;
	uint32_t call_count;
	uint32_t added_count; /* of the calls. Those on entry and exit belong to no block */
	uint32_t local_count;
	struct block *blocks;
	uint32_t *edges;
	struct code_call *calls;
	struct term **locals;
	/* Bit sets of the first TRACKED_VARIABLES: stored to or addressed; and so repeatedly. */
	uint64_t changed_arguments;
	uint64_t changed_locals;
};

struct body *body_of(struct domain *domain, struct method *method) NEVER_NULL;
/* Resolves the calls too, which may read further assemblies. */
struct body *body_with_calls(struct domain *domain, struct method *method) NEVER_NULL;

/* The number of the argument or local that ldarg, stloc and the like name. */
uint32_t instruction_variable(const struct il_instruction *instruction);

/* In blocks.c. Sets the blocks and edges of a body whose IL is well formed. */
void body_find_blocks(struct domain *domain, struct body *body);
