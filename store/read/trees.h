/* Whole inline trees, for analyses that follow chains of inlined calls. */
#pragma once

#include "store/read/code.h"

/* A decision that was placed at its call, and is in the code. */
struct tree_node {
	/* 0 for a call in the root, else the parent's index + 1, which is below the node's own. */
	size_t parent;
	const struct stored_body *caller;
	const struct stored_call *call;
	const struct stored_body *callee;
	int64_t reason; /* 0 if inlined */
	unsigned flags; /* NODE_* */
	int inlines_below;
	int64_t il_with_inlines; /* of an inlined callee, and all that it brought along */
};

struct stored_tree {
	int64_t id;
	const struct stored_body *root;
	int64_t instantiation;
	struct LIST_OF(struct tree_node) nodes; /* the inlines, then the refusals */

	/* Only visit_final_trees sets these. */
	enum process_mode mode;
	bool osr;
	int64_t processes;
};

/* 0 unless the root is generic. */
int64_t tree_instantiation(struct reader *reader, int64_t tree);
/* The nodes go into `arena`. */
struct stored_tree read_tree(struct reader *reader, int64_t id, struct arena *arena);

/*
 * Visits the build's final trees that have decisions; with `own`, decisions on own code. A tree
 * comes once for each mode in which it is final. It lasts until `visit` returns, as does whatever
 * that puts into `scratch`.
 */
void visit_final_trees(struct reader *reader, int64_t build, bool own,
		       void (*visit)(const struct stored_tree *tree, struct arena *scratch,
				     void *context),
		       void *context);
