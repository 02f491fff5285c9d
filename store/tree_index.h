/*
 * Finds the trees whose nodes name a body, or have a rare reason. The table `tree_index` has a row
 * for each key and block of 8,192 tree ids, with two bytes for each such tree, in rising order: 13
 * bits of its id, above the roles that the key has in it. The view `tree_member` lists them.
 */
#pragma once

#include "store/tree_rows.h"

/* The first five reasons make up 95% of refusals, so they are soon met by reading on. */
#define COMMON_REASONS 5

enum {
	AS_CALLER = 1 << 0,
	AS_INLINED = 1 << 1,
	AS_REFUSED = 1 << 2,
	AS_CALLEE = AS_INLINED | AS_REFUSED,
};

/* A key is a body, or 0 for the unknown caller, or this, which has the role AS_REFUSED. */
static inline int64_t rare_reason_key(int64_t reason)
{
	return -reason;
}

/* Entries that wait to be written, so that a popular key's row changes once. Starts zeroed. */
struct tree_index_queue {
	struct tree_index_entry *entries;
	size_t count;
	size_t capacity;
};

/* The tree's id is above that of every other. */
void tree_index_add(struct sql_connection *sql, struct tree_index_queue *queue, int64_t id,
		    const struct tree_record *tree);
/* Call it before anything reads the index or removes from it. It releases the queue's memory. */
void tree_index_write(struct sql_connection *sql, struct tree_index_queue *queue);
void tree_index_remove(struct sql_connection *sql, int64_t id, const struct tree_record *tree);

/*
 * Appends the trees in which the key has one of the roles, in rising order. AS_CALLER gives all
 * trees of which a body is the root, too, if they have nodes.
 */
void tree_index_find(struct sql_connection *sql, int64_t key, unsigned roles, struct arena *arena,
		     struct ids *trees);

/* The statement that creates the view `tree_member`, for the caller to free. */
char *tree_member_view_sql(void) NEVER_NULL;
