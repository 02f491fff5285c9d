/* Puts an obstacle into words. These state facts: whatever asks for an edit is in remedies.c. */
#include "analysis/advice/obstacle.h"
#include "common/text.h"
#include "dotnet/jit/limits.h"

#include <inttypes.h>

#define GUESSES " With profile data, a hot call with one usual target is inlined behind a check."

static const char *const fixed_texts[] = {
	[OBSTACLE_UNKNOWN_REASON] = "This version of inlinewatch does not know this reason; it is "
				    "shown as the runtime gave it.",
	[OBSTACLE_DYNAMIC_METHOD] =
		"The callee is a dynamic method, generated at run time, and the "
		"runtime never inlines one.",
	[OBSTACLE_STATE_MACHINE] = "The callee is the body of an async method or an iterator. The "
				   "compiler wraps it in a try block, so it is not inlined.",
	[OBSTACLE_THUNK] =
		"The call goes through a thunk, which the runtime writes to wrap the method "
		"in a task, and the JIT refused that thunk. No attribute helps. Only a direct "
		"call that is awaited at once has no thunk, and not in an async void method "
		"or an async iterator.",
	[OBSTACLE_NO_OPTIMIZATION] =
		"The callee is marked NoOptimization, which this runtime takes "
		"for NoInlining too.",
	[OBSTACLE_AWAIT] = "The callee has an await, and an async method is inlined only if it has "
			   "none.",
	[OBSTACLE_STACKALLOC] =
		"The callee has a stackalloc, which the JIT inlines only at a constant "
		"size of up to 32 bytes and outside loops, whatever the attributes.",
	[OBSTACLE_DELEGATE] = "This calls a delegate. Its Invoke has no body, which means no IL to "
			      "inline, and the JIT does not know the method behind it." GUESSES,
	[OBSTACLE_NO_IL] =
		"The callee has no body, which means no IL to inline: it is extern, part "
		"of the runtime, or a delegate's Invoke.",
	[OBSTACLE_FUNCTION_POINTER] = "The call goes through a function pointer, so its target is "
				      "known only at run time.",
	[OBSTACLE_VIRTUAL] = "The JIT could not work out the target of this virtual or interface "
			     "call." GUESSES,
	[OBSTACLE_GENERIC_VIRTUAL] = "The callee is virtual and has type parameters of its own, so "
				     "each call looks its target up at run time.",
	[OBSTACLE_SHARED_GENERIC] =
		"The caller is generic, and one of its type arguments is a "
		"reference type. All reference types share one machine code, which "
		"has to look up what this call needs at run time, even if the type "
		"that it calls is a struct.",
	[OBSTACLE_CALLEE_LOCALS] = "The callee has more than 32 locals.",
	[OBSTACLE_ROOT_LOCALS] =
		"The root, which is the method being compiled, has taken on as many "
		"locals as the JIT tracks, counting those of its earlier inlines.",
};

static void describe_size(const struct refusal *refusal, struct buffer *out)
{
	struct jit_limits limits = jit_limits_of(refusal->runtime);
	int64_t size = refusal->callee_il_size;

	buffer_printf(out, "The callee has %" PRId64 " IL bytes", size);
	if (size <= SIZE_LIMIT) {
		buffer_printf(out,
			      ", within the usual limit of %d; but on a path that ends in a throw "
			      "the limit is %d.",
			      SIZE_LIMIT, SIZE_LIMIT_THROWING);
		return;
	}
	if (size > SIZE_LIMIT_PROFILED) {
		buffer_printf(out, ", over both limits: %d, and %d with profile data.", SIZE_LIMIT,
			      SIZE_LIMIT_PROFILED);
		return;
	}
	buffer_printf(out, ", %" PRId64 " over the limit of %d. With profile data the limit is %d",
		      size - SIZE_LIMIT, SIZE_LIMIT, SIZE_LIMIT_PROFILED);
	if (size <= limits.size_limit_profiled_root)
		buffer_printf(out, " (%d if only the root has any)",
			      limits.size_limit_profiled_root);
	buffer_add_text(out, ", so this call is probably cold, or was compiled without a profile.");
	if (!limits.profiles_by_default)
		buffer_add_text(out,
				" This runtime collects profiles only with DOTNET_TieredPGO=1.");
}

static void describe_as_given(const struct refusal *refusal, const struct reason_entry *entry,
			      struct buffer *out)
{
	int64_t size = refusal->callee_il_size;

	if (text_equal(entry->text, REASON_SIZE_TEXT) && size > 0) {
		describe_size(refusal, out);
		return;
	}
	buffer_add_text(out, entry->meaning);
	if (text_equal(entry->text, REASON_UNPROFITABLE_TEXT) && size > SIZE_ALWAYS_INLINED)
		buffer_printf(out,
			      " The callee has %" PRId64 " IL bytes; up to %d are not weighed.",
			      size, SIZE_ALWAYS_INLINED);
}

static void describe_budget(const struct refusal *refusal, const struct reason_entry *entry,
			    struct buffer *out)
{
	struct jit_limits limits = jit_limits_of(refusal->runtime);

	if (limits.major == 0 || refusal->root_il_size <= 0) {
		buffer_add_text(out, entry->meaning);
		return;
	}
	buffer_printf(out,
		      "The root, which is the method being compiled, has %" PRId64 " IL bytes. On "
		      ".NET %d that gives it a budget for roughly %" PRId64 " bytes of inlined IL",
		      refusal->root_il_size, limits.major,
		      jit_budget(&limits, refusal->root_il_size));
	if (refusal->callee_il_size > 0)
		buffer_printf(out, ", and this callee's %" PRId64 " no longer fit",
			      refusal->callee_il_size);
	buffer_add_char(out, '.');
}

static bool has_unknown_catch(const struct refusal *refusal)
{
	return (refusal->callee_flags & (BODY_HAS_CATCH | BODY_ONLY_FILTERS | BODY_PLAIN_CATCH)) ==
	       BODY_HAS_CATCH;
}

static void describe_handler(const struct refusal *refusal, struct buffer *out)
{
	int major = jit_limits_of(refusal->runtime).major;

	if (has_unknown_catch(refusal)) {
		buffer_printf(
			out,
			"The callee has a catch block. The JIT inlines none at any size, except from .NET %d one with a "
			"`when`, and the older inlinewatch that recorded this assembly did not note which it is.",
			FIRST_MAJOR_TO_INLINE_HANDLERS);
		return;
	}
	if (refusal->callee_flags & BODY_PLAIN_CATCH) {
		buffer_add_text(out, "The callee has a catch block that has no `when`, or that "
				     "rethrows. The JIT does not inline that at any size.");
		return;
	}
	if (refusal->callee_flags & BODY_HAS_CATCH)
		buffer_add_text(out, "The callee has a catch block with a `when`.");
	else
		buffer_add_text(out,
				"The callee has a try/finally, perhaps from a using, a lock or "
				"a foreach.");
	buffer_printf(out, " .NET %d cannot inline that; .NET %d can.", major,
		      FIRST_MAJOR_TO_INLINE_HANDLERS);
}

static void describe_forgotten(const struct refusal *refusal, struct buffer *out)
{
	if (refusal->callee_il_size <= 0) {
		buffer_add_text(out,
				"The callee is marked NoInlining, or the JIT refused it earlier "
				"and remembered only that. Its IL could not be read to tell.");
		return;
	}
	buffer_printf(out,
		      "The callee is not marked NoInlining: the JIT refused it earlier and "
		      "remembered only that. The first refusal was not recorded; watch the process "
		      "from its start to see it. The callee has %" PRId64 " IL bytes%s.",
		      refusal->callee_il_size,
		      refusal->callee_il_size > SIZE_LIMIT ? ", so its size is the likely cause"
							   : "");
}

static void describe_unnamed_guess(const struct reason_entry *entry, struct buffer *out)
{
	buffer_add_text(out,
			"The JIT guessed this call's target from the profile, and refused that "
			"method without naming it. So look at the method that the call usually "
			"reaches, which may be an override or a delegate's target. ");
	buffer_add_text(out, entry->flags & REASON_CACHED
				     ? "It is marked NoInlining, or the JIT has refused it earlier."
				     : entry->meaning);
}

/* Says why the text that follows is not about the reason that the runtime gave. */
static void introduce(enum obstacle obstacle, const struct refusal *refusal,
		      const struct reason_entry *entry, struct buffer *out)
{
	bool is_hidden = obstacle == OBSTACLE_AWAIT || obstacle == OBSTACLE_STACKALLOC ||
			 (obstacle == OBSTACLE_HANDLER && !(entry->flags & REASON_HANDLER) &&
			  !has_unknown_catch(refusal));

	if (!text_equal(entry->text, refusal->reason) &&
	    !(refusal->callee_flags & BODY_NO_INLINING))
		buffer_printf(out,
			      "The callee is not marked NoInlining: the JIT refused it earlier and "
			      "remembered that; %s \"%s\". ",
			      refusal->first_reason ? "the first refusal was" : "its IL shows",
			      entry->text);
	if (is_hidden)
		buffer_printf(out,
			      "The JIT said \"%s\", but AggressiveInlining alone would not help. ",
			      entry->text);
}

void obstacle_describe(enum obstacle obstacle, const struct refusal *refusal, struct buffer *out)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (obstacle != OBSTACLE_UNKNOWN_REASON && obstacle != OBSTACLE_THUNK &&
	    obstacle != OBSTACLE_STATE_MACHINE && obstacle != OBSTACLE_NO_OPTIMIZATION)
		introduce(obstacle, refusal, entry, out);
	if (obstacle == OBSTACLE_AS_GIVEN)
		describe_as_given(refusal, entry, out);
	else if (obstacle == OBSTACLE_FORGOTTEN)
		describe_forgotten(refusal, out);
	else if (obstacle == OBSTACLE_UNNAMED_GUESS)
		describe_unnamed_guess(entry, out);
	else if (obstacle == OBSTACLE_HANDLER)
		describe_handler(refusal, out);
	else if (obstacle == OBSTACLE_BUDGET)
		describe_budget(refusal, entry, out);
	else
		buffer_add_text(out, fixed_texts[obstacle]);
}
