#include "analysis/changes/call_contexts.h"

/* Most methods make few calls, and a short list beats a table that misses the CPU's cache. */
#define LISTED_CHILDREN_MAX 32

struct loader {
	struct call_contexts *all;
	struct build_pair *pair;
	enum side side;
	bool own;
	struct map generic_roots;			    /* by method and mode */
	struct SIDE_TABLE_OF(struct compared_site *) sites; /* the last that a call had */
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

struct outcome *outcome_ensure(struct call_contexts *all, struct outcome **outcomes, int64_t method)
{
	while (*outcomes && (*outcomes)->method != method)
		outcomes = &(*outcomes)->next;
	if (!*outcomes) {
		*outcomes = arena_alloc(&all->arena, sizeof(**outcomes));
		(*outcomes)->method = method;
	}
	return *outcomes;
}

static void count_outcome(struct loader *loader, struct outcome **outcomes,
			  const struct stored_tree *tree, const struct tree_node *node)
{
	int64_t method = pair_method(loader->pair, loader->side, node->callee);
	int64_t inferred = (node->flags & NODE_INFERRED) ? tree->processes : 0;
	struct outcome *outcome = outcome_ensure(loader->all, outcomes, method);

	if (!outcome->root || (!node->reason && !outcome->inlined) ||
	    outcome->node.reason == CACHED_REASON_ID) {
		outcome->node = *node;
		outcome->root = tree->root;
	}
	if (node->reason) {
		outcome->refused += tree->processes;
		outcome->inferred_refused += inferred;
	} else {
		outcome->inlined += tree->processes;
		outcome->inferred_inlined += inferred;
	}
}

struct unlisted_key {
	const struct call_context *parent;
	struct site_key site;
};

/* Returns NULL if there is none. Then `listed` says how many children the parent's list has. */
static struct call_context *find_context(const struct call_contexts *all,
					 const struct call_context *parent,
					 const struct site_key *key, size_t *listed)
{
	const struct unlisted_key unlisted = { parent, *key };
	struct call_context **found;

	*listed = parent ? 0 : LISTED_CHILDREN_MAX;
	for (struct call_context *child = parent ? parent->first_child : NULL; child;
	     child = child->next_sibling, (*listed)++)
		if (memcmp(&child->key, key, sizeof(*key)) == 0)
			return child;
	if (*listed < LISTED_CHILDREN_MAX)
		return NULL;
	found = (struct call_context **)map_find(&all->unlisted, &unlisted, sizeof(unlisted));
	return found ? *found : NULL;
}

static struct call_context *context_at(struct call_contexts *all, struct call_context *parent,
				       const struct site_key *key)
{
	const struct unlisted_key unlisted = { parent, *key };
	size_t listed;
	struct call_context *context = find_context(all, parent, key, &listed);

	if (context)
		return context;
	context = arena_alloc(&all->arena, sizeof(*context));
	context->key = *key;
	context->parent = parent;
	*(all->last ? &all->last->next : &all->first) = context;
	all->last = context;
	if (parent && listed < LISTED_CHILDREN_MAX) {
		context->next_sibling = parent->first_child;
		parent->first_child = context;
	} else {
		*(void **)map_ensure(&all->unlisted, &unlisted, sizeof(unlisted), sizeof(void *),
				     NULL) = context;
	}
	return context;
}

static int64_t mode_key(const struct stored_tree *tree)
{
	return (int64_t)tree->mode * 2 + tree->osr;
}

static struct compared_site *site_at(struct loader *loader, const struct site_key *key,
				     const struct stored_tree *tree, const struct stored_call *call)
{
	const int64_t site_key[] = { mode_key(tree), key->caller, key->target, key->nth };
	struct compared_site **site = SIDE_TABLE_AT(loader->sites, call->index);

	if (!*site || (*site)->mode != tree->mode || (*site)->osr != tree->osr) {
		*site = map_ensure(&loader->all->sites, site_key, sizeof(site_key), sizeof(**site),
				   NULL);
		(*site)->mode = tree->mode;
		(*site)->osr = tree->osr;
	}
	return *site;
}

static void count_node(struct loader *loader, struct call_context *context,
		       const struct stored_tree *tree, const struct tree_node *node)
{
	if (!context->site)
		context->site = site_at(loader, &context->key, tree, node->call);
	count_outcome(loader, &context->outcomes[loader->side], tree, node);
	count_outcome(loader, &context->site->outcomes[loader->side], tree, node);
	if (context->outcomes[BEFORE] && context->outcomes[AFTER])
		context->site->shares_context = true;
}

static bool is_larger_inlinee(struct loader *loader, const struct tree_node *node)
{
	const struct stored_body *other;

	if (node->reason || !(node->callee->flags & BODY_OWN))
		return false;
	other = pair_counterpart(loader->pair, loader->side, node->callee);
	return other && other->il_size < node->callee->il_size;
}

static bool has_unknown_argument(const struct loader *loader, const struct stored_tree *tree)
{
	const char *arguments = instantiation_text(loader->pair->reader, tree->instantiation);

	return arguments && (arguments[0] == '?' || strstr(arguments, ", ?"));
}

/* A type argument that is inferred from a root's inlines may be unknown in only one build. */
static struct call_context *root_context(struct loader *loader, const struct stored_tree *tree)
{
	const struct site_key root_key = {
		.caller = pair_caller(loader->pair, loader->side, tree->root),
		.target = tree->instantiation,
		.nth = mode_key(tree),
	};
	const int64_t method_key[] = { root_key.caller, root_key.nth };
	struct call_context *root;
	struct generic_root *old;
	size_t listed;

	if (!tree->instantiation)
		return context_at(loader->all, NULL, &root_key);
	old = map_ensure(&loader->generic_roots, method_key, sizeof(method_key), sizeof(*old),
			 NULL);
	if (loader->side == AFTER && !find_context(loader->all, NULL, &root_key, &listed)) {
		if (old->unknown)
			return old->unknown;
		if (has_unknown_argument(loader, tree) && old->first && !old->several)
			return old->first;
	}
	root = context_at(loader->all, NULL, &root_key);
	if (loader->side == BEFORE) {
		old->first = old->first ?: root;
		old->several |= old->first != root;
		if (has_unknown_argument(loader, tree))
			old->unknown = root;
	}
	return root;
}

static void add_tree(const struct stored_tree *tree, struct arena *scratch, void *data)
{
	struct loader *loader = data;
	struct call_context *root = root_context(loader, tree);
	/* As tree_node.parent counts. */
	struct call_context **contexts = (struct call_context **)arena_alloc(
		scratch, (tree->nodes.count + 1) * sizeof(void *));

	contexts[0] = root;
	for (size_t i = 1; i <= tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i - 1];
		bool in_scope = !loader->own || (node->flags & NODE_OWN);
		struct site_key key;

		if (!in_scope && node->reason)
			continue;
		key = (struct site_key){
			.caller = pair_caller(loader->pair, loader->side, node->caller),
			.target = pair_target(loader->pair, loader->side, node),
			.nth = node->call->site.nth,
		};
		contexts[i] = context_at(loader->all, contexts[node->parent], &key);
		if (in_scope)
			count_node(loader, contexts[i], tree, node);
		if (is_larger_inlinee(loader, node))
			root->inlinee_grew[loader->side] = true;
	}
}

void call_contexts_load(struct call_contexts *all, struct build_pair *pair, bool own)
{
	struct loader loader = { .all = all, .pair = pair, .own = own };

	for (loader.side = BEFORE; loader.side <= AFTER; loader.side++)
		visit_final_trees(pair->reader, pair->builds[loader.side], own, add_tree, &loader);
	map_free(&loader.generic_roots);
	free((void *)loader.sites.items);
}

void call_contexts_free(struct call_contexts *all)
{
	map_free(&all->unlisted);
	map_free(&all->sites);
	arena_free(&all->arena);
}

const struct call_context *call_context_sibling(const struct call_contexts *all,
						const struct call_context *context, int nth)
{
	const struct site_key key = { context->key.caller, context->key.target, nth };
	size_t listed;

	return find_context(all, context->parent, &key, &listed);
}

struct call_context *call_context_add_sibling(struct call_contexts *all,
					      const struct call_context *context, int nth)
{
	const struct site_key key = { context->key.caller, context->key.target, nth };

	return context_at(all, context->parent, &key);
}

const struct call_context *call_context_root(const struct call_context *context)
{
	while (context->parent)
		context = context->parent;
	return context;
}
