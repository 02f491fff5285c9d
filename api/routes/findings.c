/* /v1/findings: the refusals that are worth fixing. */
#include "analysis/findings/ranking.h"
#include "api/printer.h"
#include "api/request.h"
#include "api/routes/advice_fields.h"
#include "api/routes/coverage.h"
#include "api/shared_fields.h"
#include "common/text.h"

static int list_findings(struct request *request)
{
	AUTO_RANKING struct ranking ranking = rank_findings(
		request->reader, &request->filter, (uint64_t)request_number(request, "rule", -1));
	AUTO_LOCATOR struct locator locator = { 0 };

	reply_describe(request, &ranking);
	for (size_t i; reply_next_index(request, ranking.findings.count, &i);) {
		struct finding_report report =
			report_finding(&locator, request->reader, &ranking.findings.items[i]);

		reply_add(request, &report);
	}
	return 0;
}

/* MSBuild's form, which editors and CI logs turn into links. */
static void print_finding(struct printer *printer, const json_t *finding)
{
	long long line = member_integer(finding, "call_line", member_integer(finding, "line", 0));
	long long column =
		member_integer(finding, "call_column", member_integer(finding, "column", 1));
	const char *reason = member_text(finding, "reason", NULL);
	const json_t *share = json_object_get(finding, "cpu_share");

	if (member_text(finding, "file", NULL) && line)
		print(printer, STYLE_BOLD, "%s(%lld,%lld): ", member_text(finding, "file", ""),
		      line, column);
	else
		print(printer, STYLE_BOLD, "%s.dll: ", member_text(finding, "assembly", "unknown"));
	print(printer, STYLE_YELLOW, "warning %s: ", member_text(finding, "code", "IW000"));
	print(printer, STYLE_PLAIN, "%s", member_text(finding, "message", ""));
	legend_add(&printer->legend, LEGEND_FINDING);
	if (reason && strstr(member_text(finding, "message", ""), reason))
		legend_add_reason(&printer->legend, reason);
	if (json_number_value(share) > 0)
		print(printer, STYLE_BOLD, " [%.1f%% of CPU, %lld samples%s]",
		      100 * json_number_value(share),
		      (long long)member_integer(finding, "cpu_samples", 0),
		      member_integer(finding, "cpu_shared_by", 1) > 1 ? ", shared with other calls"
								      : "");
	print_line_end(printer);
}

static void print_findings(struct printer *printer, const json_t *reply)
{
	const json_t *findings = json_object_get(reply, "items");
	const json_t *coverage = json_object_get(reply, "coverage");
	size_t count = json_array_size(findings);
	AUTO_MAP struct map advice_given = { 0 };

	JSON_FOREACH (finding, findings) {
		print_finding(printer, finding);
		print_advice(printer, finding, 4, &advice_given);
	}
	if (count == 0)
		print_line(printer, STYLE_PLAIN, "No findings.");
	if (json_array_size(coverage) == 0 && member_text(reply, "warning", NULL))
		print_paragraph(printer, STYLE_YELLOW, 0, member_text(reply, "warning", ""));
	if (count > 1 && text_equal(member_text(reply, "ranked_by", ""), "estimate"))
		print_line(
			printer, STYLE_DIM,
			"There are no CPU samples, so these are ranked by rule, loops and size.");
	print_coverages(printer, coverage);
}

#define ROW struct finding_report
static const struct field finding_fields[] = {
	{ "rule", AS_CHOICE(rule, finding_rule_names),
	  "This is the name of the rule that found it." },
	{ "code", AS_TEXT(code),
	  "This is the code of that rule in the text format, such as IW001." },
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "assembly", AS_TEXT(assembly),
	  "This is the name of the caller's assembly, or of the assembly that the finding is about." },
	CALLER_FIELD(call.site.caller),
	CALLER_ID_FIELD(call.site.caller),
	{ "callee", AS_NAME(callee, method_name),
	  "This is the name of the method that the JIT did not inline." },
	CALLEE_ID_FIELD(callee),
	{ "root", AS_NAME(root, method_name),
	  "This is the name of a method that the JIT was compiling when it refused the call." },
	CALLSITE_FIELD(call.site),
	FILE_FIELD(call.file),
	LINE_FIELD(call.statement.start.line),
	COLUMN_FIELD(call.statement.start.column),
	CALLEE_SIZE_FIELD(callee_il_size),
	{ "reason", AS_TEXT(reason),
	  "This is the runtime's reason for the refusal. If it only repeated an earlier verdict, this is "
	  "the reason for that one, where it is known." },
	{ "message", AS_TEXT(message), "This says in one line what was found." },
	{ "advice", AS_TEXT(advice.text), "This says in a few sentences what to try." },
	CPU_FIELDS(cpu),
	{ "real_reason", AS_TEXT(real_reason),
	  "This is the call site's real reason, as in /v1/callsites. It differs from the reason only if the call was refused for several." },
	REMEDY_FIELDS(advice),
	OWN_POSITION_FIELDS(own),
	{ 0 },
};
#undef ROW

static const char *const rankings[] = { "cpu_share", "estimate", NULL };

#define ROW struct ranking
static const struct field ranking_fields[] = {
	{ "total", AS_INTEGER(findings.count),
	  "This is the number of findings on all pages together." },
	{ "ranked_by", AS_CHOICE(is_estimate, rankings),
	  "This says what the order rests on. Without CPU samples, it is an estimate from the rule, from "
	  "loops and from the callee's size." },
	{ "warning", AS_TEXT(warning), "If there was nothing to examine, this says why." },
	{ "coverage", AS_OBJECTS(coverage, coverage_fields),
	  "For each build examined, this says how much of its own code could be judged." },
	{ 0 },
};
#undef ROW

static const struct parameter parameters[] = {
	{ "rule", PARAMETER_CHOICES, "Only the findings of these rules are listed.",
	  .choices = finding_rule_names },
	{ 0 },
};

const struct route findings_route = {
	.path = "/v1/findings",
	.name = "findings",
	.summary = "The refusals that are worth fixing, the costliest first",
	.description =
		"Examines the final code of each service's latest build, or of the build named.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_SCOPE_OWN,
	.parameters = parameters,
	.fields = finding_fields,
	.extra_fields = ranking_fields,
	.run = list_findings,
	.print_text = print_findings,
};
