#include "store/write/trees.h"

#include "store/block_rows.h"
#include "store/write/internal.h"

int64_t store_tree(struct store *store, const struct tree_record *tree, bool *is_new)
{
	AUTO_TREE_ROW struct tree_row row = tree_row_of(tree);
	int64_t id = tree_row_find(&store->sql, &row);

	*is_new = id == 0;
	if (id)
		return id;
	id = tree_row_insert(&store->sql, 0, &row);
	tree_index_add(&store->sql, &store->tree_index, id, tree);
	return id;
}

bool store_drop_unused_tree(struct store *store, int64_t tree)
{
	static const char is_unused[] =
		"SELECT 1 FROM tree WHERE id = ?1"
		" AND NOT EXISTS (SELECT 1 FROM build_tree WHERE tree = ?1)"
		" AND NOT EXISTS (SELECT 1 FROM tree t" JOIN_COMPILATIONS_OF(
			"t.id") " WHERE t.id = ?1)";

	store_write_queues(store);
	if (!store_select(store, is_unused, tree))
		return false;

	AUTO_ARENA struct arena arena = { 0 };
	const struct tree_record record = tree_load(&store->sql, tree, &arena);

	tree_index_remove(&store->sql, tree, &record);
	store_run(store, "DELETE FROM tree WHERE id = ?", tree);
	return true;
}
