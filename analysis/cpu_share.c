#include "analysis/cpu_share.h"

#include "store/read/builds.h"

#include <math.h>
#include <sys/param.h>

/* A callee of this many IL bytes counts for half of its samples. */
#define HALF_WEIGHT_IL_SIZE 256.0

struct cpu_share cpu_share_of(struct site_samples part, int64_t total)
{
	if (total <= 0)
		return (struct cpu_share){ NAN, NO_VALUE, 0 };
	return (struct cpu_share){ (double)part.samples / (double)total, part.samples,
				   part.shared_by };
}

struct cpu_share sites_cpu_share(struct reader *reader, int64_t build, const struct site_key *sites,
				 size_t count)
{
	int64_t total = stored_build(reader, build)->samples;
	struct site_samples sum = { 0 };
	double apportioned = 0;

	for (size_t i = 0; total > 0 && i < count; i++) {
		struct site_samples site = site_samples(reader, build, &sites[i]);

		apportioned += (double)site.samples / (double)MAX(site.shared_by, 1);
		sum.samples = MAX(sum.samples, site.samples);
		sum.shared_by = MAX(sum.shared_by, site.shared_by);
	}
	sum.samples = MAX(sum.samples, (int64_t)apportioned);
	return cpu_share_of(sum, total);
}

double call_cost(double samples, int64_t callee_il_size)
{
	return samples / (1 + (double)MAX(callee_il_size, 0) / HALF_WEIGHT_IL_SIZE);
}
