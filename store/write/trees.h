/* Each distinct outcome of compiling a root is stored once. */
#pragma once

#include "store/tree_rows.h"
#include "store/write/transaction.h"

/* Finds the tree or adds it. The calls that its nodes name must be stored. */
int64_t store_tree(struct store *store, const struct tree_record *tree, bool *is_new);
/* Deletes a tree that no compilation and no build has. False if one does. */
bool store_drop_unused_tree(struct store *store, int64_t tree);
