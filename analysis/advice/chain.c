#include "analysis/advice/chain.h"

#include "common/text.h"
#include "dotnet/jit/reasons.h"
#include "store/flags.h"

const struct tree_node *parent_node(const struct stored_tree *tree, const struct tree_node *node)
{
	return node->parent ? &tree->nodes.items[node->parent - 1] : NULL;
}

const struct tree_node *top_node(const struct stored_tree *tree, const struct tree_node *node)
{
	while (node->parent)
		node = parent_node(tree, node);
	return node;
}

static bool is_forced(const struct stored_body *body)
{
	return body->flags & BODY_AGGRESSIVE_INLINING;
}

static bool is_among(struct bodies bodies, const struct stored_body *body)
{
	LIST_FOREACH (other, bodies) {
		if (*other == body)
			return true;
	}
	return false;
}

static bool is_free(const struct stored_tree *tree, const struct tree_node *node,
		    struct bodies also_forced)
{
	while (node && (is_forced(node->callee) || is_among(also_forced, node->callee)))
		node = parent_node(tree, node);
	return !node;
}

bool is_forced_from_root(const struct stored_tree *tree, const struct tree_node *node)
{
	return is_free(tree, node, (struct bodies){ 0 });
}

struct bodies unforced_links(const struct stored_tree *tree, const struct tree_node *node,
			     struct arena *arena)
{
	struct bodies upward = { 0 };
	struct bodies links = { 0 };

	for (; node; node = parent_node(tree, node)) {
		if (!is_forced(node->callee))
			LIST_ADD(arena, upward, node->callee);
	}
	for (size_t i = upward.count; i-- > 0;)
		LIST_ADD(arena, links, upward.items[i]);
	return links;
}

/* An upper bound. What the budget kept out counts too, because it may then get in first. */
static int64_t spent_before(struct reader *reader, const struct stored_tree *tree,
			    const struct tree_node *node, struct bodies also_forced)
{
	int last_offset = top_node(tree, node)->call->il_offset;
	int64_t spent = 0;

	LIST_FOREACH (other, tree->nodes) {
		bool is_wanted = !other->reason ||
				 text_equal(reason_text(reader, other->reason), REASON_BUDGET_TEXT);

		if (is_wanted && top_node(tree, other)->call->il_offset <= last_offset &&
		    !is_free(tree, other, also_forced))
			spent += jit_inline_cost(other->callee->il_size);
	}
	return spent;
}

/* A forced inline is refunded only afterwards, so below the root's own calls each must fit. */
bool forced_chain_would_fit(struct reader *reader, const struct stored_tree *tree,
			    const struct tree_node *node, const struct jit_limits *limits)
{
	AUTO_ARENA struct arena scratch = { 0 };
	int64_t left = jit_budget(limits, tree->root->il_size) -
		       spent_before(reader, tree, node, unforced_links(tree, node, &scratch));

	for (; node->parent; node = parent_node(tree, node)) {
		if (jit_inline_cost(node->callee->il_size) > left)
			return false;
	}
	return true;
}
