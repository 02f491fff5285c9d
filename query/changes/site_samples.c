#include "query/changes/site_samples.h"

#include <sys/param.h>

/* A callee of this many IL bytes counts for half of its samples. */
#define HALF_WEIGHT_IL_SIZE 256.0

struct site_count {
	int64_t samples;
	int64_t shared_by;
};

struct site_samples site_samples_load(struct request *request, int64_t build)
{
	struct site_samples samples = {
		.total = sql_scalar(request, "SELECT samples FROM build WHERE id = ?1", build),
	};
	AUTO_SQL struct sql *rows =
		sql_select(request,
			   "SELECT caller, target, nth, samples, shared_by FROM cpu_site "
			   "WHERE build = ?1 AND bucket = 0",
			   build);

	while (sql_next(rows)) {
		const struct site_key key = { sql_integer(rows, 0), sql_integer(rows, 1),
					      sql_integer(rows, 2) };
		struct site_count *count =
			map_ensure(&samples.sites, &key, sizeof(key), sizeof(*count), NULL);

		*count = (struct site_count){ sql_integer(rows, 3), sql_integer(rows, 4) };
	}
	return samples;
}

void site_samples_free(struct site_samples *samples)
{
	map_free(&samples->sites);
}

void sample_sum_add(struct sample_sum *sum, const struct site_samples *samples,
		    const struct site_key *site)
{
	const struct site_count *count = map_find(&samples->sites, site, sizeof(*site));

	if (!count)
		return;
	sum->apportioned += (double)count->samples / (double)MAX(count->shared_by, 1);
	sum->largest = MAX(sum->largest, count->samples);
	sum->shared_by = MAX(sum->shared_by, count->shared_by);
}

int64_t sample_sum_value(const struct sample_sum *sum)
{
	int64_t apportioned = (int64_t)sum->apportioned;

	return MAX(sum->largest, apportioned);
}

double legacy_call_cost(int64_t samples, int64_t callee_il_size)
{
	return (double)samples / (1 + (double)callee_il_size / HALF_WEIGHT_IL_SIZE);
}

void row_set_samples(json_t *row, int64_t samples, int64_t total)
{
	json_object_set_new(row, "cpu_share",
			    total ? json_real((double)samples / (double)total) : json_null());
	json_object_set_new(row, "cpu_samples", total ? json_integer(samples) : json_null());
}
