#include "analysis/refusal.h"

#include "common/text.h"
#include "dotnet/jit/limits.h"
#include "dotnet/names/method_name.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"

/* Each await is a call to a method of this type. */
static bool has_await(struct reader *reader, const struct stored_body *body)
{
	struct stored_calls calls = body_calls(reader, body);

	LIST_FOREACH (call, calls) {
		if (text_equal(stored_method(reader, call->site.target)->type, ASYNC_HELPERS))
			return true;
	}
	return false;
}

struct refusal refusal_of(struct reader *reader, int64_t build, int64_t reason, int64_t callee_body,
			  unsigned node_flags)
{
	bool is_unnamed = node_flags & NODE_UNNAMED_GUESS;
	const struct stored_body *callee = stored_body(reader, is_unnamed ? 0 : callee_body);
	struct refusal refusal = {
		.reason = reason_text(reader, reason),
		.runtime = stored_build(reader, build)->runtime,
		.callee_il_size = callee->il_size,
		.callee_flags = callee->flags,
		.of_thunk = node_flags & NODE_THUNK,
		.of_unnamed_guess = is_unnamed,
		.callee_awaits = (callee->flags & BODY_ASYNC) && has_await(reader, callee),
	};

	/* A callee that is in no module shares its body with all its namesakes. */
	if (reason == CACHED_REASON_ID && callee->module && !(callee->flags & BODY_NO_INLINING))
		refusal.first_reason = first_refusal(reader, build, callee_body, refusal.of_thunk);
	return refusal;
}

bool asks_for_inlining(const struct refusal *refusal)
{
	return refusal->callee_flags & BODY_AGGRESSIVE_INLINING;
}

bool handler_blocks(const char *runtime, unsigned body_flags)
{
	if ((body_flags & BODY_HAS_CATCH) && !(body_flags & BODY_ONLY_FILTERS))
		return true;
	return (body_flags & (BODY_HAS_CATCH | BODY_HAS_FINALLY)) &&
	       !jit_limits_of(runtime).inlines_finally;
}

bool refused_for_handler(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));
	const unsigned come_first =
		REASON_INDIRECT | REASON_HARMLESS | REASON_SETTING | REASON_AWAIT;

	if (entry && ((entry->flags & come_first) || entry->scope == REASON_IN_RUNTIME))
		return false;
	return handler_blocks(refusal->runtime, refusal->callee_flags);
}

/* Only what rules an inline out under any profile. */
const char *reason_shown_by_il(const struct refusal *refusal)
{
	unsigned flags = refusal->callee_flags;

	if (handler_blocks(refusal->runtime, flags))
		return REASON_HANDLER_TEXT;
	if (flags & BODY_SYNCHRONIZED)
		return "is synchronized";
	if (refusal->callee_il_size > SIZE_LIMIT_PROFILED && !asks_for_inlining(refusal))
		return REASON_SIZE_TEXT;
	return NULL;
}

const char *reason_resolve(const struct refusal *refusal)
{
	const char *shown;

	if (!text_equal(refusal->reason, REASON_CACHED_TEXT))
		return refusal->reason;
	if (refusal->callee_flags & BODY_NO_INLINING)
		return REASON_NO_INLINING_TEXT;
	if (refusal->first_reason)
		return refusal->first_reason;
	shown = reason_shown_by_il(refusal);
	return shown ? shown : refusal->reason;
}

const char *real_reason(struct reader *reader, int64_t build, int64_t reason, int64_t callee_body,
			unsigned node_flags)
{
	struct refusal refusal = refusal_of(reader, build, reason, callee_body, node_flags);

	return reason_resolve(&refusal);
}

const char *site_real_reason(struct reader *reader, int64_t build, const struct site_key *site,
			     int64_t reason)
{
	if (reason != CACHED_REASON_ID)
		return reason_text(reader, reason);

	struct final_decision refusal = telling_refusal(reader, build, site, reason);
	return real_reason(reader, build, reason, refusal.callee, refusal.flags);
}

static bool calls_delegate(const struct refusal *refusal, const struct reason_entry *entry)
{
	return (entry->flags & REASON_INDIRECT) && (refusal->call_flags & CALL_DELEGATE);
}

bool reason_depends_on_profile(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (!entry || (entry->flags & REASON_CACHED) || calls_delegate(refusal, entry))
		return true;
	if (text_equal(entry->text, REASON_SIZE_TEXT))
		return refusal->callee_il_size <= SIZE_LIMIT_PROFILED;
	return entry->flags & REASON_PROFILE;
}
