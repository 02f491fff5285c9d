#include "collector/cpu/tally.h"

#include "common/text.h"

void tally_add_compiled(struct tally *tally, const struct attribution *attribution)
{
	int64_t *samples =
		map_ensure_id(&tally->methods, attribution->method, sizeof(*samples), NULL);

	tally->samples++;
	(*samples)++;
	for (size_t i = 0; i < attribution->site_count; i++) {
		const struct site_key *key = &attribution->sites[i];
		struct cpu_site_samples *site =
			map_ensure(&tally->sites, key, sizeof(*key), sizeof(*site), NULL);

		site->caller = key->caller;
		site->target = key->target;
		site->nth = key->nth;
		site->samples++;
		if (site->shared_by < (int64_t)attribution->site_count)
			site->shared_by = (int64_t)attribution->site_count;
	}
}

void tally_add_other(struct tally *tally, const char *module)
{
	int64_t *samples =
		map_ensure_text(&tally->modules, module ? module : "", sizeof(*samples), NULL);

	tally->samples++;
	(*samples)++;
}

static const char *kind_of_module(const char *module)
{
	if (!*module)
		return "unknown";
	return text_ends_with(module, ".dll") ? "precompiled" : "native";
}

void tally_store(const struct tally *tally, struct store *store, struct cpu_period period)
{
	store_add_build_samples(store, period, tally->samples);
	MAP_FOREACH (int64_t, samples, &tally->methods) {
		const int64_t *method = (const int64_t *)map_key(samples).data;

		store_add_method_samples(store, period, *method, *samples);
	}
	MAP_FOREACH (struct cpu_site_samples, site, &tally->sites)
		store_add_site_samples(store, period, site);
	MAP_FOREACH (int64_t, samples, &tally->modules) {
		const char *module = (const char *)map_key(samples).data;

		store_add_other_samples(store, period, kind_of_module(module), module, *samples);
	}
}

void tally_free(struct tally *tally)
{
	map_free(&tally->methods);
	map_free(&tally->sites);
	map_free(&tally->modules);
	tally->samples = 0;
}
