#include "analysis/changes/blind_spot.h"

#include "analysis/baseline/names.h"
#include "analysis/changes/exposure.h"
#include "analysis/coverage/diagnosis.h"
#include "analysis/coverage/skipped.h"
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

struct blind_spot find_blind_spot(struct reader *reader, const int64_t builds[2], bool own,
				  bool fresh)
{
	struct blind_spot spot = { 0 };

	if (builds[BEFORE] == builds[AFTER])
		return spot;
	spot = hiding_all(reader, AFTER, why_skipped(reader, builds[AFTER]));
	if (!spot.kinds)
		spot = hiding_all(reader, BEFORE, why_skipped(reader, builds[BEFORE]));
	if (spot.kinds || (!has_gaps(reader, builds[BEFORE]) && !has_gaps(reader, builds[AFTER])))
		return spot;

	const struct exposure *exposure = exposure_get(reader, builds, own, fresh);

	if (!exposure)
		return spot;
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

/* A baseline does not tell which methods were edited, so any gap in own code counts. */
struct blind_spot find_baseline_blind_spot(struct reader *reader, const struct baseline *baseline,
					   int64_t build)
{
	struct no_data gap = own_coverage(reader, build, true)->gap;

	return hiding_all(reader, AFTER,
			  gap.cause ? gap : find_lost_assembly(reader, baseline, build));
}
