/* Finds the nodes on which a build gave the verdicts that make up a change. */
#pragma once

#include "cli/fleet/fleet_scope.h"

/* Of each change, the first so many by name. */
#define NODES_NAMED_MAX 100

/* A node has seen the change if it has a verdict like this. */
struct witness {
	size_t change; /* its index */
	uint64_t key;
	bool inlined;
};

struct witnesses LIST_OF(struct witness);

/*
 * `key_column` is the column of `verdicts` that holds the keys. Adds to each change's sorted list
 * in `nodes`. Reports its own failure, and returns an exit status.
 */
int fleet_find_nodes(struct fleet *fleet, const char *build, const char *key_column,
		     struct witnesses witnesses, struct texts *nodes);
