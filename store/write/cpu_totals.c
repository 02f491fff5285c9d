#include "store/write/cpu_totals.h"

#include "store/write/transaction.h"

/* Each statement adds to two rows: the period's bucket, ?2, and the build's total, bucket 0. */
static int64_t bucket_of(struct cpu_period period)
{
	return period.time / SECOND / CPU_BUCKET_SECONDS * CPU_BUCKET_SECONDS;
}

void store_add_build_samples(struct store *store, struct cpu_period period, int64_t samples)
{
	store_run(store,
		  "UPDATE build SET samples = samples + ?2, revision = revision + 1 WHERE id = ?1",
		  period.build, samples);
}

void store_add_method_samples(struct store *store, struct cpu_period period, int64_t method,
			      int64_t samples)
{
	store_run(store,
		  "INSERT INTO cpu_method VALUES (?1, 0, ?3, ?4), (?1, ?2, ?3, ?4)"
		  " ON CONFLICT DO UPDATE SET samples = samples + ?4",
		  period.build, bucket_of(period), method, samples);
}

void store_add_other_samples(struct store *store, struct cpu_period period, const char *kind,
			     const char *module, int64_t samples)
{
	store_run(store,
		  "INSERT INTO cpu_other VALUES (?1, 0, ?3, ?4, ?5), (?1, ?2, ?3, ?4, ?5)"
		  " ON CONFLICT DO UPDATE SET samples = samples + ?5",
		  period.build, bucket_of(period), kind, module, samples);
}

void store_add_site_samples(struct store *store, struct cpu_period period,
			    const struct cpu_site_samples *site)
{
	store_run(
		store,
		"INSERT INTO cpu_site"
		" VALUES (?1, 0, ?3, ?4, ?5, ?6, ?7), (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
		" ON CONFLICT DO UPDATE SET samples = samples + ?6, shared_by = max(shared_by, ?7)",
		period.build, bucket_of(period), site->caller, site->target, site->nth,
		site->samples, site->shared_by);
}
