/* The catalogue of the runtime's reasons for refusing to inline, and advice for one refused call.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"

#define REASON_CACHED_TEXT "noinline per IL/cached result"

/* What reason_resolve() gives for a real [MethodImpl(MethodImplOptions.NoInlining)]. */
#define REASON_NO_INLINING_TEXT "Inlinee is marked as no inline"

/* Where the obstacle lies. */
enum reason_scope {
	REASON_IN_CALLEE,
	REASON_IN_CALLER,
	REASON_AT_CALL_SITE,
	REASON_IN_RUNTIME, /* a setting, a profiler or a debugger */
};

enum {
	REASON_ACTIONABLE = 1 << 0, /* a change to the user's code or build can lift it */
	REASON_PROFILE = 1 << 1,    /* can come and go with profile data or compile order alone */
	REASON_HARMLESS = 1 << 2,   /* intended or costless: not worth a finding */
	REASON_SIZE = 1 << 3,	    /* the callee is too large or too branchy */
	REASON_BUDGET = 1 << 4,	    /* the root ran out of budget, locals or depth */
	REASON_HANDLER = 1 << 5,    /* the callee has exception handling */
	REASON_INDIRECT = 1 << 6,   /* the target is not known when compiling */
	REASON_CACHED = 1 << 7,	    /* stands for another reason: see reason_resolve() */
};

struct reason_entry {
	const char *text; /* as the runtime sends it */
	enum reason_scope scope;
	unsigned flags;
	const char *meaning;
	const char *advice;
};

extern const struct reason_entry reason_catalogue[];
extern const size_t reason_catalogue_size;
/* Indexed by enum reason_scope, with NULL after the last. */
extern const char *const reason_scope_names[];

/* NULL for NULL, or for a text that the catalogue lacks. */
const struct reason_entry *reason_lookup(const char *text);
const char *reason_scope_name(enum reason_scope scope);

/* One refused call. Texts are borrowed. */
struct refusal {
	const char *reason;	  /* the runtime's text */
	const char *first_reason; /* from reason_first_recorded(); may be NULL */
	const char *runtime;	  /* build.runtime, such as "9.0.4"; may be NULL */
	int64_t callee_il_size;	  /* 0 or less if unknown */
	unsigned callee_flags;	  /* BODY_* */
	unsigned call_flags;	  /* CALL_* */
	int64_t root_il_size;	  /* 0 or less if unknown */
	bool resumes_async;	  /* the IL names IAsyncStateMachine.MoveNext */
};

/*
 * The real reason. That is refusal->reason unless it is REASON_CACHED_TEXT, which resolves to
 * REASON_NO_INLINING_TEXT, to the first reason recorded, or to what the callee's IL shows, and to
 * itself when none of those is known. The result is static or one of the refusal's texts.
 */
const char *reason_resolve(const struct refusal *refusal);

/* Whether other profile data alone could turn this refusal into an inline. Unknown reasons could.
 */
bool reason_depends_on_profile(const struct refusal *refusal);

/* Whether a change to the user's code or build could lift this refusal, and would be worth it. */
bool reason_is_actionable(const struct refusal *refusal);

/* Appends a few sentences, with this call's numbers and this runtime's limits. */
void reason_advise(const struct refusal *refusal, struct buffer *out);

/*
 * The reason that made the runtime mark a callee (a body's row id) as never to be inlined, from
 * any tree of any tier; it prefers the trees of the build. The caller frees it. NULL if none.
 */
char *reason_first_recorded(sqlite3 *db, int64_t build, int64_t callee_body);
