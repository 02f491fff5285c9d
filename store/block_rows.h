/*
 * The table `block_rows` gives our own statements the compilations of one block, many times faster
 * than the view `compilation`. A statement must fix its column `block`, and may fix `tree`. The
 * others are id, time, tier and flags.
 */
#pragma once

#include "store/compilation_blocks.h"

void block_rows_define(struct sql_connection *sql);

/* Follows a FROM, and joins the compilations `c` of a tree, with their blocks `k` and processes
 * `p`. */
#define JOIN_COMPILATIONS_OF(tree) JOIN_COMPILATIONS_BY(tree " / 8", tree)
/* The same, where only optimised code that is not final is wanted. It may give others too. */
#define JOIN_NON_FINAL_COMPILATIONS_OF(tree) JOIN_COMPILATIONS_BY("-" tree, tree)
/* The blocks `k` and processes `p` in which the tree is optimised code that is not final. */
#define JOIN_NON_FINAL_USES_OF(tree) JOIN_BLOCKS_BY("-" tree)

#define JOIN_BLOCKS_BY(key)                                                                        \
	" CROSS JOIN compilation_index i ON i.key = " key                                          \
	" CROSS JOIN compilation_block k ON k.id = i.block CROSS JOIN process p ON p.id = k.process"
#define JOIN_COMPILATIONS_BY(key, tree)                                                            \
	JOIN_BLOCKS_BY(key) " CROSS JOIN block_rows c ON c.block = k.id AND c.tree = " tree

_Static_assert(TREES_PER_KEY == 8, "JOIN_COMPILATIONS_OF is out of step");

/* All compilations `c`, by their blocks `k`. */
#define BLOCKS_AND_ROWS "compilation_block k CROSS JOIN block_rows c ON c.block = k.id"
