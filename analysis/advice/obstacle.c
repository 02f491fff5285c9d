#include "analysis/advice/obstacle.h"

#include "common/text.h"
#include "dotnet/jit/limits.h"

static bool was_weighed(const struct reason_entry *entry)
{
	return (entry->flags & REASON_SIZE) || text_equal(entry->text, REASON_UNPROFITABLE_TEXT);
}

static enum obstacle indirection(const struct refusal_facts *facts,
				 const struct reason_entry *entry)
{
	unsigned call_flags = facts->refusal.call_flags;

	if (call_flags & CALL_DELEGATE)
		return OBSTACLE_DELEGATE;
	if (entry->scope == REASON_IN_CALLEE)
		return OBSTACLE_NO_IL;
	if ((call_flags & CALL_CONSTRAINED) && (facts->root_is_shared || !facts->callee_is_generic))
		return OBSTACLE_SHARED_GENERIC;
	if (call_flags & CALL_VIRTUAL)
		return facts->callee_is_generic ? OBSTACLE_GENERIC_VIRTUAL : OBSTACLE_VIRTUAL;
	/* An unplaced call has no flags. */
	if (!text_equal(entry->text, REASON_POINTER_TEXT))
		return facts->callee_is_generic ? OBSTACLE_GENERIC_VIRTUAL : OBSTACLE_VIRTUAL;
	if (facts->refusal.callee_il_size > 0 || facts->callee_is_generic)
		return OBSTACLE_AS_GIVEN;
	return OBSTACLE_FUNCTION_POINTER;
}

/* The JIT may stop at size, profit or budget, before it meets what no attribute lifts. */
static enum obstacle obstacle_in_il(const struct refusal_facts *facts,
				    const struct reason_entry *entry)
{
	const struct refusal *refusal = &facts->refusal;

	if (refused_for_handler(refusal))
		return facts->callee_is_state_machine ? OBSTACLE_STATE_MACHINE : OBSTACLE_HANDLER;
	if (!was_weighed(entry) && !text_equal(entry->text, REASON_BUDGET_TEXT))
		return OBSTACLE_AS_GIVEN;
	if (refusal->callee_awaits)
		return OBSTACLE_AWAIT;
	if ((refusal->callee_flags & BODY_HAS_LOCALLOC) && !asks_for_inlining(refusal))
		return OBSTACLE_STACKALLOC;
	return OBSTACLE_AS_GIVEN;
}

static enum obstacle obstacle_in_reason(const struct refusal_facts *facts,
					const struct reason_entry *entry)
{
	if (entry->flags & REASON_CACHED)
		return OBSTACLE_FORGOTTEN;
	if (text_equal(entry->text, REASON_BUDGET_TEXT))
		return OBSTACLE_BUDGET;
	if (text_equal(entry->text, REASON_LOCALS_TEXT))
		return facts->holds_everywhere ? OBSTACLE_CALLEE_LOCALS : OBSTACLE_ROOT_LOCALS;
	if ((entry->flags & REASON_EXACT_TYPES) && facts->root_is_shared)
		return OBSTACLE_SHARED_GENERIC;
	return OBSTACLE_AS_GIVEN;
}

/* A thunk takes its method's attributes, so NoInlining is still the method's own obstacle. */
static bool judged_thunk(const struct refusal *refusal, const struct reason_entry *entry)
{
	return refusal->of_thunk &&
	       (was_weighed(entry) || (entry->flags & (REASON_HANDLER | REASON_CACHED)));
}

static bool is_unoptimized(const struct refusal *refusal)
{
	return text_equal(refusal->reason, REASON_CACHED_TEXT) &&
	       (refusal->callee_flags & BODY_NO_OPTIMIZATION) &&
	       !(refusal->callee_flags & BODY_NO_INLINING) &&
	       jit_limits_of(refusal->runtime).refuses_no_optimization;
}

enum obstacle obstacle_of(const struct refusal_facts *facts)
{
	const struct refusal *refusal = &facts->refusal;
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (!entry)
		return OBSTACLE_UNKNOWN_REASON;
	if (refusal->of_unnamed_guess)
		return OBSTACLE_UNNAMED_GUESS;
	if (judged_thunk(refusal, entry))
		return OBSTACLE_THUNK;
	if (entry->flags & REASON_INDIRECT)
		return indirection(facts, entry);
	if (facts->callee_is_dynamic && (entry->flags & REASON_CACHED))
		return OBSTACLE_DYNAMIC_METHOD;
	if (is_unoptimized(refusal))
		return OBSTACLE_NO_OPTIMIZATION;
	return obstacle_in_il(facts, entry) ?: obstacle_in_reason(facts, entry);
}
