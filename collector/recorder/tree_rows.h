/* Turns a placed compilation into a tree of row ids, storing whatever it names. */
#pragma once

#include "collector/recorder/method_rows.h"
#include "store/write/trees.h"

/* Set `methods`, which is borrowed. */
struct tree_rows {
	struct method_rows *methods;
	size_t new_reasons;	  /* that this process has added to the database */
	size_t committed_reasons; /* how many of those a rollback leaves */

	struct node_record *nodes;
	size_t node_capacity;
	struct tail_call_record *tail_calls;
	size_t tail_call_capacity;
};

/* The tree lasts until the next call. */
struct tree_record tree_rows_convert(struct tree_rows *rows,
				     const struct placed_compilation *compilation);
/* Releases its memory. It can be used again. */
void tree_rows_trim(struct tree_rows *rows);
