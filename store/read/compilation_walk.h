/*
 * Visits, in order, the compilations that can hold what a search looks for. It reads batches of
 * blocks, each twice as long as the last. The first is read in a row, and fills most pages. Later
 * ones take only the processes that can match, and every other one only the trees that can, as soon
 * as finding and visiting those costs no more than a batch. So a rare match costs no scan of the
 * history. Nothing outside store/ includes this.
 */
#pragma once

#include "store/compilation_blocks.h"
#include "store/read/body_set.h"
#include "store/read/history.h"
#include "store/read/scan.h"

/* A statement that selects ids, and the value of its parameter :key. */
struct candidates {
	const char *statement; /* NULL if any id can match */
	struct sql_value key;
};

/* All but the first two members start zeroed. */
struct walk {
	struct scan scan;
	const struct history_search *search;
	struct compilation_row row; /* what walk_next found */

	struct sql *batch;
	size_t batch_count;
	size_t blocks_left; /* if the batch ends with some left, so does the history */
	struct open_block block;
	size_t rows_left; /* of that block */
	struct candidates processes;
	struct body_set roots;
	struct body_set callers;
	struct body_set callees;
	bool knows_trees;
	struct ids trees;	/* if so, the only ones that can match */
	struct map tree_passes; /* of bool */
};

bool walk_next(struct walk *walk);
void walk_end(struct walk *walk);
#define AUTO_WALK CLEANUP(walk_end)
