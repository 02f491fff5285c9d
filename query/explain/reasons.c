#include "query/explain/reasons.h"

#include "common/text.h"
#include "store/flags.h"

#include <inttypes.h>

/* The JIT's limits, in IL bytes. */
#define SIZE_LIMIT_THROWING 8
#define SIZE_ALWAYS_INLINED 16
#define SIZE_LIMIT 128
#define SIZE_LIMIT_PROFILED_ROOT 256 /* from .NET 10 */
#define SIZE_LIMIT_PROFILED 1024

#define SIZE_TEXT "too many il bytes"
#define UNPROFITABLE_TEXT "unprofitable inline"
#define HANDLER_TEXT "has exception handling"

const char *const reason_scope_names[] = { "callee", "caller", "call site", "runtime", NULL };

const struct reason_entry *reason_lookup(const char *text)
{
	for (size_t i = 0; text && i < reason_catalogue_size; i++)
		if (text_equal(reason_catalogue[i].text, text))
			return &reason_catalogue[i];
	return NULL;
}

const char *reason_scope_name(enum reason_scope scope)
{
	return reason_scope_names[scope];
}

/* 0 if unknown. */
static long runtime_major(const struct refusal *refusal)
{
	return refusal->runtime ? strtol(refusal->runtime, NULL, 10) : 0;
}

static bool runtime_is_before(const struct refusal *refusal, long major)
{
	return runtime_major(refusal) > 0 && runtime_major(refusal) < major;
}

static bool asks_for_inlining(const struct refusal *refusal)
{
	return refusal->callee_flags & BODY_AGGRESSIVE_INLINING;
}

/* Only what rules an inline out under any profile. */
static const char *reason_shown_by_il(const struct refusal *refusal)
{
	unsigned flags = refusal->callee_flags;

	if ((flags & BODY_HAS_CATCH) ||
	    ((flags & BODY_HAS_FINALLY) && runtime_is_before(refusal, 10)))
		return HANDLER_TEXT;
	if (flags & BODY_SYNCHRONIZED)
		return "is synchronized";
	if (refusal->callee_il_size > SIZE_LIMIT_PROFILED && !asks_for_inlining(refusal))
		return SIZE_TEXT;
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

static bool calls_delegate(const struct refusal *refusal, const struct reason_entry *entry)
{
	return (entry->flags & REASON_INDIRECT) && (refusal->call_flags & CALL_DELEGATE);
}

static bool was_weighed(const struct reason_entry *entry)
{
	return (entry->flags & REASON_SIZE) || text_equal(entry->text, UNPROFITABLE_TEXT);
}

/* The remedy would be to edit the callee, and that is someone else's. */
static bool lies_in_library(const struct refusal *refusal, const struct reason_entry *entry)
{
	return refusal->callee_il_size > 0 && !(refusal->callee_flags & BODY_OWN) &&
	       entry->scope == REASON_IN_CALLEE &&
	       (was_weighed(entry) || (entry->flags & REASON_HANDLER) ||
		text_equal(entry->text, REASON_NO_INLINING_TEXT));
}

/* The compiler wraps all of an async method in a catch block. */
static bool is_async_body(const struct refusal *refusal)
{
	return refusal->resumes_async && (refusal->callee_flags & BODY_HAS_CATCH);
}

bool reason_depends_on_profile(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (!entry || (entry->flags & REASON_CACHED) || calls_delegate(refusal, entry))
		return true;
	if (text_equal(entry->text, SIZE_TEXT))
		return refusal->callee_il_size <= SIZE_LIMIT_PROFILED;
	return entry->flags & REASON_PROFILE;
}

bool reason_is_actionable(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (!entry || (refusal->call_flags & CALL_LEADS_TO_THROW) || is_async_body(refusal) ||
	    lies_in_library(refusal, entry))
		return false;
	return (entry->flags & REASON_ACTIONABLE) || calls_delegate(refusal, entry);
}

static void describe_size(const struct refusal *refusal, struct buffer *out)
{
	int64_t size = refusal->callee_il_size;

	buffer_printf(out, "The callee has %" PRId64 " IL bytes", size);
	if (size > SIZE_LIMIT_PROFILED) {
		buffer_printf(out, ", over both limits: %d, and %d with profile data.", SIZE_LIMIT,
			      SIZE_LIMIT_PROFILED);
		return;
	}
	buffer_printf(out, ", %" PRId64 " over the limit of %d. With profile data the limit is %d",
		      size - SIZE_LIMIT, SIZE_LIMIT, SIZE_LIMIT_PROFILED);
	if (runtime_major(refusal) >= 10 && size <= SIZE_LIMIT_PROFILED_ROOT)
		buffer_printf(out, " (%d if only the root has any)", SIZE_LIMIT_PROFILED_ROOT);
	buffer_add_text(out, ", so this call is probably cold, or was compiled without a profile.");
	if (runtime_is_before(refusal, 8))
		buffer_add_text(out,
				" This runtime collects profiles only with DOTNET_TieredPGO=1.");
}

/* The JIT estimates a root's time as 60 + 3 * IL, and an inline's as 2 * IL - 14. */
static void describe_budget(const struct refusal *refusal, struct buffer *out)
{
	int64_t factor = runtime_major(refusal) >= 10 ? 22 : 10;
	int64_t room = (factor - 1) * (60 + 3 * refusal->root_il_size) / 2;

	buffer_printf(out,
		      "On .NET %ld a root of %" PRId64 " IL bytes has a budget for roughly %" PRId64
		      " bytes of inlined IL",
		      runtime_major(refusal), refusal->root_il_size, room);
	if (refusal->callee_il_size > 0)
		buffer_printf(out, ", and this callee's %" PRId64 " no longer fit",
			      refusal->callee_il_size);
	buffer_add_char(out, '.');
}

static void describe_handler(const struct refusal *refusal, struct buffer *out)
{
	if (refusal->callee_flags & BODY_HAS_CATCH) {
		buffer_add_text(out, "The callee has a catch block, which the JIT does not inline "
				     "at any size.");
		return;
	}
	buffer_add_text(out, "The callee has a try/finally, perhaps from a using, a lock or a "
			     "foreach.");
	if (runtime_is_before(refusal, 10))
		buffer_printf(out, " .NET %ld cannot inline that; .NET 10 can.",
			      runtime_major(refusal));
}

/* The meaning, in this call's own terms where we know them. */
static void describe(const struct refusal *refusal, const struct reason_entry *entry,
		     struct buffer *out)
{
	int64_t size = refusal->callee_il_size;

	if (text_equal(entry->text, SIZE_TEXT) && size > SIZE_LIMIT) {
		describe_size(refusal, out);
	} else if (text_equal(entry->text, SIZE_TEXT) && size > 0) {
		buffer_printf(out,
			      "The callee has %" PRId64 " IL bytes, within the usual limit of %d; "
			      "but on a path that ends in a throw the limit is %d.",
			      size, SIZE_LIMIT, SIZE_LIMIT_THROWING);
	} else if (text_equal(entry->text, "inline exceeds budget") && refusal->root_il_size > 0 &&
		   runtime_major(refusal) > 0) {
		describe_budget(refusal, out);
	} else if (text_equal(entry->text, HANDLER_TEXT) &&
		   (refusal->callee_flags & (BODY_HAS_CATCH | BODY_HAS_FINALLY))) {
		describe_handler(refusal, out);
	} else {
		buffer_add_text(out, entry->meaning);
		if (text_equal(entry->text, UNPROFITABLE_TEXT) && size > SIZE_ALWAYS_INLINED)
			buffer_printf(out,
				      " The callee has %" PRId64
				      " IL bytes; up to %d are not weighed.",
				      size, SIZE_ALWAYS_INLINED);
	}
}

/* The JIT weighs size and profit first, and so may never get as far as the real obstacle. */
static bool hides_handler(const struct refusal *refusal, const struct reason_entry *entry)
{
	return was_weighed(entry) && text_equal(reason_shown_by_il(refusal), HANDLER_TEXT);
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
	if (hides_handler(refusal, entry)) {
		buffer_add_text(out,
				"The JIT stopped at its estimate, but could not have gone on. ");
		entry = reason_lookup(HANDLER_TEXT);
	}
	describe(refusal, entry, out);
	buffer_printf(out, " %s", remedy(refusal, entry));
}

char *reason_first_recorded(sqlite3 *db, int64_t build, int64_t callee_body)
{
	/* Only a "never" verdict is cached, and "does not return" is not even then. */
	static const char sql[] =
		"SELECT text FROM (SELECT r.text, n.tree FROM body y "
		" CROSS JOIN node n ON n.callee = y.id CROSS JOIN reason r ON r.id = n.reason "
		" WHERE y.id = ?2 AND NOT y.flags & ?3 AND n.flags & ?4 "
		" AND r.text NOT IN ('" REASON_CACHED_TEXT "', 'does not return') LIMIT 64) f "
		"ORDER BY NOT EXISTS (SELECT 1 FROM build_tree WHERE build = ?1 AND tree = f.tree), "
		" tree LIMIT 1";
	sqlite3_stmt *row = NULL;
	char *text = NULL;

	if (sqlite3_prepare_v2(db, sql, -1, &row, NULL) != SQLITE_OK)
		return NULL;
	sqlite3_bind_int64(row, 1, build);
	sqlite3_bind_int64(row, 2, callee_body);
	sqlite3_bind_int(row, 3, BODY_NO_INLINING);
	sqlite3_bind_int(row, 4, NODE_FAIL_ALWAYS);
	if (sqlite3_step(row) == SQLITE_ROW)
		text = xstrdup((const char *)sqlite3_column_text(row, 0));
	sqlite3_finalize(row);
	return text;
}
