#include "store/read/trees.h"

#include "store/ids.h"
#include "store/read/internal.h"
#include "store/tree_rows.h"

#include <sys/param.h>

struct tree_builder {
	struct reader *reader;
	struct arena *arena;
	struct stored_tree *tree;
	struct ids ordinals; /* of the inlines among its nodes, ascending */
};

/* As tree_node.parent counts; 0 if that inline was left out. */
static size_t find_inline(struct ids ordinals, int64_t ordinal)
{
	if (ordinals.count == 0)
		return 0;

	const int64_t *found =
		bsearch(&ordinal, ordinals.items, ordinals.count, sizeof(ordinal), compare_ids);
	return found ? (size_t)(found - ordinals.items) + 1 : 0;
}

static void add_node(struct tree_builder *builder, const struct node_record *row, size_t ordinal)
{
	struct stored_tree *tree = builder->tree;
	struct tree_node node = { .caller = tree->root,
				  .reason = row->reason,
				  .flags = row->flags };

	if (row->parent == NO_VALUE || row->il_offset == NO_VALUE || row->flags & NODE_DISCARDED)
		return;
	if (row->parent) {
		node.parent = find_inline(builder->ordinals, row->parent);
		if (!node.parent)
			return;
		node.caller = tree->nodes.items[node.parent - 1].callee;
	}
	node.call = call_at(builder->reader, node.caller, row->il_offset);
	if (!node.call)
		return;
	node.callee = stored_body(builder->reader, row->callee);
	LIST_ADD(builder->arena, tree->nodes, node);
	if (!node.reason)
		LIST_ADD(builder->arena, builder->ordinals, (int64_t)ordinal);
}

static void sum_subtrees(struct tree_node *inlines, size_t count)
{
	for (size_t i = count; i-- > 0;) {
		struct tree_node *node = &inlines[i];

		node->il_with_inlines += MAX(node->callee->il_size, 0);
		if (node->parent) {
			inlines[node->parent - 1].il_with_inlines += node->il_with_inlines;
			inlines[node->parent - 1].inlines_below += node->inlines_below + 1;
		}
	}
}

static void add_nodes(struct tree_builder *builder, const struct open_tree *stored, bool refusals)
{
	for (size_t i = 0; i < stored->nodes.count; i++) {
		if ((tree_reason(stored, i) != 0) == refusals) {
			const struct node_record row = tree_node(stored, i);

			add_node(builder, &row, i + 1);
		}
	}
}

/* Fills in all that follows from the tree's id. */
static void read_nodes(struct reader *reader, struct stored_tree *tree, struct arena *arena)
{
	AUTO_TREE struct open_tree stored = tree_open(&reader->sql, tree->id);
	struct tree_builder builder = { .reader = reader, .arena = arena, .tree = tree };

	tree->root = stored_body(reader, stored.root);
	tree->instantiation = stored.instantiation;
	tree->nodes.count = 0;
	add_nodes(&builder, &stored, false);
	sum_subtrees(tree->nodes.items, tree->nodes.count);
	/* These come last, because a refusal may be reported before its parent's success. */
	add_nodes(&builder, &stored, true);
}

int64_t tree_instantiation(struct reader *reader, int64_t tree)
{
	return reader_select(reader, "SELECT instantiation FROM tree WHERE id = ?1", tree);
}

struct stored_tree read_tree(struct reader *reader, int64_t id, struct arena *arena)
{
	struct stored_tree tree = { .id = id };

	read_nodes(reader, &tree, arena);
	return tree;
}

void visit_final_trees(struct reader *reader, int64_t build, bool own,
		       void (*visit)(const struct stored_tree *tree, struct arena *scratch,
				     void *context),
		       void *context)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT t.id, f.mode, f.osr, f.processes"
		" FROM build_tree f CROSS JOIN tree t ON t.id = f.tree"
		" WHERE f.build = ?1 AND f.processes > 0 AND t.inlined + t.refused > 0 AND t.own >= ?2",
		build, own);
	AUTO_ARENA struct arena scratch = { 0 };
	struct stored_tree tree = { 0 };

	while (sql_read(rows, &tree.id, &tree.mode, &tree.osr, &tree.processes)) {
		read_nodes(reader, &tree, &scratch);
		visit(&tree, &scratch, context);
		arena_reset(&scratch);
	}
}
