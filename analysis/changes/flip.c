#include "analysis/changes/flip.h"

#include "analysis/refusal.h"
#include "common/text.h"
#include "dotnet/jit/limits.h"
#include "store/flags.h"

/* With profile data, smaller growth than this explains no more than the traffic does. */
#define TELLING_GROWTH_PERCENT 10

const char *const change_kind_names[] = { "regression", "new_refusal", "improvement", "drift",
					  NULL };

static const struct {
	const char *worse;
	const char *better; /* NULL if it reads the same */
} cause_texts[] = {
	[CAUSE_NO_INLINING] = { "callee gained NoInlining", "callee lost NoInlining" },
	[CAUSE_CATCH] = { "callee gained a catch handler", "callee lost its catch handler" },
	[CAUSE_SYNCHRONIZED] = { "callee gained Synchronized", "callee lost Synchronized" },
	[CAUSE_FINALLY] = { "callee gained a finally handler", "callee lost its finally handler" },
	[CAUSE_LOCALLOC] = { "callee gained a stackalloc", "callee lost its stackalloc" },
	[CAUSE_AGGRESSIVE_INLINING] = { "callee lost AggressiveInlining",
					"callee gained AggressiveInlining" },
	[CAUSE_VIRTUAL] = { "call became virtual", "call became direct" },
	[CAUSE_SIZE] = { "callee grew", "callee shrank" },
	[CAUSE_ROOT] = { "root changed", NULL },
	[CAUSE_CALLER] = { "caller changed", NULL },
	[CAUSE_FIXED_REASON] = { "new obstacle", "obstacle is gone" },
	[CAUSE_NEW_CALL] = { "call is new", NULL },
	[CAUSE_PROFILE] = { "no visible cause", NULL },
	[CAUSE_GUARDED_TARGET] = { "guarded target changed", NULL },
	[CAUSE_DISAGREEMENT] = { "compilations of one build disagree", NULL },
	[CAUSE_NEW_CALLEE] = { "callee is not in the old build's final code", NULL },
	[CAUSE_RUNTIME_ASYNC] = { "callee has runtime async in only one build", NULL },
	[CAUSE_RUNTIME] = { "runtime changed", NULL },
	[CAUSE_CALLEE] = { "callee changed", NULL },
};

const char *change_cause_text(enum change_kind kind, enum change_cause cause)
{
	if (kind == CHANGE_IMPROVEMENT && cause_texts[cause].better)
		return cause_texts[cause].better;
	return cause_texts[cause].worse;
}

static bool reason_has(const char *reason, unsigned flags)
{
	const struct reason_entry *entry = reason_lookup(reason);

	return entry && (entry->flags & flags);
}

static bool gained(const struct flip *flip, unsigned flag)
{
	return (flip->refused.callee_flags & flag) && !(flip->inlined.callee_flags & flag);
}

/* The JIT weighed the callee and found it too costly. */
static bool is_about_cost(const char *reason)
{
	return text_equal(reason, REASON_UNPROFITABLE_TEXT) ||
	       reason_has(reason, REASON_SIZE | REASON_BUDGET | REASON_CACHED);
}

static bool is_fixed_reason(const struct flip *flip)
{
	const struct refusal refusal = {
		.reason = flip->reason,
		.runtime = flip->runtime,
		.callee_il_size = flip->refused.callee_il_size,
		.callee_flags = flip->refused.callee_flags,
		.call_flags = flip->refused.call_flags,
	};

	return flip->reason && !reason_depends_on_profile(&refusal);
}

static bool catch_blocks(const struct flip *flip, const struct flip_side *side)
{
	return handler_blocks(flip->runtime, side->callee_flags & ~(unsigned)BODY_HAS_FINALLY);
}

static bool find_absolute_obstacle(const struct flip *flip, enum change_cause *cause)
{
	if (gained(flip, BODY_NO_INLINING))
		*cause = CAUSE_NO_INLINING;
	else if (catch_blocks(flip, &flip->refused) && !catch_blocks(flip, &flip->inlined))
		*cause = CAUSE_CATCH;
	else if (gained(flip, BODY_SYNCHRONIZED))
		*cause = CAUSE_SYNCHRONIZED;
	else if (gained(flip, BODY_HAS_FINALLY) && reason_has(flip->reason, REASON_HANDLER))
		*cause = CAUSE_FINALLY;
	else
		return false;
	return true;
}

static bool crosses_size_limit(int64_t smaller, int64_t larger)
{
	static const int64_t limits[] = { SIZE_ALWAYS_INLINED, SIZE_LIMIT, SIZE_LIMIT_PROFILED_ROOT,
					  SIZE_LIMIT_PROFILED };

	for (size_t i = 0; i < ARRAY_LENGTH(limits); i++)
		if (smaller <= limits[i] && larger > limits[i])
			return true;
	return false;
}

static bool growth_explains(const struct flip *flip)
{
	int64_t smaller = flip->inlined.callee_il_size;
	int64_t larger = flip->refused.callee_il_size;

	if (smaller <= 0 || larger <= smaller)
		return false;
	if (!flip->profiled || crosses_size_limit(smaller, larger))
		return true;
	if (text_equal(flip->reason, REASON_SIZE_TEXT))
		return false;
	return (larger - smaller) * 100 >= smaller * TELLING_GROWTH_PERCENT;
}

static bool find_cost_in_callee(const struct flip *flip, enum change_cause *cause)
{
	if (gained(flip, BODY_HAS_LOCALLOC) && flip->reason && strstr(flip->reason, "localloc")) {
		*cause = CAUSE_LOCALLOC;
		return true;
	}
	if (!is_about_cost(flip->reason))
		return false;
	if (flip->inlined.callee_flags & ~flip->refused.callee_flags & BODY_AGGRESSIVE_INLINING)
		*cause = CAUSE_AGGRESSIVE_INLINING;
	else if (gained(flip, BODY_HAS_CATCH))
		*cause = CAUSE_CATCH;
	else if (gained(flip, BODY_HAS_FINALLY))
		*cause = CAUSE_FINALLY;
	else if (growth_explains(flip))
		*cause = CAUSE_SIZE;
	else
		return false;
	return true;
}

/* Arguments that are constant or of a known type sway the JIT, but not its limit on size. */
static bool caller_can_explain(const struct flip *flip)
{
	return !text_equal(flip->reason, REASON_SIZE_TEXT) &&
	       (!flip->profiled || is_fixed_reason(flip));
}

static bool find_cause_at_call(const struct flip *flip, enum change_cause *cause)
{
	bool became_virtual = flip->refused.call_flags & ~flip->inlined.call_flags & CALL_VIRTUAL;

	if (flip->guarded || !flip->reason)
		return false;
	if (became_virtual && reason_has(flip->reason, REASON_INDIRECT))
		*cause = CAUSE_VIRTUAL;
	else if (flip->root_changed && reason_has(flip->reason, REASON_BUDGET))
		*cause = CAUSE_ROOT;
	else if (flip->caller_changed && caller_can_explain(flip))
		*cause = CAUSE_CALLER;
	else if (is_fixed_reason(flip))
		*cause = CAUSE_FIXED_REASON;
	else
		return false;
	return true;
}

static struct blame drift(const struct flip *flip)
{
	if (flip->guarded && (!flip->same_guess || reason_has(flip->reason, REASON_INDIRECT)))
		return (struct blame){ .cause = CAUSE_GUARDED_TARGET };
	return (struct blame){ .cause = flip->unanimous ? CAUSE_PROFILE : CAUSE_DISAGREEMENT };
}

static const char *obstacle_on(const char *runtime, const struct flip_side *side)
{
	return reason_shown_by_il(&(struct refusal){ .runtime = runtime,
						     .callee_il_size = side->callee_il_size,
						     .callee_flags = side->callee_flags });
}

/* One runtime could never inline this callee, and the other can inline it as it stands. */
static bool only_runtime_forbids(const struct flip *flip)
{
	return flip->other_runtime && flip->reason && !reason_has(flip->reason, REASON_INDIRECT) &&
	       obstacle_on(flip->runtime, &flip->inlined) &&
	       !obstacle_on(flip->other_runtime, &flip->inlined);
}

/* The callee may have shrunk since its line was written, and now have grown by less. */
static bool old_size_may_hide_growth(const struct flip *flip)
{
	int64_t inlined = flip->inlined.callee_il_size;
	int64_t refused = flip->refused.callee_il_size;

	return flip->sizes_may_be_old && !flip->profiled && is_about_cost(flip->reason) &&
	       refused > 0 && refused < inlined;
}

static struct blame blame_code(const struct flip *flip)
{
	struct blame blame = { .explained = true };

	if (flip->code_identical)
		return drift(flip);
	/* One verdict is on the code that starts a state machine, and one on the whole method. */
	if (((flip->inlined.callee_flags ^ flip->refused.callee_flags) & BODY_ASYNC) &&
	    !gained(flip, BODY_NO_INLINING))
		return (struct blame){ .cause = CAUSE_RUNTIME_ASYNC };
	if (find_absolute_obstacle(flip, &blame.cause)) {
		blame.certain = true;
		return blame;
	}
	if (only_runtime_forbids(flip))
		return (struct blame){ CAUSE_RUNTIME, .explained = true, .certain = true };
	if (!flip->unanimous)
		return drift(flip);
	if (find_cost_in_callee(flip, &blame.cause)) {
		blame.certain = is_fixed_reason(flip);
		return blame;
	}
	if (find_cause_at_call(flip, &blame.cause))
		return blame;
	blame.cause = CAUSE_CALLEE;
	return old_size_may_hide_growth(flip) ? blame : drift(flip);
}

static bool callee_is_edited(const struct flip *flip)
{
	return !flip->in_framework.callee &&
	       flip->inlined.callee_il_size != flip->refused.callee_il_size;
}

/* Whether what `cause` blames came with the runtime, or there is nothing else left to blame. */
static bool comes_with_runtime(const struct flip *flip, enum change_cause cause)
{
	switch (cause) {
	case CAUSE_NO_INLINING:
	case CAUSE_CATCH:
	case CAUSE_SYNCHRONIZED:
	case CAUSE_FINALLY:
	case CAUSE_LOCALLOC:
	case CAUSE_AGGRESSIVE_INLINING:
	case CAUSE_SIZE:
	case CAUSE_CALLEE:
		return flip->in_framework.callee;
	case CAUSE_VIRTUAL:
	case CAUSE_CALLER:
		return flip->in_framework.caller;
	case CAUSE_ROOT:
		return flip->in_framework.root;
	case CAUSE_FIXED_REASON:
		return !callee_is_edited(flip);
	case CAUSE_PROFILE:
		return !flip->profiled && flip->reason && !callee_is_edited(flip) &&
		       (!flip->caller_changed || flip->in_framework.caller) &&
		       (!flip->root_changed || flip->in_framework.root);
	default:
		return false;
	}
}

struct blame flip_blame(const struct flip *flip)
{
	struct blame blame = blame_code(flip);

	if (flip->other_runtime && comes_with_runtime(flip, blame.cause))
		return (struct blame){ CAUSE_RUNTIME, .explained = true, .certain = blame.certain };
	return blame;
}

bool flip_is_new_refusal(const char *reason, const struct flip_side *refused)
{
	const struct reason_entry *entry = reason_lookup(reason);

	if (refused->callee_flags & (BODY_NO_INLINING | BODY_NEVER_RETURNS))
		return false;
	if (refused->call_flags & (CALL_LEADS_TO_THROW | CALL_IN_HANDLER | CALL_DELEGATE))
		return false;
	/* The JIT may have weighed the callee before it looked for a handler. */
	if (handler_blocks(NULL, refused->callee_flags))
		return !reason_has(reason, REASON_INDIRECT);
	if (!entry || entry->scope != REASON_IN_CALLEE ||
	    text_equal(reason, REASON_UNPROFITABLE_TEXT))
		return false;
	return !(entry->flags & (REASON_HARMLESS | REASON_INDIRECT | REASON_CACHED));
}
