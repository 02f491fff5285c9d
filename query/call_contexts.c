#include "query/call_contexts.h"

#include "common/text.h"

struct loader {
	struct call_contexts *all;
	struct build_pair *pair;
	enum side side;
	bool own;
	struct call_context **contexts; /* of the present tree's nodes */
	size_t capacity;
	struct map generic_roots; /* by method and mode */
};

/* The old build's instantiations of one root. */
struct generic_root {
	struct call_context *first;
	struct call_context *unknown; /* one with an unknown type argument */
	bool several;
};

const struct outcome *outcome_find(const struct outcome *outcomes, int64_t method)
{
	while (outcomes && outcomes->method != method)
		outcomes = outcomes->next;
	return outcomes;
}

bool outcomes_inline(const struct outcome *outcomes)
{
	while (outcomes && !outcomes->inlined)
		outcomes = outcomes->next;
	return outcomes != NULL;
}

static void count_outcome(struct loader *loader, struct outcome **outcomes,
			  const struct code_tree *tree, const struct code_node *node)
{
	int64_t method = pair_method(loader->pair, loader->side, node->callee);
	struct outcome *outcome;

	while (*outcomes && (*outcomes)->method != method)
		outcomes = &(*outcomes)->next;
	if (!*outcomes)
		*outcomes = arena_alloc(&loader->all->arena, sizeof(**outcomes));
	outcome = *outcomes;
	if (!outcome->root || (!node->reason && !outcome->inlined) ||
	    text_equal(outcome->node.reason, REASON_CACHED_TEXT)) {
		outcome->method = method;
		outcome->node = *node;
		outcome->root = tree->root;
	}
	if (node->reason)
		outcome->refused += tree->processes;
	else
		outcome->inlined += tree->processes;
}

static struct call_context *context_at(struct call_contexts *all, const struct context_key *key)
{
	return map_ensure(&all->contexts, key, sizeof(*key), sizeof(struct call_context), NULL);
}

static int64_t mode_key(const struct code_tree *tree)
{
	return (int64_t)tree->mode * 2 + tree->osr;
}

static void count_node(struct loader *loader, struct call_context *context,
		       const struct context_key *key, const struct code_tree *tree,
		       const struct code_node *node)
{
	if (!context->site) {
		const int64_t site_key[] = { mode_key(tree), key->caller, key->target, key->nth };

		context->site = map_ensure(&loader->all->sites, site_key, sizeof(site_key),
					   sizeof(*context->site), NULL);
		context->site->mode = tree->mode;
	}
	count_outcome(loader, &context->outcomes[loader->side], tree, node);
	count_outcome(loader, &context->site->outcomes[loader->side], tree, node);
	if (context->outcomes[BEFORE] && context->outcomes[AFTER])
		context->site->shares_context = true;
}

static bool is_larger_inlinee(struct loader *loader, const struct code_node *node)
{
	const struct code_body *other;

	if (node->reason || !(node->callee->flags & BODY_OWN))
		return false;
	other = pair_counterpart(loader->pair, loader->side, node->callee);
	return other && other->il_size < node->callee->il_size;
}

/* A type argument that is inferred from a root's inlines may be unknown in only one build. */
static struct call_context *root_context(struct loader *loader, const struct code_tree *tree)
{
	const struct context_key root_key = {
		.caller = pair_method(loader->pair, loader->side, tree->root),
		.target = tree->instantiation,
		.nth = mode_key(tree),
	};
	const int64_t method_key[] = { root_key.caller, root_key.nth };
	struct call_context *root;
	struct generic_root *old;

	if (!tree->instantiation)
		return context_at(loader->all, &root_key);
	old = map_ensure(&loader->generic_roots, method_key, sizeof(method_key), sizeof(*old),
			 NULL);
	if (loader->side == AFTER &&
	    !map_find(&loader->all->contexts, &root_key, sizeof(root_key))) {
		if (old->unknown)
			return old->unknown;
		if (tree->has_unknown_argument && old->first && !old->several)
			return old->first;
	}
	root = context_at(loader->all, &root_key);
	if (loader->side == BEFORE) {
		old->first = old->first ?: root;
		old->several |= old->first != root;
		if (tree->has_unknown_argument)
			old->unknown = root;
	}
	return root;
}

static void add_tree(const struct code_tree *tree, void *data)
{
	struct loader *loader = data;
	struct call_context *root = root_context(loader, tree);

	ARRAY_RESERVE(loader->contexts, loader->capacity, tree->count);
	for (size_t i = 0; i < tree->count; i++) {
		const struct code_node *node = &tree->nodes[i];
		bool in_scope = !loader->own || (node->flags & NODE_OWN);
		struct context_key key;

		if (!in_scope && node->reason)
			continue;
		key = (struct context_key){
			.parent = node->parent ? loader->contexts[node->parent - 1] : root,
			.caller = pair_method(loader->pair, loader->side, node->caller),
			.target = pair_target(loader->pair, loader->side, node),
			.nth = node->call->nth,
		};
		loader->contexts[i] = context_at(loader->all, &key);
		loader->contexts[i]->root = root;
		if (in_scope)
			count_node(loader, loader->contexts[i], &key, tree, node);
		if (is_larger_inlinee(loader, node))
			root->inlinee_grew[loader->side] = true;
	}
}

void call_contexts_load(struct call_contexts *all, struct build_pair *pair, bool own)
{
	struct loader loader = { .all = all, .pair = pair, .own = own };

	for (loader.side = BEFORE; loader.side <= AFTER; loader.side++)
		code_visit_trees(&pair->reader, pair->builds[loader.side].id, own, add_tree,
				 &loader);
	free((void *)loader.contexts);
	map_free(&loader.generic_roots);
}

void call_contexts_free(struct call_contexts *all)
{
	map_free(&all->contexts);
	map_free(&all->sites);
	arena_free(&all->arena);
}

const struct call_context *call_context_sibling(const struct call_contexts *all,
						const struct call_context *context, int nth)
{
	struct context_key key;

	memcpy(&key, map_key(context).data, sizeof(key));
	key.nth = nth;
	return map_find(&all->contexts, &key, sizeof(key));
}
