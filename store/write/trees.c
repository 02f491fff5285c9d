#include "store/write/trees.h"

#include "common/hash.h"
#include "store/write/bulk.h"

static int64_t tree_hash(const struct tree_record *tree)
{
	const int64_t head[] = { tree->instantiation, (int64_t)tree->node_count };
	struct hasher hasher = hash_begin();
	int64_t hash = 0;

	/* Most trees are tier 0 code, and 0 takes no room. */
	if (!tree->instantiation && !tree->node_count && !tree->tail_call_count)
		return 0;
	hash_add(&hasher, head, sizeof(head));
	hash_add(&hasher, tree->nodes, tree->node_count * sizeof(*tree->nodes));
	hash_add(&hasher, tree->tail_calls, tree->tail_call_count * sizeof(*tree->tail_calls));
	hash_finish(&hasher, &hash, sizeof(hash));
	return hash;
}

static void queue_node(struct store *store, int64_t tree, int64_t ordinal,
		       const struct node_record *node)
{
	const struct bulk_row row = { {
		tree,
		ordinal,
		node->parent == NO_VALUE ? BULK_NULL : node->parent,
		bulk_id(node->depth),
		bulk_id(node->caller),
		node->il_offset == NO_VALUE ? BULK_NULL : node->il_offset,
		node->callee,
		bulk_id(node->instantiation),
		bulk_id(node->reason),
		node->flags,
	} };

	store_queue_node(store, &row);
}

static int64_t add_tree_row(struct store *store, const struct tree_record *tree, int64_t hash)
{
	int64_t refused = 0;
	int64_t own = 0;

	for (size_t i = 0; i < tree->node_count; i++) {
		refused += tree->nodes[i].reason != 0;
		own += (tree->nodes[i].flags & NODE_OWN) != 0;
	}
	return store_insert(store,
			    "INSERT INTO tree (root, instantiation, hash, inlined, refused, own)"
			    " VALUES (?, ?, ?, ?, ?, ?)",
			    tree->root, sql_id(tree->instantiation), hash,
			    (int64_t)tree->node_count - refused, refused, own);
}

int64_t store_tree(struct store *store, const struct tree_record *tree)
{
	int64_t hash = tree_hash(tree);
	int64_t id = store_select(store, "SELECT id FROM tree WHERE root = ? AND hash = ?",
				  tree->root, hash);

	if (id)
		return id;
	id = add_tree_row(store, tree, hash);
	for (size_t i = 0; i < tree->node_count; i++)
		queue_node(store, id, (int64_t)i + 1, &tree->nodes[i]);
	for (size_t i = 0; i < tree->tail_call_count; i++) {
		const struct tail_call_record *call = &tree->tail_calls[i];

		store_insert(store, "INSERT INTO tail_call VALUES (?, ?, ?, ?, ?, ?, ?)", id,
			     (int64_t)i + 1, sql_id(call->caller), sql_id(call->callee),
			     call->prefixed, sql_int_if(call->kind != NO_VALUE, call->kind),
			     sql_id(call->reason));
	}
	return id;
}
