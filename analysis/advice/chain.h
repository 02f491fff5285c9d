/* The inlines between a root and one of its calls, and what they cost of the root's budget. */
#pragma once

#include "dotnet/jit/limits.h"
#include "store/read/trees.h"

struct bodies LIST_OF(const struct stored_body *);

/* NULL for a call in the root. */
const struct tree_node *parent_node(const struct stored_tree *tree, const struct tree_node *node);
/* The call in the root that leads to this one, which may be the same. */
const struct tree_node *top_node(const struct stored_tree *tree, const struct tree_node *node);
/* Such an inline spends none of the budget. */
bool is_forced_from_root(const struct stored_tree *tree, const struct tree_node *node);

/* The methods that lack AggressiveInlining, from below the root down to the node's callee. */
struct bodies unforced_links(const struct stored_tree *tree, const struct tree_node *node,
			     struct arena *arena);
/* Whether the budget would let the node's callee in if those methods were all forced. */
bool forced_chain_would_fit(struct reader *reader, const struct stored_tree *tree,
			    const struct tree_node *node, const struct jit_limits *limits);
