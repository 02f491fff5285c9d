#include "analysis/trust.h"

#include "store/read/builds.h"

static bool is_predicted(struct reader *reader, int64_t build)
{
	return stored_build(reader, build)->origin == ORIGIN_PREDICTED;
}

static bool is_indirect(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	return entry && (entry->flags & REASON_INDIRECT);
}

/* The JIT may have weighed a callee, and declined, before it saw what rules it out. */
static bool holds_under_any_profile(const struct refusal *refusal)
{
	if (is_indirect(refusal))
		return false;
	return !reason_depends_on_profile(refusal) || reason_shown_by_il(refusal);
}

bool is_doubtful_prediction(struct reader *reader, int64_t build, const struct refusal *refusal)
{
	return is_predicted(reader, build) && !holds_under_any_profile(refusal);
}

const char *trust_in_decision(struct reader *reader, int64_t build, const struct refusal *refusal)
{
	if (!is_predicted(reader, build))
		return NULL;
	if (!refusal->reason)
		return "A predicted inline is likely: running code mostly makes it too, unless the "
		       "call is cold there.";
	if (holds_under_any_profile(refusal))
		return "No profile changes a refusal for a handler, NoInlining, over 1,024 IL bytes "
		       "or the like, so that prediction is reliable.";
	if (is_indirect(refusal))
		return "A predicted refusal of a virtual, interface or delegate call is unreliable: "
		       "with a profile, the JIT inlines the usual target behind a guard.";
	return "A predicted refusal for size, profit or budget is unreliable: with a profile, the "
	       "JIT inlines much more at hot calls.";
}

const char *trust_in_silence(struct reader *reader, int64_t build)
{
	if (!is_predicted(reader, build))
		return NULL;
	return "Where a prediction has no decision, running code may have one: its type arguments "
	       "and static fields can differ.";
}

const char *trust_in_finding(struct reader *reader, int64_t build, const struct refusal *refusal,
			     bool has_samples)
{
	if (!has_samples || !is_doubtful_prediction(reader, build, refusal))
		return trust_in_decision(reader, build, refusal);
	if (is_indirect(refusal))
		return "Samples show the running code making a predicted virtual, interface or "
		       "delegate call. It may still inline another target there, behind a guard, or "
		       "have guessed this one and found it too large.";
	return "Samples show the running code making a call that was predicted to be refused for size, profit or budget. With a profile, the real reason is mostly that the JIT finds the inline unprofitable, and not the callee's size.";
}
