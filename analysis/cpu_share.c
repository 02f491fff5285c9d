#include "analysis/cpu_share.h"

#include "store/read/builds.h"

#include <math.h>
#include <sys/param.h>

/* A callee of this many IL bytes counts for half of its samples. */
#define HALF_WEIGHT_IL_SIZE 256.0
/* The same for samples in its body, of which inlining can only optimise some away. */
#define HALF_WEIGHT_BODY_IL_SIZE 16.0
/* Without positions, a callee's loop is taken to run this many times a call. */
#define ASSUMED_ITERATIONS 16

struct cpu_share cpu_share_of(struct site_samples part, int64_t total)
{
	if (total <= 0)
		return (struct cpu_share){ NAN, NO_VALUE, 0 };
	return (struct cpu_share){ (double)part.samples / (double)total, part.samples,
				   part.shared_by };
}

void samples_sum_add(struct samples_sum *sum, double samples, int64_t shared_by)
{
	sum->apportioned += samples / (double)MAX(shared_by, 1);
	sum->largest = MAX(sum->largest, samples);
}

double samples_sum_total(struct samples_sum sum)
{
	return MAX(sum.largest, sum.apportioned);
}

struct cpu_share sites_cpu_share(struct reader *reader, int64_t build, const struct site_key *sites,
				 size_t count)
{
	int64_t total = stored_build(reader, build)->samples;
	struct site_samples part = { 0 };
	struct samples_sum sum = { 0 };

	for (size_t i = 0; total > 0 && i < count; i++) {
		struct site_samples site = site_samples(reader, build, &sites[i]);

		samples_sum_add(&sum, (double)site.samples, site.shared_by);
		part.shared_by = MAX(part.shared_by, site.shared_by);
	}
	part.samples = (int64_t)samples_sum_total(sum);
	return cpu_share_of(part, total);
}

double call_cost(double samples, int64_t callee_il_size)
{
	return samples / (1 + (double)MAX(callee_il_size, 0) / HALF_WEIGHT_IL_SIZE);
}

/*
 * A loop may reach into the first or last bytes of a method. So the exit is taken to cost what
 * the entry does, and both count only as far as the caller shows that calls are made.
 */
static double cost_with_loop(const struct site_samples *site)
{
	double edges = MIN(2 * (double)site->at_entry, 4 * (double)site->around + 2);

	return edges + MIN((double)site->around, edges);
}

/* The body may hold an inlined loop, so it counts for little more than the rest does. */
static double cost_without_loop(const struct site_samples *site, int64_t il_size)
{
	double seen = (double)(site->at_entry + site->at_exit + MIN(site->around, site->samples));
	double body =
		(double)site->in_body / (1 + (double)MAX(il_size, 0) / HALF_WEIGHT_BODY_IL_SIZE);

	return seen + MIN(body, seen + 1);
}

double call_samples(const struct site_samples *site, const struct stored_body *callee)
{
	int64_t unlocated = site->samples - site->in_body - site->at_entry - site->at_exit;
	double guessed = call_cost((double)MAX(unlocated, 0), callee->il_size);

	if (callee->flags & BODY_HAS_LOOP)
		return cost_with_loop(site) + guessed / ASSUMED_ITERATIONS;
	return cost_without_loop(site, callee->il_size) + guessed;
}
