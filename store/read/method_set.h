/* The methods that a name matched, by row id. */
#pragma once

#include "store/ids.h"

struct method_set {
	int64_t *ids; /* ascending */
	size_t count;
};

bool method_set_contains(const struct method_set *set, int64_t method);
/* "[1,2,3]", for SQLite's json_each. NULL for a NULL set. */
const char *method_set_text(struct arena *arena, const struct method_set *set);
