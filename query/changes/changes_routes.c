/* The parameters and fields of the routes that compare two builds. */
#include "query/changes/changes.h"
#include "query/changes/changes_text.h"
#include "query/changes/flip.h"
#include "query/sql.h"

static const char *const verdicts[] = { "inlined", "refused", "mixed", NULL };
static const char *const rankings[] = { "cpu_share", "sites", NULL };

/* clang-format off */
#define VERDICT_FIELDS \
	{ "verdict_before", FIELD_TEXT, \
	  .description = "In the old build; null for a new call", .choices = verdicts }, \
	{ "verdict_after", FIELD_TEXT, .description = "In the new build", .choices = verdicts }, \
	{ "reason_before", FIELD_TEXT, \
	  .description = "Why the old build refused, with a cached reason resolved" }, \
	{ "reason_after", FIELD_TEXT, \
	  .description = "Why the new build refuses, with a cached reason resolved" }

#define CHANGE_FIELDS \
	{ "id", FIELD_ID, .description = "For /v1/changes/{id}" }, \
	{ "kind", FIELD_TEXT, \
	  .description = "What kind of change", .choices = change_kind_names }, \
	{ "callee", FIELD_TEXT, .description = "The method that is or was inlined" }, \
	{ "callee_id", FIELD_ID, .description = "For /v1/methods/{id}" }, \
	{ "callee_file", FIELD_TEXT, .description = "Its source file" }, \
	{ "callee_line", FIELD_INTEGER, .description = "Its first line" }, \
	{ "cause", FIELD_TEXT, .description = "What changed, in a few words" }, \
	VERDICT_FIELDS, \
	{ "il_size_before", FIELD_INTEGER, \
	  .description = "The callee's IL bytes in the old build" }, \
	{ "il_size_after", FIELD_INTEGER, \
	  .description = "The callee's IL bytes in the new build" }, \
	{ "caller", FIELD_TEXT, \
	  .description = "The method that holds the call, if there is one site" }, \
	{ "root", FIELD_TEXT, .description = "The compiled method, if there is one root" }, \
	{ "callees", FIELD_INTEGER, \
	  .description = "Above 1 only where a root changed; callee is then the first" }, \
	{ "sites", FIELD_INTEGER, .description = "How many call sites changed" }, \
	{ "roots", FIELD_INTEGER, .description = "How many compiled methods hold them" }, \
	{ "nested_inlines", FIELD_INTEGER, \
	  .description = "Inlines inside the callee, lost or won with it" }, \
	{ "processes_before", FIELD_INTEGER, \
	  .description = "Processes of the old build that show it" }, \
	{ "processes_after", FIELD_INTEGER, \
	  .description = "Processes of the new build that show it" }, \
	{ "cpu_share", FIELD_NUMBER, \
	  .description = "The share of the new build's samples in these calls, 0 to 1" }, \
	{ "cpu_samples", FIELD_INTEGER, .description = "The samples behind cpu_share" }, \
	{ "accepted", FIELD_BOOLEAN, \
	  .description = "The daemon's accept_file covers every site" }, \
	{ "time", FIELD_TIME, .description = "When the new build was first seen" }, \
	{ "text", FIELD_TEXT, .description = "One line, for annotations" }
/* clang-format on */

static const struct field change_fields[] = { CHANGE_FIELDS, { 0 } };

static const struct field summary_fields[] = {
	{ "service", FIELD_TEXT, .description = "The new build's service" },
	{ "from", FIELD_ID, .description = "The old build" },
	{ "to", FIELD_ID, .description = "The new build" },
	{ "from_label", FIELD_TEXT, .description = "The old build's label" },
	{ "to_label", FIELD_TEXT, .description = "The new build's label" },
	{ "runtime_before", FIELD_TEXT, .description = "The old build's runtime" },
	{ "runtime_after", FIELD_TEXT, .description = "The new build's runtime" },
	{ "sites_before", FIELD_INTEGER,
	  .description =
		  "Own call sites that the old build optimised, less those gone from the IL" },
	{ "sites_after", FIELD_INTEGER,
	  .description = "Own call sites that the new build optimised, less those new in the IL" },
	{ "sites_compared", FIELD_INTEGER,
	  .description = "How many of them both optimised, in the same mode" },
	{ "compared_share", FIELD_NUMBER, .description = "sites_compared / sites_before" },
	{ "warm", FIELD_BOOLEAN, .description = "compared_share is at least 0.8" },
	{ "warning", FIELD_TEXT, .description = "Why changes may be missing" },
	{ "ranked_by", FIELD_TEXT, .description = "The order within each kind",
	  .choices = rankings },
	{ 0 },
};

static const struct field evidence_fields[] = {
	{ "callsite", FIELD_ID, .description = "The call site in the new build" },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call",
	  .in_table = true },
	{ "caller_id", FIELD_ID, .description = "For /v1/methods/{id}" },
	{ "callee", FIELD_TEXT, .description = "The method called", .in_table = true },
	{ "il_offset", FIELD_INTEGER, .description = "The call's offset in the new build" },
	{ "file", FIELD_TEXT, .description = "The call's source file" },
	{ "line", FIELD_INTEGER, .description = "Its line", .in_table = true },
	{ "column", FIELD_INTEGER, .description = "Its column" },
	{ "root", FIELD_TEXT, .description = "The method being compiled", .in_table = true },
	{ "root_id", FIELD_ID, .description = "For /v1/methods/{id}" },
	{ "mode", FIELD_TEXT, .description = "Of the processes compared", .choices = mode_names },
	VERDICT_FIELDS,
	{ "inlined_before", FIELD_INTEGER, .description = "Old compilations that inlined it",
	  .in_table = true },
	{ "refused_before", FIELD_INTEGER, .description = "Old compilations that refused it",
	  .in_table = true },
	{ "inlined_after", FIELD_INTEGER, .description = "New compilations that inlined it",
	  .in_table = true },
	{ "refused_after", FIELD_INTEGER, .description = "New compilations that refused it",
	  .in_table = true },
	{ "nested_inlines", FIELD_INTEGER,
	  .description = "Inlines inside the callee, lost or won with it" },
	{ 0 },
};

static const struct field detail_fields[] = {
	CHANGE_FIELDS,
	{ "from", FIELD_ID, .description = "The old build" },
	{ "to", FIELD_ID, .description = "The new build" },
	{ "evidence", FIELD_OBJECTS,
	  .description = "Each call site under each root; at most 10,000",
	  .fields = evidence_fields },
	{ 0 },
};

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
	.description = "One row for each edit. Regressions come first, then new refusals, "
		       "improvements and drift; within a kind, the costliest first.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_SCOPE_OWN,
	.parameters =
		(const struct parameter[]){
			{ "from", PARAMETER_TEXT,
			  .description = "The old build: an id, a label, latest or previous",
			  .fallback = "previous" },
			{ "to", PARAMETER_TEXT, .description = "The new build",
			  .fallback = "latest" },
			{ "kind", PARAMETER_CHOICES, .description = "Only these kinds",
			  .choices = change_kind_names },
			{ "fresh", PARAMETER_BOOLEAN,
			  .description = "Never reuse a comparison from before the last write" },
			{ 0 },
		},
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
