#include "analysis/advice/advice.h"

#include "common/text.h"
#include "dotnet/jit/limits.h"

#include <inttypes.h>

static bool was_weighed(const struct reason_entry *entry)
{
	return (entry->flags & REASON_SIZE) || text_equal(entry->text, REASON_UNPROFITABLE_TEXT);
}

/* The remedy would be to edit the callee, and that is someone else's. */
static bool lies_in_library(const struct refusal *refusal, const struct reason_entry *entry)
{
	return refusal->callee_il_size > 0 && !(refusal->callee_flags & BODY_OWN) &&
	       entry->scope == REASON_IN_CALLEE &&
	       (was_weighed(entry) || (entry->flags & (REASON_HANDLER | REASON_AWAIT)) ||
		text_equal(entry->text, REASON_NO_INLINING_TEXT));
}

/* The compiler wraps all of an async method in a catch block. */
static bool is_async_body(const struct refusal *refusal)
{
	return refusal->resumes_async && (refusal->callee_flags & BODY_HAS_CATCH);
}

/* A thunk takes its method's attributes, so NoInlining is still the method's own obstacle. */
static bool judged_thunk(const struct refusal *refusal, const struct reason_entry *entry)
{
	return refusal->of_thunk &&
	       (was_weighed(entry) || (entry->flags & (REASON_HANDLER | REASON_CACHED)));
}

bool reason_is_actionable(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (!entry || (refusal->call_flags & CALL_LEADS_TO_THROW) || is_async_body(refusal) ||
	    judged_thunk(refusal, entry) || lies_in_library(refusal, entry))
		return false;
	return (entry->flags & REASON_ACTIONABLE) || calls_delegate(refusal, entry);
}

static void describe_size(const struct refusal *refusal, struct buffer *out)
{
	struct jit_limits limits = jit_limits_of(refusal->runtime);
	int64_t size = refusal->callee_il_size;

	buffer_printf(out, "The callee has %" PRId64 " IL bytes", size);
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

static void describe_budget(const struct refusal *refusal, struct buffer *out)
{
	struct jit_limits limits = jit_limits_of(refusal->runtime);

	buffer_printf(out,
		      "On .NET %d a root of %" PRId64 " IL bytes has a budget for roughly %" PRId64
		      " bytes of inlined IL",
		      limits.major, refusal->root_il_size,
		      jit_budget(&limits, refusal->root_il_size));
	if (refusal->callee_il_size > 0)
		buffer_printf(out, ", and this callee's %" PRId64 " no longer fit",
			      refusal->callee_il_size);
	buffer_add_char(out, '.');
}

static void describe_handler(const struct refusal *refusal, struct buffer *out)
{
	struct jit_limits limits = jit_limits_of(refusal->runtime);

	if (refusal->callee_flags & BODY_HAS_CATCH) {
		buffer_add_text(out, "The callee has a catch block, which the JIT does not inline "
				     "at any size.");
		return;
	}
	buffer_add_text(out, "The callee has a try/finally, perhaps from a using, a lock or a "
			     "foreach.");
	if (!limits.inlines_finally)
		buffer_printf(out, " .NET %d cannot inline that; .NET 10 can.", limits.major);
}

/* The meaning, in this call's own terms where we know them. */
static void describe(const struct refusal *refusal, const struct reason_entry *entry,
		     struct buffer *out)
{
	int64_t size = refusal->callee_il_size;

	if (text_equal(entry->text, REASON_SIZE_TEXT) && size > SIZE_LIMIT) {
		describe_size(refusal, out);
	} else if (text_equal(entry->text, REASON_SIZE_TEXT) && size > 0) {
		buffer_printf(out,
			      "The callee has %" PRId64 " IL bytes, within the usual limit of %d; "
			      "but on a path that ends in a throw the limit is %d.",
			      size, SIZE_LIMIT, SIZE_LIMIT_THROWING);
	} else if (text_equal(entry->text, "inline exceeds budget") && refusal->root_il_size > 0 &&
		   jit_limits_of(refusal->runtime).major > 0) {
		describe_budget(refusal, out);
	} else if (text_equal(entry->text, REASON_HANDLER_TEXT) &&
		   (refusal->callee_flags & (BODY_HAS_CATCH | BODY_HAS_FINALLY))) {
		describe_handler(refusal, out);
	} else {
		buffer_add_text(out, entry->meaning);
		if (text_equal(entry->text, REASON_UNPROFITABLE_TEXT) && size > SIZE_ALWAYS_INLINED)
			buffer_printf(out,
				      " The callee has %" PRId64
				      " IL bytes; up to %d are not weighed.",
				      size, SIZE_ALWAYS_INLINED);
	}
}

/* The JIT weighs size and profit first, and so may never get as far as the real obstacle. */
static const char *hidden_obstacle(const struct refusal *refusal, const struct reason_entry *entry)
{
	if (!was_weighed(entry))
		return NULL;
	if (text_equal(reason_shown_by_il(refusal), REASON_HANDLER_TEXT))
		return REASON_HANDLER_TEXT;
	return refusal->callee_awaits ? REASON_AWAIT_TEXT : NULL;
}

static void advise_on_unknown_cache(const struct refusal *refusal, struct buffer *out)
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

static const char *remedy(const struct refusal *refusal, const struct reason_entry *entry)
{
	if ((refusal->call_flags & CALL_LEADS_TO_THROW) && !(entry->flags & REASON_HARMLESS))
		return "Nothing to do: this call is on a path that throws.";
	if (lies_in_library(refusal, entry))
		return "It is a library's method, so leave it; if the call is hot, make it less often.";
	if (was_weighed(entry) && (refusal->callee_flags & BODY_HAS_LOCALLOC))
		return "It also has a stackalloc, which the JIT inlines only at a constant size of up "
		       "to 32 bytes, whatever the attributes. If the call is hot, allocate the buffer "
		       "in the caller and pass a span.";
	if (asks_for_inlining(refusal) && (entry->flags & REASON_BUDGET))
		return "AggressiveInlining on the callee does not lift this limit. Remove it from "
		       "the large methods inlined earlier in the root's tree, or split the root.";
	return entry->advice;
}

void reason_advise(const struct refusal *refusal, struct buffer *out)
{
	const char *resolved = reason_resolve(refusal);
	const struct reason_entry *entry = reason_lookup(resolved);

	if (!entry) {
		buffer_add_text(out, "This version of inlinewatch does not know this reason; it is "
				     "shown as the runtime gave it.");
		return;
	}
	if (is_async_body(refusal)) {
		buffer_add_text(
			out,
			"The compiler wraps the body of an async method in a catch block, so it "
			"is never inlined. If it mostly finishes without waiting, put that case "
			"in a method that is not async, and return a completed task from it.");
		return;
	}
	if (judged_thunk(refusal, entry)) {
		buffer_add_text(
			out,
			"The call goes through a thunk, which the runtime writes to wrap the "
			"method in a task, and the JIT refused that thunk. No attribute helps. "
			"Only a direct call that is awaited at once avoids it, and not in an "
			"async void method or an async iterator.");
		return;
	}
	if (entry->flags & REASON_CACHED) {
		advise_on_unknown_cache(refusal, out);
		return;
	}
	if (calls_delegate(refusal, entry)) {
		buffer_add_text(out,
				"A call through a delegate. With dynamic PGO (the default from "
				".NET 8) a hot call with one dominant target is inlined behind "
				"a check. Otherwise call the method directly, or pass a struct "
				"that implements an interface as a generic argument.");
		return;
	}
	if (!text_equal(resolved, refusal->reason) && !(refusal->callee_flags & BODY_NO_INLINING))
		buffer_printf(out, "A cached verdict, not [NoInlining]: %s \"%s\". ",
			      refusal->first_reason ? "the first refusal was" : "its IL shows",
			      resolved);
	if (hidden_obstacle(refusal, entry)) {
		buffer_add_text(out,
				"The JIT stopped at its estimate, but could not have gone on. ");
		entry = reason_lookup(hidden_obstacle(refusal, entry));
	}
	describe(refusal, entry, out);
	buffer_printf(out, " %s", remedy(refusal, entry));
}
