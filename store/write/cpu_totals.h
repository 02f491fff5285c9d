/* Counts CPU samples in memory, so that the database gets one addition for each method and site. */
#pragma once

#include "store/verdict.h"
#include "store/write/transaction.h"

/* A zeroed one is empty. */
struct cpu_totals {
	int64_t samples;
	struct map methods;
	struct map sites;
	struct map modules;
};

/* A sample in a method, which any of those calls may have led to. */
void cpu_totals_add_compiled(struct cpu_totals *totals, int64_t method,
			     const struct site_key *sites, size_t site_count);
/* A sample in code that we did not see compiled. `module` is its file's name, or NULL. */
void cpu_totals_add_other(struct cpu_totals *totals, const char *module);
/* Adds them to the build's, in the open transaction. */
void cpu_totals_write(const struct cpu_totals *totals, struct store *store, int64_t build);
/* Leaves it empty. */
void cpu_totals_free(struct cpu_totals *totals);
