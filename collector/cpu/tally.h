/* Counts samples in memory, so that the database gets one addition for each method and site. */
#pragma once

#include "collector/cpu/code_map.h"
#include "common/map.h"
#include "store/write/cpu_totals.h"

/* A zeroed tally is empty. */
struct tally {
	int64_t samples;
	struct map methods;
	struct map sites;
	struct map modules;
};

void tally_add_compiled(struct tally *tally, const struct attribution *attribution);
/* For code that we did not see compiled. `module` is its file's name, or NULL. */
void tally_add_other(struct tally *tally, const char *module);
/* Needs an open transaction. */
void tally_store(const struct tally *tally, struct store *store, struct cpu_period period);
/* Leaves the tally empty. */
void tally_free(struct tally *tally);
