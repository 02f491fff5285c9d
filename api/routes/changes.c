#include "analysis/changes/acceptance.h"
#include "analysis/changes/blind_spot.h"
#include "analysis/changes/comparison.h"
#include "analysis/changes/regressions.h"
#include "analysis/changes/upgrade.h"
#include "analysis/cpu_share.h"
#include "api/request.h"
#include "api/routes/advice_fields.h"
#include "api/routes/changes_text.h"
#include "api/routes/compared_builds.h"
#include "api/routes/coverage.h"
#include "api/routes/upgrade.h"
#include "api/shared_fields.h"
#include "common/text.h"

#include <inttypes.h>

#define EVIDENCE_MAX 10000

/* A comparison, and what one request adds to it. */
struct report {
	struct stored_build builds[2];
	bool own;
	const struct comparison *comparison;
	struct site_rules accepted;
	struct locator locator;
	struct overlap overlap;
	double share;
	bool warm;
	const char *warning;
	const char *ranked_by;
	const struct own_coverage *coverage;
	struct blind_spot gap;
	struct texts hidden_kinds;
	struct package_changes packages;
	struct assembly_totals totals;
	const char *kinds;
};

struct evidence_row {
	struct evidence call;
	struct cpu_share cpu;
	unsigned flags; /* CALL_* */
};

struct change_row {
	struct change change;
	struct cpu_share cpu;
	const char *id;
	const char *cause;
	const char *text;
	int64_t callee;
	int64_t caller;
	int64_t root;
	bool accepted;
	int suspected_kind;
	struct advice advice;
	int64_t guesses[2];
	int64_t time;
	const char *builds[2];
	struct LIST_OF(struct evidence_row) evidence;
	struct evidence call;
	const char *callee_assembly;
	struct texts accept_rules;
	enum verdict_origin origin;
};

static const char *const verdicts[] = { "inlined", "refused", "mixed", NULL };
static const char *const rankings[] = { "cpu_share", "sites", NULL };

static const struct parameter parameters[] = {
	{ "from", PARAMETER_TEXT,
	  "Name the old build by its id or label, or as latest or previous.",
	  .fallback = "previous" },
	{ "to", PARAMETER_TEXT, "Name the new build in the same way.", .fallback = "latest" },
	{ "kind", PARAMETER_CHOICES, "Keep only changes of these kinds.",
	  .choices = change_kind_names },
	{ "fresh", PARAMETER_BOOLEAN,
	  .description = "Do not reuse a comparison from before either build last changed." },
	{ "allow_first", PARAMETER_BOOLEAN,
	  .description = "If the service has had only one build, answer an empty list with a "
			 "warning instead of 404." },
	{ 0 },
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member */
#define BUILD_FIELDS(from, to) \
	{ "from", AS_ID(from), "This is the id of the old build." }, \
	{ "to", AS_ID(to), "This is the id of the new build." }

#define VERDICT_FIELDS(sides) \
	{ "verdict_before", AS_CHOICE(sides[BEFORE].verdict, verdicts), \
	  "This is what the JIT decided in the old build. It is null if the call is new." }, \
	{ "verdict_after", AS_CHOICE(sides[AFTER].verdict, verdicts), \
	  "This is what the JIT decided in the new build." }, \
	{ "reason_before", AS_TEXT(sides[BEFORE].reason), \
	  "This says why the old build refused. A cached reason is replaced by the real one." }, \
	{ "reason_after", AS_TEXT(sides[AFTER].reason), \
	  "This says why the new build refuses. A cached reason is replaced by the real one." }

#define TARGET_FIELDS(before, after) \
	{ "target_before", AS_NAME(before, method_name), \
	  "If the guarded target changed, the old build guessed this one; null if it named none." }, \
	{ "target_after", AS_NAME(after, method_name), \
	  "If the guarded target changed, the new build guessed this one; null if it named none." }

#define NESTED_FIELD(m) { "nested_inlines", AS_INTEGER(m), \
	"This many inlines inside the callee were lost or won together with it." }

#define CHANGE_FIELDS \
	{ "id", AS_ID(id), "This identifies the change, for /v1/changes/{id}." }, \
	{ "kind", AS_CHOICE(change.kind, change_kind_names), \
	  "This says whether inlining got worse or better. Drift is a flip with no such cause." }, \
	{ "callee", AS_TEXT(change.callee_name), "This is the method that is or was inlined." }, \
	CALLEE_ID_FIELD(callee), \
	{ "callee_file", AS_NAME(change.callee_file, file_path), "This file holds the callee." }, \
	{ "callee_line", AS_POSITIVE(change.callee_line), "The callee's code starts on this line." }, \
	{ "cause", AS_TEXT(cause), "This says in a few words what changed." }, \
	VERDICT_FIELDS(change.sides), \
	{ "il_size_before", AS_POSITIVE(change.il_sizes[BEFORE]), \
	  "The callee has this many bytes of IL in the old build." }, \
	{ "il_size_after", AS_POSITIVE(change.il_sizes[AFTER]), \
	  "The callee has this many bytes of IL in the new build." }, \
	{ "caller", AS_NAME(caller, method_name), \
	  "The call is written in this method. It is null if there are several call sites." }, \
	{ "root", AS_NAME(root, method_name), \
	  "The JIT was compiling this method. It is null if there are several." }, \
	{ "callees", AS_INTEGER(change.callees), \
	  "This is above 1 only if a root changed. The other fields then show the first callee." }, \
	{ "sites", AS_INTEGER(change.sites), "This many call sites changed." }, \
	{ "roots", AS_INTEGER(change.roots), "This many compiled methods hold those sites." }, \
	NESTED_FIELD(change.nested_inlines), \
	{ "processes_before", AS_INTEGER(change.sides[BEFORE].processes), \
	  "This many processes of the old build show the old verdict." }, \
	{ "processes_after", AS_INTEGER(change.sides[AFTER].processes), \
	  "This many processes of the new build show the new verdict." }, \
	CPU_SHARE_FIELDS(cpu), \
	{ "accepted", AS_BOOLEAN(accepted), "The daemon's accept_file covers every call site." }, \
	{ "time", AS_KNOWN_TIME(time), "The new build was first seen at this time." }, \
	{ "text", AS_TEXT(text), "This sums up the change in one line, for annotations." }

/* These came later than the fields that only one change's reply has. */
#define LATER_CHANGE_FIELDS \
	TARGET_FIELDS(guesses[BEFORE], guesses[AFTER]), \
	{ "placement", AS_CHOICE(change.placement, placement_names), \
	  "It is inferred if at every call site one of the verdicts may belong to another call." }, \
	{ "suspected_kind", AS_CHOICE(suspected_kind, change_kind_names), \
	  "If only its inferred placement makes the change drift, it would else be of this kind." }, \
	{ "advice", AS_TEXT(advice.text), \
	  "For a regression or a new refusal, this is what /v1/why advises on its first call site, or on another if that one needs nothing." }, \
	REMEDY_FIELDS(advice), \
	{ "file", AS_NAME(call.file, file_path), \
	  "The call is in this file. Of several calls, this is the first in own code." }, \
	LINE_FIELD(call.position.line), \
	COLUMN_FIELD(call.position.column), \
	OWN_POSITION_FIELDS(call.own), \
	{ "callee_assembly", AS_TEXT(callee_assembly), "The callee is in this assembly." }, \
	{ "accept_rules", AS_TEXTS(accept_rules), \
	  "In a file of accepted changes, these lines would accept it. Drift needs none." }, \
	ORIGIN_FIELD(origin), \
	{ "callsite", AS_ID(call.site), "This is the call site at that file and line." }, \
	{ "call_method_id", AS_ID(call.site.caller), "It is written in the method with this id." }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#define ROW struct report
static const struct field summary_fields[] = {
	SERVICE_FIELD(builds[AFTER].service),
	BUILD_FIELDS(builds[BEFORE].hash, builds[AFTER].hash),
	{ "from_label", AS_TEXT(builds[BEFORE].label), "This is the old build's label." },
	{ "to_label", AS_TEXT(builds[AFTER].label), "This is the new build's label." },
	{ "runtime_before", AS_TEXT(builds[BEFORE].runtime), "The old build ran on this .NET." },
	{ "runtime_after", AS_TEXT(builds[AFTER].runtime), "The new build runs on this .NET." },
	{ "sites_before", AS_INTEGER(overlap.sites[BEFORE]),
	  "The old build optimised this many call sites in own code that the new IL still has." },
	{ "sites_after", AS_INTEGER(overlap.sites[AFTER]),
	  "The new build optimised this many call sites in own code that the old IL had too." },
	{ "sites_compared", AS_INTEGER(overlap.compared),
	  "Both builds optimised this many of those call sites, in the same mode." },
	{ "compared_share", AS_NUMBER(share), "This is sites_compared divided by sites_before." },
	{ "warm", AS_BOOLEAN(warm), "The new build is warm if compared_share is at least 0.8." },
	{ "warning", AS_TEXT(warning), "This says why changes may be missing from the list." },
	{ "ranked_by", AS_CHOICE(ranked_by, rankings), "This orders the changes of one kind." },
	{ "coverage", AS_OBJECT(coverage, coverage_fields),
	  "This says how much of the new build's own code has verdicts." },
	{ "gap", AS_CHOICE(gap.cause, no_data_causes),
	  "If a gap in either build's recording could hide a change, this names its kind." },
	{ "gap_detail", AS_TEXT(gap.detail), "This describes that gap, and says what to do." },
	{ "gap_hides", AS_TEXTS(hidden_kinds),
	  "Gaps could hide changes of these kinds. Drift is never among them." },
	{ "packages", AS_OBJECTS(packages, package_fields),
	  "Both builds use these packages, in different versions. A baseline names none." },
	{ "totals", AS_OBJECTS(totals, assembly_total_fields),
	  "This counts the changes of every kind and page, by the callee's assembly." },
	{ "kinds", AS_TEXT(kinds), "This repeats the parameter kind, if it was given." },
	{ "origin_before", AS_CHOICE(builds[BEFORE].origin, origin_names),
	  "This says where each verdict of the old build comes from. " ORIGIN_MEANINGS },
	{ "origin_after", AS_CHOICE(builds[AFTER].origin, origin_names),
	  "This says the same of the new build. Verdicts of two origins are never compared." },
	{ 0 },
};
#undef ROW

static const char *name_origin_of_mode(struct reader *reader, int64_t mode)
{
	(void)reader;
	return origin_names[origin_of_mode((enum process_mode)mode)];
}

#define ROW struct evidence_row
static const struct field evidence_fields[] = {
	CALLSITE_FIELD(call.site),
	CALLER_FIELD(call.site.caller, .in_table = true),
	CALLER_ID_FIELD(call.site.caller),
	{ "callee", AS_NAME(call.callee, method_name), "The JIT inlined or refused this method.",
	  .in_table = true },
	IL_OFFSET_FIELD(call.il_offset),
	FILE_FIELD(call.file),
	LINE_FIELD(call.position.line, .in_table = true),
	COLUMN_FIELD(call.position.column),
	{ "root", AS_NAME(call.root, method_name), "The JIT was compiling this method.",
	  .in_table = true },
	{ "root_id", AS_ID(call.root), "This is the id of that method, for /v1/methods/{id}." },
	{ "mode", AS_CHOICE(call.mode, mode_names), "The processes compared ran in this mode." },
	VERDICT_FIELDS(call.sides),
	{ "inlined_before", AS_INTEGER(call.sides[BEFORE].inlined),
	  "This many compilations in the old build inlined the call.", .in_table = true },
	{ "refused_before", AS_INTEGER(call.sides[BEFORE].refused),
	  "This many compilations in the old build refused it.", .in_table = true },
	{ "inlined_after", AS_INTEGER(call.sides[AFTER].inlined),
	  "This many compilations in the new build inlined the call.", .in_table = true },
	{ "refused_after", AS_INTEGER(call.sides[AFTER].refused),
	  "This many compilations in the new build refused it.", .in_table = true },
	NESTED_FIELD(call.nested_inlines),
	TARGET_FIELDS(call.sides[BEFORE].guess, call.sides[AFTER].guess),
	{ "placement", AS_CHOICE(call.placement, placement_names),
	  "It is inferred if either verdict may belong to another call.", .in_table = true },
	OWN_POSITION_FIELDS(call.own),
	{ "origin", .choices = origin_names, AS_NAME(call.mode, name_origin_of_mode),
	  "This says where both verdicts come from. " ORIGIN_MEANINGS },
	CPU_FIELDS(cpu),
	{ "in_loop", AS_FLAG(flags, CALL_IN_LOOP), "The call stands in a loop of its method." },
	{ 0 },
};
#undef ROW

#define ROW struct change_row
static const struct field change_fields[] = { CHANGE_FIELDS, LATER_CHANGE_FIELDS, { 0 } };

static const struct field detail_fields[] = {
	CHANGE_FIELDS,
	BUILD_FIELDS(builds[BEFORE], builds[AFTER]),
	{ "evidence", AS_OBJECTS(evidence, evidence_fields),
	  "This lists each call site under each root, up to 10,000 in all." },
	LATER_CHANGE_FIELDS,
	{ 0 },
};
#undef ROW

static void report_free(struct report *report)
{
	comparison_releasep(&report->comparison);
	site_rules_free(&report->accepted);
	locator_free(&report->locator);
}

static int report_load(struct request *request, const int64_t builds[2], struct report *report)
{
	const struct baseline *baseline = request->environment->baseline;
	struct reader *reader = request->reader;

	report->builds[AFTER] = *stored_build(reader, builds[AFTER]);
	report->accepted = accepted_rules_of(reader, request->environment->accepted_rules);
	if (builds[BEFORE]) {
		report->builds[BEFORE] = *stored_build(reader, builds[BEFORE]);
		report->comparison =
			comparison_get(reader, builds[BEFORE], builds[AFTER], report->own,
				       request_number(request, "fresh", 0));
	} else if (baseline) {
		report->builds[BEFORE] = baseline_as_build(baseline);
		report->comparison = comparison_with_baseline(reader, baseline, builds[AFTER]);
	}
	if (!report->comparison)
		return -EIO;
	report->overlap = report->comparison->overlap;
	report->share = overlap_share(&report->overlap, BEFORE);
	report->warm = overlap_is_warm(&report->overlap, WARM_SHARE);
	report->warning = report->comparison->warning;
	report->ranked_by = report->builds[AFTER].samples ? "cpu_share" : "sites";
	return 0;
}

static const char *change_id(struct arena *arena, const struct report *report,
			     const struct change *change)
{
	return arena_printf(arena, "%s_%s_%" PRId64 "_%d_%d%s", report->builds[BEFORE].hash,
			    report->builds[AFTER].hash, change->subject, change->apparent_kind,
			    change->cause, report->own ? "" : "_all");
}

static struct cpu_share change_cpu_share(struct request *request, const struct report *report,
					 const struct change *change)
{
	struct LIST_OF(struct site_key) sites = { 0 };

	for (const struct evidence *call = change->last; call; call = call->earlier) {
		if (call->is_first_at_site)
			LIST_ADD(request->arena, sites, call->site);
	}
	return sites_cpu_share(request->reader, report->builds[AFTER].id, sites.items, sites.count);
}

/* One harmless call, such as on a path that throws, does not speak for the others. */
static struct advice advise_on_change(struct reader *reader, struct report *report,
				      const struct change *change)
{
	if (change->kind != CHANGE_REGRESSION && change->kind != CHANGE_NEW_REFUSAL)
		return (struct advice){ 0 };

	int64_t build = report->builds[AFTER].id;
	struct advice first = advise_on_site(&report->locator, reader, build, &change->first->site);

	if (!first.is_harmless)
		return first;
	for (const struct evidence *call = change->last; call; call = call->earlier) {
		if (!call->is_first_at_site)
			continue;

		struct advice other = advise_on_site(&report->locator, reader, build, &call->site);
		if (other.text && !other.is_harmless)
			return other;
	}
	first.text = arena_printf(reader_arena(reader),
				  "%s A gate counts the change all the same, until it is accepted.",
				  first.text);
	return first;
}

static struct evidence located(struct reader *reader, struct report *report,
			       struct evidence evidence)
{
	const struct stored_body *caller = stored_body(reader, evidence.caller_body);
	const struct stored_call *call = call_at(reader, caller, evidence.il_offset);

	if (call)
		evidence.own = locate_call(&report->locator, reader, caller, call);
	return evidence;
}

static struct evidence_row evidence_row(struct reader *reader, struct report *report,
					const struct evidence *evidence)
{
	const struct stored_call *call =
		call_at(reader, stored_body(reader, evidence->caller_body), evidence->il_offset);

	return (struct evidence_row){
		.call = located(reader, report, *evidence),
		.cpu = sites_cpu_share(reader, report->builds[AFTER].id, &evidence->site, 1),
		.flags = call ? call->flags : 0,
	};
}

static struct change_row change_row(struct request *request, struct report *report,
				    const struct change *change)
{
	const char *cause = change_cause_text(change->apparent_kind, change->cause);

	return (struct change_row){
		.change = *change,
		.cpu = change_cpu_share(request, report, change),
		.id = change_id(request->arena, report, change),
		.cause = cause,
		.text = arena_printf(request->arena, "%s: %s (%s)", change_kind_names[change->kind],
				     change->callee_name, cause),
		.advice = advise_on_change(request->reader, report, change),
		.callee = change->first->callee,
		.caller = change->sites == 1 ? change->first->site.caller : 0,
		.root = change->roots == 1 ? change->first->root : 0,
		.accepted = change_is_accepted(request->reader, change, &report->accepted),
		.suspected_kind = change_suspected_kind(change),
		.guesses = { change->first->sides[BEFORE].guess,
			     change->first->sides[AFTER].guess },
		.time = report->builds[AFTER].first_seen,
		.builds = { report->builds[BEFORE].hash, report->builds[AFTER].hash },
		.call = located(request->reader, report,
				*change_leading_call(request->reader, change)),
		.callee_assembly = stored_method(request->reader, change->first->callee)->assembly,
		.accept_rules = rules_accepting(request->reader, change),
		.origin = origin_of_mode(change->first->mode),
	};
}

/* The costs go on copies: samples keep coming while a comparison is shared and cached. */
static struct changes ranked_changes(struct request *request, const struct report *report)
{
	int64_t kinds = request_number(request, "kind", -1);
	struct changes ranked = { 0 };

	LIST_FOREACH (change, report->comparison->changes) {
		if (kinds & (1 << change->kind))
			LIST_ADD(request->arena, ranked, *change);
	}
	LIST_FOREACH (change, ranked) {
		int64_t samples = change_cpu_share(request, report, change).samples;

		if (samples > 0)
			change->cost = call_cost((double)samples, change->il_sizes[AFTER]);
	}
	LIST_SORT(ranked, compare_changes);
	return ranked;
}

/* Says what the list may lack. */
static void add_limits(struct request *request, const int64_t builds[2], struct report *report)
{
	bool fresh = request_number(request, "fresh", 0);

	report->coverage = own_coverage(request->reader, builds[AFTER], fresh);
	if (builds[BEFORE])
		report->gap = find_blind_spot(request->reader, builds, report->own, fresh);
	else
		report->gap = find_baseline_blind_spot(
			request->reader, request->environment->baseline, builds[AFTER]);
	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
		if (report->gap.kinds & 1U << kind)
			LIST_ADD(request->arena, report->hidden_kinds, change_kind_names[kind]);
	}
}

static int list_changes(struct request *request)
{
	CLEANUP(report_free) struct report report = { .own = request->filter.own };
	struct compared_builds named = { 0 };

	if (find_compared_builds(request, &named) < 0)
		return -EINVAL;

	const int64_t builds[] = { named.builds[BEFORE].id, named.builds[AFTER].id };

	if (report_load(request, builds, &report) < 0)
		return -EINVAL;
	memcpy(report.builds, named.builds, sizeof(report.builds));
	if (named.is_first)
		report.warning = "The service has had only one build, so there is none to compare.";
	add_limits(request, builds, &report);
	if (builds[BEFORE])
		report.packages = changed_packages(request->reader, builds);
	report.totals = totals_by_assembly(request->reader, &report.comparison->changes);
	report.kinds = request_text(request, "kind");
	reply_describe(request, &report);

	struct changes ranked = ranked_changes(request, &report);
	for (size_t i; reply_next_index(request, ranked.count, &i);) {
		struct change_row row = change_row(request, &report, &ranked.items[i]);

		reply_add(request, &row);
	}
	return 0;
}

static int describe_change(struct request *request, struct report *report,
			   const struct change *change)
{
	struct change_row row = change_row(request, report, change);

	for (const struct evidence *call = row.change.last;
	     call && row.evidence.count < EVIDENCE_MAX; call = call->earlier)
		LIST_ADD(request->arena, row.evidence, evidence_row(request->reader, report, call));
	reply_describe(request, &row);
	return 0;
}

static int show_change(struct request *request)
{
	CLEANUP(report_free) struct report report = { .own = !text_ends_with(request->id, "_all") };
	char *rest = arena_strdup(request->arena, request->id);
	int64_t builds[2];

	builds[BEFORE] = build_with_hash(request->reader, strsep(&rest, "_"));
	builds[AFTER] = build_with_hash(request->reader, strsep(&rest, "_"));
	if (builds[AFTER] && report_load(request, builds, &report) == 0) {
		LIST_FOREACH (change, report.comparison->changes) {
			if (text_equal(change_id(request->arena, &report, change), request->id))
				return describe_change(request, &report, change);
		}
	}
	return request_fail(request, FAILURE_NOT_FOUND, "no such change");
}

static void print_detail(struct printer *printer, const json_t *reply)
{
	print_change(printer, reply);
	print_line_end(printer);
	print_table(printer, evidence_fields, json_object_get(reply, "evidence"));
}

const struct route changes_route = {
	.path = "/v1/changes",
	.name = "changes",
	.summary = "What changed in the final code between two builds",
	.description = "Each row is one edit. Regressions come first, then new refusals, "
		       "improvements and drift. Within a kind, the costliest comes first.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_SCOPE_OWN,
	.parameters = parameters,
	.fields = change_fields,
	.extra_fields = summary_fields,
	.run = list_changes,
	.print_text = print_changes,
};

const struct route change_route = {
	.path = "/v1/changes/{id}",
	.name = "change",
	.summary = "The call sites and roots behind one change",
	.kind = ROUTE_DOCUMENT,
	.fields = detail_fields,
	.run = show_change,
	.print_text = print_detail,
};
