/* Lists of row ids in rising order. */
#pragma once

#include "common/list.h"

/* For qsort and bsearch. */
int compare_ids(const void *a, const void *b);
void ids_sort_unique(struct ids *ids);
bool ids_contain(struct ids sorted, int64_t id);
/* "[1,2,3]", for SQLite's json_each. */
const char *ids_json(struct arena *arena, struct ids ids) NEVER_NULL;
