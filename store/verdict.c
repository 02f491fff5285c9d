#include "store/verdict.h"

#include <stdbool.h>
#include <stddef.h>

const char *const verdict_names[] = { "inlined", "refused", "mixed", "guarded", NULL };
const char *const placement_names[] = { "exact", "inferred", "unplaced", NULL };
const char *const origin_names[] = { "observed", "precompiled", "predicted", NULL };

int64_t most_telling_reason(int64_t earlier, int64_t later)
{
	return later && (!earlier || earlier == CACHED_REASON_ID) ? later : earlier;
}

void site_tally_add(struct site_tally *tally, int64_t reason, unsigned flags)
{
	bool guarded = !reason && (flags & NODE_GUARDED);

	tally->inlined += !reason;
	tally->guarded += guarded;
	tally->refused += reason != 0;
	tally->reason = most_telling_reason(tally->reason, reason);
	if (flags & NODE_INFERRED) {
		tally->inferred_inlined += !reason;
		tally->inferred_guarded += guarded;
		tally->inferred_refused += reason != 0;
	}
}

void site_tally_merge(struct site_tally *tally, const struct site_tally *other, int sign)
{
	tally->inlined += sign * other->inlined;
	tally->guarded += sign * other->guarded;
	tally->refused += sign * other->refused;
	tally->reason = most_telling_reason(tally->reason, other->reason);
	tally->inferred_inlined += sign * other->inferred_inlined;
	tally->inferred_guarded += sign * other->inferred_guarded;
	tally->inferred_refused += sign * other->inferred_refused;
}

enum verdict site_verdict(const struct site_tally *tally)
{
	if (tally->refused > 0)
		return tally->inlined > 0 ? VERDICT_MIXED : VERDICT_REFUSED;
	if (tally->inlined > 0)
		return tally->guarded > 0 ? VERDICT_GUARDED : VERDICT_INLINED;
	return VERDICT_NONE;
}

enum placement_kind decision_placement(int64_t il_offset, unsigned flags)
{
	if (il_offset == NO_VALUE)
		return PLACEMENT_UNPLACED;
	return flags & NODE_INFERRED ? PLACEMENT_INFERRED : PLACEMENT_EXACT;
}

enum placement_kind site_placement(const struct site_tally *tally)
{
	const struct site_tally exact = {
		.inlined = tally->inlined - tally->inferred_inlined,
		.guarded = tally->guarded - tally->inferred_guarded,
		.refused = tally->refused - tally->inferred_refused,
	};
	enum verdict verdict = site_verdict(tally);

	if (verdict == VERDICT_NONE)
		return PLACEMENT_NONE;
	return site_verdict(&exact) == verdict ? PLACEMENT_EXACT : PLACEMENT_INFERRED;
}

enum verdict_origin origin_of_mode(enum process_mode mode)
{
	return mode == MODE_ANALYZE ? ORIGIN_PREDICTED : ORIGIN_OBSERVED;
}
