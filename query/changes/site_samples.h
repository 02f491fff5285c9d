/* A build's CPU samples by call site, for ranking. */
#pragma once

#include "query/changes/final_code.h"

struct site_samples {
	int64_t total; /* of the build; 0 if it was not sampled */
	struct map sites;
};

#define AUTO_SITE_SAMPLES CLEANUP(site_samples_free)

struct site_samples site_samples_load(struct request *request, int64_t build);
void site_samples_free(struct site_samples *samples);

/* The samples of several sites. Those that sites share count once. Starts zeroed. */
struct sample_sum {
	double apportioned;
	int64_t largest;
	int64_t shared_by; /* the most sites that share one figure */
};

void sample_sum_add(struct sample_sum *sum, const struct site_samples *samples,
		    const struct site_key *site);
int64_t sample_sum_value(const struct sample_sum *sum);

/* Weighs samples by how much of them the call itself can be: most, for a small callee. */
double legacy_call_cost(int64_t samples, int64_t callee_il_size);

/* Sets cpu_share and cpu_samples, to null if `total` is 0. */
void row_set_samples(json_t *row, int64_t samples, int64_t total);
