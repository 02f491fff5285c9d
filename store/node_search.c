#include "store/node_search.h"

/* Passes over other builds' trees, of which there may be many, with one look-up for each run. */
int64_t skip_to_final_tree(struct sql_connection *sql, int64_t build, struct ids *trees)
{
	while (trees->count > 0) {
		AUTO_SQL struct sql *row = sql_query(
			sql,
			"SELECT tree, count(*) FROM build_tree WHERE build = ? AND tree >= ?"
			" GROUP BY tree ORDER BY tree LIMIT 1",
			build, trees->items[0]);
		int64_t final = INT64_MAX;
		int64_t uses = 0;

		sql_read(row, &final, &uses);
		for (; trees->count > 0 && trees->items[0] < final; trees->count--)
			trees->items++;
		if (trees->count > 0 && trees->items[0] == final)
			return uses;
	}
	return 0;
}

static bool open_next_tree(struct node_search *search)
{
	struct ids *left = &search->trees_left;

	tree_close(&search->tree);
	if (search->build)
		search->uses = skip_to_final_tree(search->sql, search->build, left);
	if (left->count == 0)
		return false;
	search->tree = tree_open(search->sql, left->items[0]);
	search->ordinal = 0;
	left->items++;
	left->count--;
	return true;
}

static bool has_role(const struct node_search *search, size_t index)
{
	const struct open_tree *tree = &search->tree;

	if (search->roles & AS_CALLEE && tree_callee(tree, index) == search->body &&
	    search->roles & (tree_reason(tree, index) ? AS_REFUSED : AS_INLINED))
		return true;
	return search->roles & AS_CALLER && tree_caller(tree, index) == search->body;
}

bool node_search_next(struct node_search *search)
{
	if (!search->started)
		tree_index_find(search->sql, search->body, search->roles, &search->arena,
				&search->trees_left);
	search->started = true;
	do {
		for (size_t i = search->ordinal; i < search->tree.nodes.count; i++) {
			if (!has_role(search, i))
				continue;
			search->node = tree_node(&search->tree, i);
			search->ordinal = i + 1;
			if (!search->build || !(search->node.flags & NODE_DISCARDED))
				return true;
		}
	} while (open_next_tree(search));
	return false;
}

void node_search_end(struct node_search *search)
{
	tree_close(&search->tree);
	arena_free(&search->arena);
}
