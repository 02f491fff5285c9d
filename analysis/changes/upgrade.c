#include "analysis/changes/upgrade.h"

#include "common/text.h"
#include "dotnet/assembly/paths.h"
#include "store/read/builds.h"

/* A build may have loaded several versions of one assembly. Those of both builds are no change. */
static void find_unshared(struct reader *reader, const int64_t builds[2], enum side side,
			  struct map *by_assembly)
{
	struct ids modules = build_modules(reader, builds[side]);
	struct ids others = build_modules(reader, builds[other_side(side)]);
	AUTO_MAP struct map shared = { 0 };

	LIST_FOREACH (id, others)
		map_ensure_id(&shared, *id, 1, NULL);
	LIST_FOREACH (id, modules) {
		if (map_find_id(&shared, *id))
			continue;

		const struct stored_module *module = stored_module(reader, *id);
		if (!module->assembly || (module->flags & MODULE_OWN))
			continue;

		int64_t *pair =
			map_ensure_text(by_assembly, module->assembly, 2 * sizeof(*pair), NULL);
		pair[side] = *id;
	}
}

static int compare_packages(const void *left, const void *right)
{
	const struct package_change *a = left;
	const struct package_change *b = right;

	return strcmp(a->assembly, b->assembly);
}

struct package_changes changed_packages(struct reader *reader, const int64_t builds[2])
{
	bool same_runtime = text_equal(stored_build(reader, builds[BEFORE])->runtime,
				       stored_build(reader, builds[AFTER])->runtime);
	AUTO_MAP struct map by_assembly = { 0 };
	struct package_changes packages = { 0 };

	find_unshared(reader, builds, BEFORE, &by_assembly);
	find_unshared(reader, builds, AFTER, &by_assembly);
	MAP_FOREACH (int64_t, pair, &by_assembly) {
		if (!pair[BEFORE] || !pair[AFTER])
			continue;

		const struct stored_module *old = stored_module(reader, pair[BEFORE]);
		const struct stored_module *new = stored_module(reader, pair[AFTER]);
		const struct package_change package = { new->assembly,
							{ old->version, new->version } };

		if (old->version && text_equal(old->version, new->version))
			continue;
		if (same_runtime || !is_framework_assembly_name(new->assembly))
			LIST_ADD(reader_arena(reader), packages, package);
	}
	LIST_SORT(packages, compare_packages);
	return packages;
}

static int compare_totals(const void *left, const void *right)
{
	const struct assembly_total *a = left;
	const struct assembly_total *b = right;

	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
		if (a->changes[kind] != b->changes[kind])
			return COMPARE(b->changes[kind], a->changes[kind]);
	}
	return strcmp(a->assembly ?: "", b->assembly ?: "");
}

struct assembly_totals totals_by_assembly(struct reader *reader, const struct changes *changes)
{
	AUTO_MAP struct map by_assembly = { 0 };
	struct assembly_totals totals = { 0 };

	LIST_FOREACH (change, *changes) {
		const char *assembly = stored_method(reader, change->first->callee)->assembly;
		struct assembly_total *total =
			map_ensure_text(&by_assembly, assembly ?: "", sizeof(*total), NULL);

		total->assembly = assembly;
		total->changes[change->kind]++;
	}
	MAP_FOREACH (struct assembly_total, total, &by_assembly)
		LIST_ADD(reader_arena(reader), totals, *total);
	LIST_SORT(totals, compare_totals);
	return totals;
}
