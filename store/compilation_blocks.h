/*
 * How compilations lie in the table `compilation_block`. A block holds one process's compilations
 * with consecutive ids, and has the first as its own. Ids are in commit order and never used again:
 * they are the polling cursor. The view `compilation` says the same in plain SQL.
 *
 * The table `compilation_index` leads from trees to blocks, by two kinds of key.
 * - A tree's id without its last three bits. Processes of one build compile in much the same order,
 *   so this takes a fraction of the room of an entry for each compilation.
 * - Minus its id, for optimised code that is not final. With build_tree, that tells which builds
 *   have a tree with decisions, and no block need be unpacked.
 */
#pragma once

#include "store/flags.h"
#include "store/packed.h"
#include "store/sql.h"

#define BLOCK_ROWS_MAX 128
#define TREES_PER_KEY 8

struct compilation_row {
	int64_t id;
	int64_t process;
	int64_t time;
	int64_t tree;
	enum tier tier;
	unsigned flags;	     /* COMPILATION_* */
	int64_t il_size;     /* 0 if unknown, or the root body's */
	int64_t native_size; /* 0 if unknown */
	int64_t duration;    /* or NO_VALUE */
};

/* A stored block, whose rows are unpacked one by one. A zeroed one is empty. */
struct open_block {
	int64_t id;
	int64_t process;
	int64_t time;
	struct packed rows;
};

/* What a statement selects for open_block_read. */
#define BLOCK_COLUMNS "id, process, time, count, layout, rows"

/* The result lasts until the next row. A damaged one halts the connection. */
bool open_block_read(struct sql_connection *sql, struct sql *rows, struct open_block *block);
struct compilation_row open_block_row(const struct open_block *block, size_t index);

static inline int64_t open_block_tree(const struct open_block *block, size_t index)
{
	return (int64_t)packed_get(&block->rows, index, 0);
}

/* The first with this id or a greater one. False if there is none. */
bool compilation_from(struct sql_connection *sql, int64_t id, struct compilation_row *row);

/* A block in memory. A zeroed one is empty. */
struct compilation_block {
	struct compilation_row rows[BLOCK_ROWS_MAX];
	size_t count;
	size_t indexed; /* the rows before this one are in compilation_index */
};

/* The block that holds this id, or else the last one before it. Empty if there is none. */
void block_load(struct sql_connection *sql, int64_t id, struct compilation_block *block);
/* False, with no change, if the row has to begin a new block. */
bool block_append(struct compilation_block *block, const struct compilation_row *row);
/* Adds the block, or replaces its earlier form. */
void block_save(struct sql_connection *sql, struct compilation_block *block);
void block_delete(struct sql_connection *sql, const struct compilation_block *block);

/*
 * The statements that create the views `compilation` and `deciding_compilation`, for the caller to
 * free. The second has only those in `deciding_id`, and can be read from any id in either order.
 */
char *compilation_views_sql(void) NEVER_NULL;
