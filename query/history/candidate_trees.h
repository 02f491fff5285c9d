/* The stored trees that can hold what a walk looks for, as far as an index tells. */
#pragma once

#include "common/map.h"
#include "query/history/compilation_walk.h"

/*
 * Fills `trees`, whose keys and values are both tree ids, with at least every tree that matches.
 * False if no index helps. `reason` is the id of hints->reason, or 0.
 */
bool candidate_trees_find(struct request *request, const struct walk_hints *hints, int64_t reason,
			  struct map *trees);

/* Whether the hints name so few methods that finding their trees costs next to nothing. */
bool hints_name_few_methods(const struct walk_hints *hints);
