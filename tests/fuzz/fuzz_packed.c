/*
 * One input is a tree's row, as a damaged database could hold it: a byte for the number of nodes, a
 * byte for the size of the layout, the layout, and the nodes. Those serve as tail calls,
 * sites, compilations and a site's history too.
 */
#include "store/compilation_blocks.h"
#include "store/site_history.h"
#include "store/site_rows.h"
#include "store/tree_rows.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void pack_again(const struct tree_record *tree)
{
	AUTO_TREE_ROW struct tree_row row = tree_row_of(tree);
	struct open_tree again = { .root = tree->root };
	bool is_sound = packed_open(&again.nodes, buffer_span(&row.nodes.layout),
				    buffer_span(&row.nodes.bits), tree->node_count);

	assert(is_sound);
	for (size_t i = 0; i < tree->node_count; i++) {
		const struct node_record node = tree_node(&again, i);

		assert(node.callee == tree->nodes[i].callee &&
		       node.parent == tree->nodes[i].parent);
	}
}

static void pack_history_again(struct arena *arena, struct span input)
{
	struct state_changes changes = state_changes_unpack(arena, input);
	AUTO_BUFFER struct buffer packed = { 0 };

	LIST_FOREACH (change, changes)
		assert(state_in_build(changes, change->build).verdict <= VERDICT_GUARDED);
	state_changes_pack(changes, &packed);
	assert(state_changes_unpack(arena, buffer_span(&packed)).count == changes.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct open_tree tree = { .root = 1 };
	struct span input = span_of(data, size);
	uint8_t count, layout_size;
	struct span layout;

	if (!span_u8(&input, &count) || !span_u8(&input, &layout_size) ||
	    !span_take(&input, layout_size, &layout))
		return 0;
	packed_open(&tree.nodes, layout, input, count);
	tree.tail_calls = input;

	const struct tree_record record = tree_unpack(&tree, &arena);
	const struct caller_sites sites = { .sites = tree.nodes };
	const struct open_block block = { .rows = tree.nodes };

	pack_again(&record);
	pack_history_again(&arena, input);
	for (size_t i = 0; i < tree.nodes.count; i++) {
		caller_site(&sites, i);
		open_block_row(&block, i);
	}
	return 0;
}
