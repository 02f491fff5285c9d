/* One refused call: its real reason, whether anything can be done about it, and what. */
#pragma once

#include "common/buffer.h"
#include "dotnet/jit/reasons.h"
#include "store/read/code.h"

/* Texts are borrowed. */
struct refusal {
	const char *reason;	  /* the runtime's text */
	const char *first_reason; /* behind a cached one; may be NULL */
	const char *runtime;	  /* build.runtime, such as "9.0.4"; may be NULL */
	int64_t callee_il_size;	  /* 0 or less if unknown */
	unsigned callee_flags;	  /* BODY_* */
	unsigned call_flags;	  /* CALL_* */
	bool of_thunk;		  /* the JIT judged the thunk of an async callee, and not its IL */
	bool callee_awaits;	  /* with runtime async */
	int64_t root_il_size;	  /* 0 or less if unknown */
	bool resumes_async;	  /* the IL names IAsyncStateMachine.MoveNext */
};

/* Sets neither call_flags nor the last two members. A `reason` of 0 gives a NULL one. */
struct refusal refusal_of(struct reader *reader, int64_t build, int64_t reason, int64_t callee_body,
			  unsigned node_flags);

/*
 * The real reason. That is refusal->reason unless it is REASON_CACHED_TEXT, which resolves to
 * REASON_NO_INLINING_TEXT, to the first reason recorded, or to what the callee's IL shows, and to
 * itself when none of those is known. The result is static or one of the refusal's texts.
 */
const char *reason_resolve(const struct refusal *refusal);
/* The same from row ids. NULL if `reason` is 0. */
const char *real_reason(struct reader *reader, int64_t build, int64_t reason, int64_t callee_body,
			unsigned node_flags);

/* Whether other profile data alone could make this an inline. For an unknown reason it could. */
bool reason_depends_on_profile(const struct refusal *refusal);

/* Whether a change to the user's code or build could lift this refusal, and would be worth it. */
bool reason_is_actionable(const struct refusal *refusal);

/* Appends a few sentences, with this call's numbers and this runtime's limits. */
void reason_advise(const struct refusal *refusal, struct buffer *out);
