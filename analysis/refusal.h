/* One refused call: what is known of it, and its real reason. */
#pragma once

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
	bool of_unnamed_guess; /* it judged a target that it did not name, so none is described */
	bool callee_awaits;    /* with runtime async */
	int64_t root_il_size;  /* 0 or less if unknown */
};

/* Sets neither call_flags nor root_il_size. A `reason` of 0 gives a NULL one. */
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
/* What every list of call sites gives. `reason` is that of the site's tally. */
const char *site_real_reason(struct reader *reader, int64_t build, const struct site_key *site,
			     int64_t reason);

/* Whether other profile data alone could make this an inline. For an unknown reason it could. */
bool reason_depends_on_profile(const struct refusal *refusal);

/* Whether a method with these BODY_* flags has a handler that this runtime cannot inline. */
bool handler_blocks(const char *runtime, unsigned body_flags);
/* Whether that is what keeps the callee out. The JIT may have weighed it before it looked. */
bool refused_for_handler(const struct refusal *refusal);
/* A reason that rules an inline out under any profile, or NULL. */
const char *reason_shown_by_il(const struct refusal *refusal);
bool asks_for_inlining(const struct refusal *refusal);
