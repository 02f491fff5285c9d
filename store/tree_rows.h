/*
 * How a tree lies in its row of the table `tree`. The writer, the readers and the migration all go
 * through this, and the view `node` says the same in plain SQL.
 */
#pragma once

#include "common/list.h"
#include "store/flags.h"
#include "store/packed.h"
#include "store/sql.h"

/* In these, row ids are 0 for none. */
struct node_record {
	int64_t caller;
	int64_t callee;
	int64_t instantiation;
	int64_t reason;
	int32_t parent;	   /* an ordinal, which is an index + 1; 0 for the root; or NO_VALUE */
	int32_t depth;	   /* 0 if unknown */
	int32_t il_offset; /* or NO_VALUE */
	uint32_t flags;
};

struct tail_call_record {
	int64_t caller;
	int64_t callee;
	int64_t reason;
	int32_t kind; /* NO_VALUE if refused */
	int32_t prefixed;
};

struct tree_record {
	int64_t root;
	int64_t instantiation;
	const struct node_record *nodes;
	size_t node_count;
	const struct tail_call_record *tail_calls;
	size_t tail_call_count;
};

/* The columns of a tree's row. Equal trees give equal ones. */
struct tree_row {
	int64_t root;
	int64_t instantiation;
	int64_t hash;
	int64_t inlined;
	int64_t refused;
	int64_t own;
	struct packed_output nodes;
	struct buffer tail_calls;
};

struct tree_row tree_row_of(const struct tree_record *tree);
void tree_row_free(struct tree_row *row);
#define AUTO_TREE_ROW CLEANUP(tree_row_free)

/* 0 if no such tree is stored. */
int64_t tree_row_find(struct sql_connection *sql, const struct tree_row *row);
/* Returns the id, which is chosen if `id` is 0. The caller adds the tree to store/tree_index.h. */
int64_t tree_row_insert(struct sql_connection *sql, int64_t id, const struct tree_row *row);

/* A stored tree, whose nodes are unpacked one by one. */
struct open_tree {
	int64_t id;
	int64_t root;
	int64_t instantiation;
	struct packed nodes;
	struct span tail_calls;
	struct sql *row; /* holds the bytes */
};

/* A tree that is missing has no root and no nodes. One that is damaged halts the connection. */
struct open_tree tree_open(struct sql_connection *sql, int64_t id);
void tree_close(struct open_tree *tree);
#define AUTO_TREE CLEANUP(tree_close)

enum node_column {
	NODE_COLUMN_CALLEE,
	NODE_COLUMN_IL_OFFSET, /* plus 1 */
	NODE_COLUMN_PARENT,    /* plus 1 */
	NODE_COLUMN_DEPTH,
	NODE_COLUMN_REASON,
	NODE_COLUMN_FLAGS,
	NODE_COLUMN_INSTANTIATION,
	NODE_COLUMN_CALLER, /* plus 1; or 0 if it is the parent's callee, as it nearly always is */
};

static inline int64_t tree_callee(const struct open_tree *tree, size_t index)
{
	return (int64_t)packed_get(&tree->nodes, index, NODE_COLUMN_CALLEE);
}

static inline int64_t tree_reason(const struct open_tree *tree, size_t index)
{
	return (int64_t)packed_get(&tree->nodes, index, NODE_COLUMN_REASON);
}

int64_t tree_caller(const struct open_tree *tree, size_t index);
struct node_record tree_node(const struct open_tree *tree, size_t index);
/* All of it, in `arena`. */
struct tree_record tree_unpack(const struct open_tree *tree, struct arena *arena);
struct tree_record tree_load(struct sql_connection *sql, int64_t id, struct arena *arena);

/* The statement that creates the view `node`, for the caller to free. */
char *node_view_sql(void) NEVER_NULL;
