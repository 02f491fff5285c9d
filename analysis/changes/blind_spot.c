#include "analysis/changes/blind_spot.h"

#include "analysis/changes/exposure.h"
#include "analysis/coverage/coverage.h"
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

struct blind_spot find_blind_spot(struct reader *reader, const int64_t builds[2], bool own,
				  bool fresh)
{
	struct blind_spot spot = { 0 };

	if (builds[BEFORE] == builds[AFTER] ||
	    (!has_gaps(reader, builds[BEFORE]) && !has_gaps(reader, builds[AFTER])))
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
