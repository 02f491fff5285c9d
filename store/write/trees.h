/* Each distinct outcome of compiling a root is stored once. */
#pragma once

#include "store/write/transaction.h"

/* These two are hashed as they lie in memory, so they have no padding. Row ids are 0 for none. */
struct node_record {
	int64_t caller;
	int64_t callee;
	int64_t instantiation;
	int64_t reason;
	int32_t parent;	   /* or NO_VALUE */
	int32_t depth;	   /* 0 if unknown */
	int32_t il_offset; /* or NO_VALUE */
	uint32_t flags;
};

struct tail_call_record {
	int64_t caller;
	int64_t callee;
	int64_t reason;
	int32_t kind; /* NO_VALUE if refused */
	int32_t prefixed;
};

struct tree_record {
	int64_t root;
	int64_t instantiation;
	const struct node_record *nodes;
	size_t node_count;
	const struct tail_call_record *tail_calls;
	size_t tail_call_count;
};

/* Finds the tree or adds it. The calls that its nodes name must be stored. */
int64_t store_tree(struct store *store, const struct tree_record *tree);
