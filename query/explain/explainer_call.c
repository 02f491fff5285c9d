#include "query/explain/explainer_call.h"

#include "analysis/refusal.h"
#include "query/sql.h"
#include "store/flags.h"
#include "store/read/decisions.h"

static const char *const verdicts[] = { "inlined",   "refused",	   "mixed", "guarded",
					"intrinsic", "unreported", NULL };
static const char *const marks[] = { "call", "statement", NULL };
static const char guarded_advice[] =
	"Inlined behind a check, only for the targets listed. Any other target takes a normal "
	"call, and the runtime does not say how often that happens.";

const struct field call_fields[] = {
	{ "callsite", FIELD_ID, .description = "The call site; null for an unplaced decision." },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call." },
	{ "caller_id", FIELD_ID, .description = "Its id." },
	{ "callee", FIELD_TEXT, .description = "The method that the IL names." },
	{ "callee_id", FIELD_ID, .description = "Its id." },
	{ "il_offset", FIELD_INTEGER, .description = "Of the call instruction." },
	{ "file", FIELD_TEXT, .description = "The source file." },
	{ "line", FIELD_INTEGER,
	  .description = "Where the call, or its statement, starts: see mark." },
	{ "column", FIELD_INTEGER, .description = "From 1, in UTF-16 units." },
	{ "end_line", FIELD_INTEGER, .description = "Where it ends." },
	{ "end_column", FIELD_INTEGER, .description = "Exclusive." },
	{ "mark", FIELD_TEXT,
	  .description = "Whether the position is the call's own, or its whole statement's.",
	  .choices = marks },
	{ "verdict", FIELD_TEXT, .description = "In final code; null if the caller has none.",
	  .choices = verdicts },
	{ "inlined_count", FIELD_INTEGER,
	  .description = "How often final code inlined it, guarded or not." },
	{ "refused_count", FIELD_INTEGER, .description = "How often final code refused it." },
	{ "targets", FIELD_TEXTS,
	  .description = "Overrides or delegate targets that were inlined in its place." },
	{ "callee_il_size", FIELD_INTEGER,
	  .description = "In bytes, of the method that the JIT decided on." },
	{ "reason", FIELD_TEXT, .description = "The runtime's text for the refusal, unchanged." },
	{ "real_reason", FIELD_TEXT,
	  .description = "The same, with a cached verdict resolved where that is possible." },
	{ "cached", FIELD_BOOLEAN,
	  .description = "Whether the refusal repeats an earlier one; false for NoInlining." },
	{ "actionable", FIELD_BOOLEAN,
	  .description = "Whether a change to your code could lift the refusal." },
	{ "advice", FIELD_TEXT, .description = "What the verdict means here, and what to do." },
	{ "cpu_share", FIELD_NUMBER,
	  .description = "Of the build's CPU samples, those in the callee from here." },
	{ "cpu_samples", FIELD_INTEGER, .description = "Their number." },
	{ "cpu_shared_by", FIELD_INTEGER,
	  .description = "Above 1, that many sites fit and each shows the samples." },
	{ 0 },
};

struct callee {
	int64_t method;
	int64_t il_size;
	unsigned flags;
};

/* The body that the JIT decided on, or else this build's body of the method that the IL names. */
static struct callee read_callee(struct request *request, int64_t build, const struct call *call)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT method, coalesce(il_size, -1), flags FROM body WHERE id = iif(?1, ?1,"
		" (SELECT y.id FROM body y CROSS JOIN build_module m"
		"  ON m.build = ?3 AND m.module = y.module WHERE y.method = ?2))",
		call->site.callee, call->target, build);

	if (!sql_next(row))
		return (struct callee){ .il_size = -1 };
	return (struct callee){ sql_integer(row, 0), sql_integer(row, 1),
				(unsigned)sql_integer(row, 2) };
}

static const char *verdict_of(const struct call *call)
{
	const struct site *site = &call->site;

	if (site->refused > 0)
		return site->inlined > 0 ? "mixed" : "refused";
	if (site->inlined > 0)
		return site->guarded > 0 ? "guarded" : "inlined";
	if (!call->optimized)
		return NULL;
	return call->flags & CALL_INTRINSIC ? "intrinsic" : "unreported";
}

static const char *first_reason(struct explainer *explainer, int64_t build, int64_t callee)
{
	bool added;
	const char **known =
		map_ensure_id(&explainer->first_reasons, (uint64_t)callee, sizeof(*known), &added);

	if (added) {
		AUTO_FREE char *text =
			xstrdup(first_refusal(explainer->request->reader, build, callee));

		*known = arena_strdup(explainer->request->arena, text);
	}
	return *known;
}

static const char *advice_without_refusal(const char *verdict)
{
	if (text_equal(verdict, "guarded"))
		return guarded_advice;
	if (text_equal(verdict, "intrinsic"))
		return "The JIT knows this method, and reported no decision: it makes instructions of "
		       "such a call itself.";
	if (text_equal(verdict, "unreported"))
		return "The JIT reported nothing here. It may have removed the branch as dead, "
		       "expanded the call itself, or left it out of the part that it optimised.";
	return NULL;
}

static void describe_verdict(struct explainer *explainer, const struct subject_build *build,
			     const struct call *call, const struct callee *callee, json_t *object)
{
	const struct site *site = &call->site;
	bool hidden = text_equal(site->reason, REASON_CACHED_TEXT);
	const struct refusal refusal = {
		.reason = site->reason,
		.first_reason = hidden ? first_reason(explainer, build->id, site->callee) : NULL,
		.runtime = build->runtime,
		.callee_il_size = callee->il_size,
		.callee_flags = callee->flags,
		.call_flags = call->flags,
		.root_il_size = site->root_il_size,
		.resumes_async = text_equal(call->type, "IAsyncStateMachine") &&
				 text_equal(call->member, "MoveNext"),
	};
	json_t *cached = json_boolean(hidden && !(callee->flags & BODY_NO_INLINING));
	AUTO_BUFFER struct buffer advice = { 0 };

	if (site->refused > 0 && site->inlined > 0)
		buffer_printf(&advice,
			      "Inlined in %" PRId64 " of %" PRId64
			      " decisions; the verdict depends on the root or on the target. ",
			      site->inlined, site->inlined + site->refused);
	if (site->reason)
		reason_advise(&refusal, &advice);
	else if (site->guarded > 0 && site->guarded < site->inlined)
		buffer_printf(&advice,
			      "%s In %" PRId64 " of %" PRId64
			      " decisions the target was certain, and needed no check.",
			      guarded_advice, site->inlined - site->guarded, site->inlined);
	if (!site->reason || (hidden && callee->il_size <= 0 && !refusal.first_reason))
		cached = json_null();
	json_object_set_new(object, "reason", value_text(site->reason));
	json_object_set_new(object, "real_reason", value_text(reason_resolve(&refusal)));
	json_object_set_new(object, "cached", cached);
	json_object_set_new(object, "actionable",
			    site->reason ? json_boolean(reason_is_actionable(&refusal))
					 : json_null());
	json_object_set_new(object, "advice",
			    value_text(advice.size > 0 ? buffer_text(&advice)
						       : advice_without_refusal(verdict_of(call))));
}

static void describe_position(struct request *request, const struct call *call, json_t *object)
{
	AUTO_SQL struct sql *file =
		sql_select(request, "SELECT path FROM file WHERE id = ?1", call->file);
	bool exact = call->written.start.line > 0;
	struct extent extent = exact ? call->written : call->statement;

	json_object_set_new(object, "il_offset", value_known_size(call->site.il_offset));
	json_object_set_new(object, "file", value_text(sql_next(file) ? sql_text(file, 0) : NULL));
	json_object_set_new(object, "line", value_positive(extent.start.line));
	json_object_set_new(object, "column", value_positive(extent.start.column));
	json_object_set_new(object, "end_line", value_positive(extent.end.line));
	json_object_set_new(object, "end_column", value_positive(extent.end.column));
	json_object_set_new(object, "mark",
			    value_text(extent.start.line > 0 ? marks[!exact] : NULL));
}

static void describe_cpu(struct request *request, const struct subject_build *build,
			 const struct call *call, json_t *object)
{
	AUTO_SQL struct sql *row =
		sql_select(request,
			   "SELECT samples, shared_by FROM cpu_site WHERE build = ?1 AND bucket = 0"
			   " AND caller = ?2 AND target = ?3 AND nth = ?4",
			   build->id, call->caller, call->target, call->nth);
	bool found = build->samples > 0 && sql_next(row);
	bool sampled = found || (build->samples > 0 && call->site.refused > 0 && call->target != 0);
	int64_t samples = found ? sql_integer(row, 0) : 0;

	json_object_set_new(object, "cpu_share",
			    sampled ? json_real((double)samples / (double)build->samples)
				    : json_null());
	json_object_set_new(object, "cpu_samples", sampled ? json_integer(samples) : json_null());
	json_object_set_new(object, "cpu_shared_by",
			    value_positive(found ? sql_integer(row, 1) : 0));
}

json_t *call_object(struct explainer *explainer, const struct subject_build *build,
		    const struct call *call)
{
	struct request *request = explainer->request;
	struct callee callee = read_callee(request, build->id, call);
	int64_t named = call->target != 0 ? call->target : callee.method;
	json_t *object = json_object();

	json_object_set_new(object, "callsite",
			    call->target != 0
				    ? value_callsite(call->caller, call->target, call->nth)
				    : json_null());
	json_object_set_new(object, "caller",
			    value_text(catalog_method_name(request, call->caller)));
	json_object_set_new(object, "caller_id", value_known_id(call->caller));
	json_object_set_new(object, "callee", value_text(catalog_method_name(request, named)));
	json_object_set_new(object, "callee_id", value_known_id(named));
	describe_position(request, call, object);
	json_object_set_new(object, "verdict", value_text(verdict_of(call)));
	json_object_set_new(object, "inlined_count", json_integer(call->site.inlined));
	json_object_set_new(object, "refused_count", json_integer(call->site.refused));
	json_object_set_new(object, "targets",
			    call->targets ? json_incref(call->targets) : json_array());
	json_object_set_new(object, "callee_il_size", value_positive(callee.il_size));
	describe_verdict(explainer, build, call, &callee, object);
	describe_cpu(request, build, call, object);
	return object;
}
