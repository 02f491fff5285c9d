/* Adding CPU samples to a build's totals, inside an open transaction. */
#pragma once

#include "store/write/store.h"

struct cpu_period {
	int64_t build;
	int64_t time;
};

struct cpu_site_samples {
	int64_t caller;
	int64_t target;
	int64_t nth;
	int64_t samples;
	int64_t shared_by;
};

/* Every sample counts once here, and once either for a method or as other. */
void store_add_build_samples(struct store *store, struct cpu_period period, int64_t samples);
void store_add_method_samples(struct store *store, struct cpu_period period, int64_t method,
			      int64_t samples);
void store_add_other_samples(struct store *store, struct cpu_period period, const char *kind,
			     const char *module, int64_t samples);
void store_add_site_samples(struct store *store, struct cpu_period period,
			    const struct cpu_site_samples *site);
