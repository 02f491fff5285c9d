/* How much of a build's CPU time lies behind some calls. */
#pragma once

#include "store/read/profile.h"

struct cpu_share {
	double share;	   /* of the build's samples, from 0 to 1; NAN if it was not sampled */
	int64_t samples;   /* NO_VALUE if it was not sampled */
	int64_t shared_by; /* the most sites that share one figure; 0 without samples */
};

/* `total` is 0 if nothing was sampled. */
struct cpu_share cpu_share_of(struct site_samples part, int64_t total);
/* Of distinct sites. Samples that they share count once. */
struct cpu_share sites_cpu_share(struct reader *reader, int64_t build, const struct site_key *sites,
				 size_t count);
/* Adds up the samples of distinct sites in the same way. A zeroed sum is empty. */
struct samples_sum {
	double apportioned;
	double largest;
};

void samples_sum_add(struct samples_sum *sum, double samples, int64_t shared_by);
double samples_sum_total(struct samples_sum sum);

/* Weighs samples by how much of them the call itself can be: most, for a small callee. */
double call_cost(double samples, int64_t callee_il_size);
/* Estimates how many samples are due to making the call, and not to the callee's work. */
double call_samples(const struct site_samples *site, const struct stored_body *callee);
