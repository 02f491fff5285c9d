/* Visits the nodes in which a body has a role, by tree and then in the JIT's order. */
#pragma once

#include "store/tree_index.h"

struct node_search {
	struct sql_connection *sql;
	int64_t body;	/* with AS_CALLER, 0 gives the nodes whose caller is unknown */
	unsigned roles; /* AS_* */
	int64_t build;	/* only the kept nodes of its final code; or 0 for all nodes */

	/* What node_search_next found. */
	struct open_tree tree;
	size_t ordinal;
	struct node_record node;
	int64_t uses; /* a tree counts once for each mode in which it is final code */

	bool started;
	struct arena arena;
	struct ids trees_left;
};

static inline struct node_search node_search_of(struct sql_connection *sql, int64_t body,
						unsigned roles, int64_t build)
{
	return (struct node_search){ .sql = sql, .body = body, .roles = roles, .build = build };
}

/*
 * Drops trees from the front of a rising list until the first is final code of the build. Returns
 * its uses as such, or 0 if none is left.
 */
int64_t skip_to_final_tree(struct sql_connection *sql, int64_t build, struct ids *trees);

bool node_search_next(struct node_search *search);
void node_search_end(struct node_search *search);
#define AUTO_NODE_SEARCH CLEANUP(node_search_end)
