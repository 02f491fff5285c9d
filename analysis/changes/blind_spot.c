#include "analysis/changes/blind_spot.h"

#include "analysis/baseline/names.h"
#include "analysis/changes/exposure.h"
#include "analysis/coverage/diagnosis.h"
#include "analysis/coverage/skipped.h"
#include "store/read/decisions.h"
#include "store/read/recording.h"

static struct no_data gap_hiding(struct reader *reader, int64_t build, int64_t body)
{
	if (!body)
		return gap_hiding_unknown_code(reader, build);
	return gap_hiding_root(reader, build, stored_body(reader, body));
}

/* Of several gaps, the text names one that could hide the most kinds. */
static void look_at(struct reader *reader, const int64_t builds[2], const struct exposed_root *root,
		    struct blind_spot *spot)
{
	enum side named = root->is_unseen[AFTER] ? AFTER : BEFORE;
	struct no_data gaps[2] = { 0 };

	if (!(root->kinds & ~spot->kinds))
		return;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		if (!root->is_unseen[side])
			continue;
		gaps[side] = gap_hiding(reader, builds[side], root->bodies[side]);
		if (!gaps[side].cause)
			return;
	}

	const char *method = method_name(reader, stored_body(reader, root->bodies[named])->method);
	bool outranks = __builtin_popcount(root->kinds) > __builtin_popcount(spot->kinds);

	spot->kinds |= root->kinds;
	if (!outranks)
		return;
	spot->cause = gaps[named].cause;
	spot->detail =
		arena_printf(reader_arena(reader),
			     "A gap in the recording of the %s build could hide a change%s%s. %s",
			     named == AFTER ? "new" : "old", method ? " in " : "", method ?: "",
			     gaps[named].detail);
}

static bool has_gaps(struct reader *reader, int64_t build)
{
	return build_recording(reader, build)->gaps.count > 0;
}

/* No list of methods shows what could be among those that were never stored. */
static void look_at_unknown_code(struct reader *reader, const int64_t builds[2], bool own,
				 struct blind_spot *spot)
{
	const struct exposed_root roots[] = {
		{ .is_unseen = { true, true }, .kinds = GATED_KINDS },
		{ .is_unseen[AFTER] = true, .kinds = 1U << CHANGE_NEW_REFUSAL },
	};

	if (own && own_coverage(reader, builds[AFTER], false)->is_all_known)
		return;
	look_at(reader, builds, &roots[0], spot);
	if (!own_coverage(reader, builds[AFTER], false)->is_all_known)
		look_at(reader, builds, &roots[1], spot);
}

static struct blind_spot hiding_all(struct reader *reader, enum side side, struct no_data gap)
{
	if (!gap.cause)
		return (struct blind_spot){ 0 };
	return (struct blind_spot){
		GATED_KINDS,
		gap.cause,
		arena_printf(reader_arena(reader),
			     "The %s build lacks verdicts, which could hide a change. %s",
			     side == AFTER ? "new" : "old", gap.detail),
	};
}

/* A method that neither build has compiled does not count: no edit could make the gate pass. */
static struct no_data find_skipped_root(struct reader *reader, int64_t build,
					const struct exposure *exposure)
{
	LIST_FOREACH (root, exposure->roots) {
		if (root->is_unseen[BEFORE] || !root->bodies[AFTER])
			continue;

		struct no_data skipped =
			why_method_skipped(reader, build, stored_body(reader, root->bodies[AFTER]));
		if (skipped.cause)
			return skipped;
	}
	return (struct no_data){ 0 };
}

static bool may_lack_methods(struct reader *reader, int64_t build, bool fresh)
{
	if (build_recording(reader, build)->analyzed == 0)
		return false;

	const struct own_coverage *coverage = own_coverage(reader, build, fresh);
	return coverage->judged_methods < coverage->methods;
}

struct blind_spot find_blind_spot(struct reader *reader, const int64_t builds[2], bool own,
				  bool fresh)
{
	struct blind_spot spot = { 0 };

	if (builds[BEFORE] == builds[AFTER])
		return spot;
	spot = hiding_all(reader, AFTER, why_skipped(reader, builds[AFTER]));
	if (!spot.kinds)
		spot = hiding_all(reader, BEFORE, why_skipped(reader, builds[BEFORE]));
	if (spot.kinds || (!has_gaps(reader, builds[BEFORE]) && !has_gaps(reader, builds[AFTER]) &&
			   !may_lack_methods(reader, builds[AFTER], fresh)))
		return spot;

	const struct exposure *exposure = exposure_get(reader, builds, own, fresh);

	if (!exposure)
		return spot;
	spot = hiding_all(reader, AFTER, find_skipped_root(reader, builds[AFTER], exposure));
	LIST_FOREACH (root, exposure->roots)
		look_at(reader, builds, root, &spot);
	analysis_release(&exposure->base);
	look_at_unknown_code(reader, builds, own, &spot);
	return spot;
}

static struct no_data find_lost_assembly(struct reader *reader, const struct baseline *baseline,
					 int64_t build)
{
	struct arena *arena = reader_arena(reader);
	AUTO_MAP struct map own = { 0 };

	baseline_list_own_assemblies(reader, build, &own);
	LIST_FOREACH (name, baseline->assemblies) {
		if (!map_find_text(&own, *name))
			return (struct no_data){
				no_data_causes[CAUSE_NOT_ANALYZED],
				arena_printf(
					arena,
					"The baseline has %s as own code, and that build has "
					"not. Include the assembly; or if it is gone, write the "
					"baseline again.",
					*name),
			};
	}
	return (struct no_data){ 0 };
}

static bool baseline_inlines_in(struct baseline_names *names, const struct baseline *baseline,
				const struct stored_body *caller)
{
	struct stored_calls calls = body_calls(names->reader, caller);

	LIST_FOREACH (call, calls) {
		const struct baseline_site key = baseline_site_key(names, caller, call);
		const struct baseline_site *site = baseline_find(baseline, &key);

		for (size_t i = 0; site && i < site->verdicts.count; i++) {
			if (site->verdicts.items[i].inlined)
				return true;
		}
	}
	return false;
}

static struct no_data find_skipped_caller(struct reader *reader, const struct baseline *baseline,
					  int64_t build)
{
	struct baseline_names names = { reader, .arena = reader_arena(reader) };
	struct no_data found = { 0 };

	if (baseline->mode != MODE_ANALYZE || !may_lack_methods(reader, build, true))
		return found;

	struct calling_bodies callers = own_calling_bodies(reader, build);
	for (size_t i = 0; i < callers.count && !found.cause; i++) {
		const struct stored_body *caller = stored_body(reader, callers.items[i].body);
		struct no_data skipped = why_method_skipped(reader, build, caller);

		if (skipped.cause && baseline_inlines_in(&names, baseline, caller))
			found = skipped;
	}
	map_free(&names.by_method);
	return found;
}

/* A baseline does not tell which methods were edited, so any gap in own code counts. */
struct blind_spot find_baseline_blind_spot(struct reader *reader, const struct baseline *baseline,
					   int64_t build)
{
	struct no_data gap = own_coverage(reader, build, true)->gap;

	if (!gap.cause)
		gap = find_lost_assembly(reader, baseline, build);
	if (!gap.cause)
		gap = find_skipped_caller(reader, baseline, build);
	return hiding_all(reader, AFTER, gap);
}
