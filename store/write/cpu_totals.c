#include "store/write/cpu_totals.h"

#include "common/text.h"

#include <sys/param.h>

/* The JIT, and what runs before the runtime does. */
#define STARTUP_MODULES                                                                            \
	"libclrjit.so libhostfxr.so libhostpolicy.so ld-linux-x86-64.so.2 ld-linux-aarch64.so.1"

struct site_total {
	int64_t samples; /* in the callee */
	int64_t shared_by;
	int64_t by_position[SAMPLE_POSITION_COUNT];
};

void cpu_totals_add_method(struct cpu_totals *totals, int64_t method, int64_t samples)
{
	*(int64_t *)map_ensure_id(&totals->methods, method, sizeof(samples), NULL) += samples;
}

void cpu_totals_add_compiled(struct cpu_totals *totals, int64_t method, bool is_warming)
{
	totals->samples++;
	totals->startup_samples += is_warming;
	totals->warm_samples += !is_warming;
	cpu_totals_add_method(totals, method, 1);
}

void cpu_totals_add_at_sites(struct cpu_totals *totals, enum sample_position position,
			     int64_t samples, const struct site_key *sites, size_t site_count)
{
	for (const struct site_key *key = sites; key < sites + site_count; key++) {
		struct site_total *site =
			map_ensure(&totals->sites, key, sizeof(*key), sizeof(*site), NULL);

		site->by_position[position] += samples;
		if (position == SAMPLE_AROUND_CALL)
			continue;
		site->samples += samples;
		site->shared_by = MAX(site->shared_by, (int64_t)site_count);
	}
}

void cpu_totals_add_at_call(struct cpu_totals *totals, enum sample_position position,
			    const struct call_key *call)
{
	if (!call->caller && !call->stack_caller)
		return;

	int64_t *by_position = map_ensure(&totals->calls, call, sizeof(*call),
					  SAMPLE_POSITION_COUNT * sizeof(*by_position), NULL);
	by_position[position]++;
}

void cpu_totals_add_other(struct cpu_totals *totals, const char *module)
{
	int64_t *samples =
		map_ensure_text(&totals->modules, module ? module : "", sizeof(*samples), NULL);

	totals->samples++;
	totals->startup_samples += module && text_is_among(module, STARTUP_MODULES);
	(*samples)++;
}

static const char *kind_of_module(const char *module)
{
	if (!*module)
		return "unknown";
	return text_ends_with(module, ".dll") ? "precompiled" : "native";
}

/* Positions are kept for the build's whole life alone. */
static void write_site(const struct site_total *site, struct store *store, int64_t build,
		       int64_t bucket)
{
	const struct site_key *key = (const struct site_key *)map_key(site).data;

	if (site->samples > 0)
		store_run(
			store,
			"INSERT INTO cpu_site (build, bucket, caller, target, nth, samples, shared_by)"
			" VALUES (?1, 0, ?3, ?4, ?5, ?6, ?7), (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
			" ON CONFLICT DO UPDATE"
			" SET samples = samples + ?6, shared_by = max(shared_by, ?7)",
			build, bucket, key->caller, key->target, key->nth, site->samples,
			site->shared_by);
	store_run(store,
		  "UPDATE cpu_site SET in_body = in_body + ?, at_entry = at_entry + ?,"
		  " at_exit = at_exit + ?, around = around + ?"
		  " WHERE build = ? AND bucket = 0 AND caller = ? AND target = ? AND nth = ?",
		  site->by_position[SAMPLE_IN_BODY], site->by_position[SAMPLE_AT_ENTRY],
		  site->by_position[SAMPLE_AT_EXIT], site->by_position[SAMPLE_AROUND_CALL], build,
		  key->caller, key->target, key->nth);
}

static void write_call(const int64_t *by_position, struct store *store, int64_t build)
{
	const struct call_key *key = (const struct call_key *)map_key(by_position).data;

	store_run(
		store,
		"INSERT INTO cpu_call VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE"
		" SET in_body = in_body + ?5, at_entry = at_entry + ?6, at_exit = at_exit + ?7,"
		" around = around + ?8",
		build, key->callee, key->caller, key->stack_caller, by_position[SAMPLE_IN_BODY],
		by_position[SAMPLE_AT_ENTRY], by_position[SAMPLE_AT_EXIT],
		by_position[SAMPLE_AROUND_CALL]);
}

/* Each insert adds to two rows: the present bucket, ?2, and the build's total, bucket 0. */
void cpu_totals_write(const struct cpu_totals *totals, struct store *store, int64_t build)
{
	int64_t bucket = clock_now() / SECOND / CPU_BUCKET_SECONDS * CPU_BUCKET_SECONDS;

	store_run(store,
		  "UPDATE build SET samples = samples + ?1, timed_samples = timed_samples + ?1,"
		  " cpu_nanoseconds = cpu_nanoseconds + ?2, startup_samples = startup_samples + ?3,"
		  " warm_samples = warm_samples + ?4, revision = revision + 1 WHERE id = ?5",
		  totals->samples, totals->nanoseconds, totals->startup_samples,
		  totals->warm_samples, build);
	MAP_FOREACH (int64_t, samples, &totals->methods)
		store_run(store,
			  "INSERT INTO cpu_method VALUES (?1, 0, ?3, ?4), (?1, ?2, ?3, ?4)"
			  " ON CONFLICT DO UPDATE SET samples = samples + ?4",
			  build, bucket, *(const int64_t *)map_key(samples).data, *samples);
	MAP_FOREACH (struct site_total, site, &totals->sites)
		write_site(site, store, build, bucket);
	MAP_FOREACH (int64_t, by_position, &totals->calls)
		write_call(by_position, store, build);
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
	map_free(&totals->calls);
	map_free(&totals->modules);
	*totals = (struct cpu_totals){ 0 };
}
