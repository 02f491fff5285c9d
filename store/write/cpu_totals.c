#include "store/write/cpu_totals.h"

#include "common/text.h"

#include <sys/param.h>

struct site_total {
	int64_t samples;
	int64_t shared_by;
};

void cpu_totals_add_compiled(struct cpu_totals *totals, int64_t method,
			     const struct site_key *sites, size_t site_count)
{
	int64_t *samples = map_ensure_id(&totals->methods, method, sizeof(*samples), NULL);

	totals->samples++;
	(*samples)++;
	for (const struct site_key *key = sites; key < sites + site_count; key++) {
		struct site_total *site =
			map_ensure(&totals->sites, key, sizeof(*key), sizeof(*site), NULL);

		site->samples++;
		site->shared_by = MAX(site->shared_by, (int64_t)site_count);
	}
}

void cpu_totals_add_other(struct cpu_totals *totals, const char *module)
{
	int64_t *samples =
		map_ensure_text(&totals->modules, module ? module : "", sizeof(*samples), NULL);

	totals->samples++;
	(*samples)++;
}

static const char *kind_of_module(const char *module)
{
	if (!*module)
		return "unknown";
	return text_ends_with(module, ".dll") ? "precompiled" : "native";
}

/* Each insert adds to two rows: the present bucket, ?2, and the build's total, bucket 0. */
void cpu_totals_write(const struct cpu_totals *totals, struct store *store, int64_t build)
{
	int64_t bucket = clock_now() / SECOND / CPU_BUCKET_SECONDS * CPU_BUCKET_SECONDS;

	store_run(store,
		  "UPDATE build SET samples = samples + ?, revision = revision + 1 WHERE id = ?",
		  totals->samples, build);
	MAP_FOREACH (int64_t, samples, &totals->methods)
		store_run(store,
			  "INSERT INTO cpu_method VALUES (?1, 0, ?3, ?4), (?1, ?2, ?3, ?4)"
			  " ON CONFLICT DO UPDATE SET samples = samples + ?4",
			  build, bucket, *(const int64_t *)map_key(samples).data, *samples);
	MAP_FOREACH (struct site_total, site, &totals->sites) {
		const struct site_key *key = (const struct site_key *)map_key(site).data;

		store_run(store,
			  "INSERT INTO cpu_site"
			  " VALUES (?1, 0, ?3, ?4, ?5, ?6, ?7), (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
			  " ON CONFLICT DO UPDATE"
			  " SET samples = samples + ?6, shared_by = max(shared_by, ?7)",
			  build, bucket, key->caller, key->target, key->nth, site->samples,
			  site->shared_by);
	}
	MAP_FOREACH (int64_t, samples, &totals->modules) {
		const char *module = (const char *)map_key(samples).data;

		store_run(store,
			  "INSERT INTO cpu_other VALUES (?1, 0, ?3, ?4, ?5), (?1, ?2, ?3, ?4, ?5)"
			  " ON CONFLICT DO UPDATE SET samples = samples + ?5",
			  build, bucket, kind_of_module(module), module, *samples);
	}
}

void cpu_totals_free(struct cpu_totals *totals)
{
	map_free(&totals->methods);
	map_free(&totals->sites);
	map_free(&totals->modules);
	totals->samples = 0;
}
