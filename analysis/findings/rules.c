#include "analysis/findings/rules.h"

#include "common/map.h"
#include "common/text.h"
#include "dotnet/jit/limits.h"

#include <inttypes.h>

#define JUST_OVER_PERCENT 25
#define SPENDERS_SHOWN 3

/* Users know these by their codes, from IW001, so a new one goes last. */
enum {
	AGGRESSIVE_REFUSED,
	OUT_OF_BUDGET,
	JUST_TOO_LARGE,
	HANDLER,
	CACHED_REFUSAL,
	INDIRECT_CALL,
	DEBUG_BUILD,
	HOT_REFUSAL,
};

const char *const finding_rule_names[] = {
	[AGGRESSIVE_REFUSED] = "aggressive_refused",
	[OUT_OF_BUDGET] = "out_of_budget",
	[JUST_TOO_LARGE] = "just_too_large",
	[HANDLER] = "handler",
	[CACHED_REFUSAL] = "cached_refusal",
	[INDIRECT_CALL] = "indirect_call",
	[DEBUG_BUILD] = "debug_build",
	[HOT_REFUSAL] = "hot_refusal",
	NULL,
};

static bool can_be_changed(const struct refused_call *call, const struct stored_body *body)
{
	return !call->own || (body->flags & BODY_OWN);
}

/* "too many locals" is also said of a callee, and then holds under every root, or of a guess. */
static bool is_out_of_budget(const struct refused_call *call)
{
	return (call->reason_flags & REASON_BUDGET) &&
	       !(call->node->flags & (NODE_FAIL_ALWAYS | NODE_UNNAMED_GUESS));
}

/* A root that is out of room gets one finding, and its calls none. */
static bool callee_can_help(const struct refused_call *call)
{
	if (call->node->flags & NODE_UNNAMED_GUESS)
		return false;
	return !(call->node->call->flags & CALL_DELEGATE) && !is_out_of_budget(call) &&
	       !(call->reason_flags & REASON_INDIRECT) && can_be_changed(call, call->node->callee);
}

static bool is_aggressive(const struct refused_call *call)
{
	return callee_can_help(call) && (call->node->callee->flags & BODY_AGGRESSIVE_INLINING);
}

static void describe_aggressive(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "%s has AggressiveInlining but is not inlined into %s: %s",
		      subject->callee, subject->caller, subject->reason);
}

/* A method whose inlines used up a root's budget. */
struct spender {
	int64_t method;
	int64_t il_size; /* with all that was inlined into it */
	int times;
};

struct spenders LIST_OF(struct spender);

static int larger_spender_first(const void *left, const void *right)
{
	const struct spender *a = left;
	const struct spender *b = right;

	return COMPARE(b->il_size, a->il_size) ?: COMPARE(a->method, b->method);
}

static struct spenders find_spenders(const struct finding_subject *subject, struct arena *arena)
{
	struct stored_tree tree = read_tree(subject->reader, subject->tree, arena);
	bool forced_are_free = text_equal(subject->reason, REASON_BUDGET_TEXT);
	AUTO_MAP struct map by_method = { 0 };
	struct spenders spenders = { 0 };

	LIST_FOREACH (node, tree.nodes) {
		const struct tree_node *parent = parent_node(&tree, node);
		struct spender *spender;

		if (node->reason || (forced_are_free && is_forced_from_root(&tree, node)))
			continue;
		if (parent && !(forced_are_free && is_forced_from_root(&tree, parent)))
			continue;
		spender = map_ensure_id(&by_method, node->callee->method, sizeof(*spender), NULL);
		spender->method = node->callee->method;
		spender->il_size += node->il_with_inlines;
		spender->times++;
	}
	MAP_FOREACH (struct spender, spender, &by_method)
		LIST_ADD(arena, spenders, *spender);
	LIST_SORT(spenders, larger_spender_first);
	return spenders;
}

static void describe_budget(const struct finding_subject *subject, struct buffer *message)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct spenders spenders = find_spenders(subject, &arena);

	buffer_printf(message, "%s has no room to inline %s", subject->root, subject->callee);
	if (subject->site_count > 1)
		buffer_printf(message, " and %zu more", subject->site_count - 1);
	buffer_printf(message, " (%s)", subject->refusal.reason);
	for (size_t i = 0; i < spenders.count && i < SPENDERS_SHOWN; i++) {
		const struct spender *spender = &spenders.items[i];

		buffer_printf(message, "%s %s (%" PRId64 " bytes in %d call%s)",
			      i == 0 ? "; the most IL went to" : ",",
			      method_name(subject->reader, spender->method), spender->il_size,
			      spender->times, spender->times == 1 ? "" : "s");
	}
}

static bool is_just_over(int64_t size, int64_t limit)
{
	return size > limit && size * 100 <= limit * (100 + JUST_OVER_PERCENT);
}

static bool is_just_too_large(const struct refused_call *call)
{
	int64_t size = call->node->callee->il_size;

	if (!callee_can_help(call) || (call->reason_flags & REASON_HANDLER) ||
	    !text_equal(call->reason, REASON_SIZE_TEXT))
		return false;
	return is_just_over(size, SIZE_LIMIT) ||
	       (call->tree->mode == MODE_TIERED && is_just_over(size, SIZE_LIMIT_PROFILED));
}

static void describe_size(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "%s, at %" PRId64 " IL bytes, is just too large to inline into %s",
		      subject->callee, subject->refusal.callee_il_size, subject->caller);
}

static bool has_handler(const struct refused_call *call)
{
	return callee_can_help(call) && (call->reason_flags & REASON_HANDLER);
}

static void describe_handler(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "%s cannot be inlined into %s because of its %s block",
		      subject->callee, subject->caller,
		      subject->refusal.callee_flags & BODY_HAS_CATCH ? "catch" : "finally");
}

static bool is_cached(const struct refused_call *call)
{
	return callee_can_help(call) && call->node->reason == CACHED_REASON_ID &&
	       !text_equal(call->reason, REASON_SIZE_TEXT);
}

static void describe_cached(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "%s is not inlined into %s because the JIT remembers refusing it",
		      subject->callee, subject->caller);
	if (!text_equal(subject->reason, REASON_CACHED_TEXT))
		buffer_printf(message, ": %s", subject->reason);
}

static bool is_indirect(const struct refused_call *call)
{
	unsigned dispatch = call->node->call->flags & (CALL_VIRTUAL | CALL_DELEGATE);

	return (call->reason_flags & REASON_INDIRECT) && dispatch == CALL_VIRTUAL &&
	       can_be_changed(call, call->node->caller);
}

static void describe_indirect(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "the call to %s in %s finds its target only at run time",
		      subject->callee, subject->caller);
}

static bool is_debug_build(const struct stored_module *module)
{
	return module->flags & MODULE_DEBUG;
}

static void describe_debug_build(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "%s is a Debug build, so none of its code is optimised or inlined",
		      subject->assembly ?: "an assembly");
}

static bool is_any_other(const struct refused_call *call)
{
	return !is_out_of_budget(call);
}

static void describe_any_other(const struct finding_subject *subject, struct buffer *message)
{
	buffer_printf(message, "%s is not inlined into %s: %s", subject->callee, subject->caller,
		      subject->reason);
}

const struct finding_rule finding_rules[] = {
	{ OUT_OF_BUDGET, FINDING_PER_ROOT, is_out_of_budget, .describe = describe_budget,
	  .weight = 12, .summary = "A method ran out of the JIT's budget for inlining." },
	{ AGGRESSIVE_REFUSED, FINDING_PER_SITE, is_aggressive, .describe = describe_aggressive,
	  .weight = 16, .summary = "A method with AggressiveInlining is not inlined." },
	{ JUST_TOO_LARGE, FINDING_PER_SITE, is_just_too_large, .describe = describe_size,
	  .weight = 3, .samples = SAMPLES_IF_INLINED_ELSEWHERE,
	  .summary = "A method is just too large to be inlined." },
	{ HANDLER, FINDING_PER_SITE, has_handler, .describe = describe_handler, .weight = 6,
	  .summary = "A catch or finally block keeps a method from being inlined." },
	{ CACHED_REFUSAL, FINDING_PER_SITE, is_cached, .describe = describe_cached, .weight = 2,
	  .summary = "The JIT repeats an earlier refusal of a method." },
	{ INDIRECT_CALL, FINDING_PER_SITE, is_indirect, .describe = describe_indirect, .weight = 1,
	  .samples = SAMPLES_IF_INLINED_ELSEWHERE,
	  .summary = "A virtual or interface call is inlined nowhere." },
	{ DEBUG_BUILD, FINDING_PER_MODULE, .matches_module = is_debug_build,
	  .describe = describe_debug_build, .module_remedy = REMEDY_BUILD_RELEASE,
	  .summary = "An assembly was built without optimisation." },
	/* This takes whatever is left, so it stays last. */
	{ HOT_REFUSAL, FINDING_PER_SITE, is_any_other, .describe = describe_any_other, .weight = 1,
	  .samples = SAMPLES_ALWAYS_NEEDED,
	  .summary = "A call with a notable share of the CPU is not inlined." },
	{ 0 },
};
