/* Keeps the tallies of store/site_rows.h equal to the sum of their build's final trees. */
#pragma once

#include "store/write/trees.h"

/* Set the first two fields. */
struct site_counts {
	struct store *store;
	int64_t build;
	struct site_change *changes; /* not written yet */
	size_t count;
	size_t capacity;
};

void site_counts_add(struct site_counts *counts, const struct tree_record *tree);
void site_counts_add_stored(struct site_counts *counts, int64_t tree);
/* Call it once the tree's row in build_tree is gone. */
void site_counts_remove(struct site_counts *counts, int64_t tree);
/* Writes the changes, and releases their memory. */
void site_counts_write(struct site_counts *counts);
void site_counts_free(struct site_counts *counts);
