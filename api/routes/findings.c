/* /v1/findings: the refusals that are worth fixing. */
#include "analysis/findings/report.h"
#include "api/request.h"
#include "api/routes/advice_fields.h"
#include "api/routes/coverage.h"
#include "api/routes/findings_text.h"
#include "api/shared_fields.h"

static int list_findings(struct request *request)
{
	const struct findings_choice choice = {
		.rules = (uint64_t)request_number(request, "rule", -1),
		.with_cold = request_number(request, "cold", false),
		.fresh = request_number(request, "fresh", false),
	};
	AUTO_RANKING struct ranking ranking =
		rank_findings(request->reader, &request->filter, choice);
	AUTO_LOCATOR struct locator locator = { 0 };

	reply_describe(request, &ranking);
	for (size_t i; reply_next_index(request, ranking.edits.count, &i);) {
		struct finding_report report =
			report_finding(&locator, request->reader, &ranking.edits.items[i]);

		reply_add(request, &report);
	}
	return 0;
}

#define ROW struct finding_site
static const struct field site_fields[] = {
	{ "rule", AS_CHOICE(rule, finding_rule_names),
	  "This is the name of the rule that found this call." },
	CALLER_FIELD(call.site.caller),
	CALLER_ID_FIELD(call.site.caller),
	{ "callee", AS_NAME(callee, method_name),
	  "This is the name of the method that the JIT did not inline here." },
	CALLSITE_FIELD(call.site),
	FILE_FIELD(call.file),
	LINE_FIELD(call.statement.start.line),
	COLUMN_FIELD(call.statement.start.column),
	OWN_POSITION_FIELDS(own),
	CPU_FIELDS(cpu),
	{ 0 },
};
#undef ROW

#define ROW struct finding_report
static const struct field finding_fields[] = {
	{ "rule", AS_CHOICE(site.rule, finding_rule_names),
	  "This is the name of the rule that found it." },
	{ "code", AS_TEXT(code),
	  "This is the code of that rule in the text format, such as IW001." },
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "assembly", AS_TEXT(assembly),
	  "This is the name of the caller's assembly, or of the assembly that the finding is about." },
	CALLER_FIELD(site.call.site.caller),
	CALLER_ID_FIELD(site.call.site.caller),
	{ "callee", AS_NAME(site.callee, method_name),
	  "This is the name of the method that the JIT did not inline." },
	CALLEE_ID_FIELD(site.callee),
	{ "root", AS_NAME(root, method_name),
	  "This is the name of a method that the JIT was compiling when it refused the call." },
	CALLSITE_FIELD(site.call.site),
	FILE_FIELD(site.call.file),
	LINE_FIELD(site.call.statement.start.line),
	COLUMN_FIELD(site.call.statement.start.column),
	CALLEE_SIZE_FIELD(callee_il_size),
	{ "reason", AS_TEXT(reason),
	  "This is the runtime's reason for the refusal. If it only repeated an earlier verdict, this is "
	  "the reason for that one, where it is known." },
	{ "message", AS_TEXT(message), "This says in one line what was found." },
	{ "advice", AS_TEXT(advice.text), "This says in a few sentences what to try." },
	CPU_FIELDS(site.cpu),
	{ "real_reason", AS_TEXT(real_reason),
	  "This is the call site's real reason, as in /v1/callsites. It differs from the reason only if the call was refused for several." },
	REMEDY_FIELDS(advice),
	OWN_POSITION_FIELDS(site.own),
	{ "call_share", AS_NUMBER(cost.call_share),
	  "This estimates the share of the build's CPU time, from 0 to 1, that making the calls takes, apart from the callee's work. It is null without samples." },
	{ "call_seconds", AS_NUMBER(cost.call_seconds),
	  "This is the same in CPU seconds. It is null if those are unknown." },
	{ "total_cpu_share", AS_NUMBER(cost.cpu.share),
	  "This is cpu_share for all of the finding's call sites together." },
	{ "total_cpu_samples", AS_INTEGER(cost.cpu.samples),
	  "This is the number of samples behind that share." },
	{ "total_cpu_seconds", AS_NUMBER(cost.cpu_seconds),
	  "This is that share in CPU seconds. It is null if those are unknown." },
	{ "cold", AS_BOOLEAN(is_cold),
	  "This is true if each call seems to be made once or hardly at all." },
	{ "rules", AS_TEXTS(rules), "These rules found its call sites." },
	{ "site_count", AS_INTEGER(site_count), "The edit serves this many call sites." },
	{ "sites", AS_OBJECTS(sites, site_fields),
	  "These are the hottest 100 of them, the hottest first." },
	BUILD_ORIGIN_FIELD(build),
	TRUST_FIELD(trust),
	{ 0 },
};
#undef ROW

#define ROW struct sampling
static const struct field sampling_fields[] = {
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "samples", AS_INTEGER(samples), "This is the number of the build's CPU samples." },
	{ "cpu_seconds", AS_NUMBER(seconds),
	  "They stand for this much user-space CPU time. It is null if release 1.0.0 took some of them." },
	{ "startup_share", AS_NUMBER(startup_share),
	  "This share of them fell in the JIT, the host and code at tier 0. It is null if release 1.0.0 took some of them." },
	{ "startup_dominates", AS_BOOLEAN(startup_dominates),
	  "This is true if that share is at least a quarter, and more than that of all other compiled code. It is null if that depends on samples in unknown code, or on those of release 1.0.0." },
	{ "summary", AS_TEXT(summary), "This says the same in words." },
	{ "unnamed", AS_TEXT(unnamed),
	  "If many of the samples have no name, and so rank nothing, this says why and what to do." },
	{ 0 },
};
#undef ROW

static const char *const rankings[] = { "cpu_share", "estimate", NULL };

#define ROW struct ranking
static const struct field ranking_fields[] = {
	{ "total", AS_INTEGER(edits.count),
	  "This is the number of findings on all pages together." },
	{ "ranked_by", AS_CHOICE(is_estimate, rankings),
	  "This says what the order rests on. Without CPU samples, it is an estimate from the rule, from "
	  "loops and from the callee's size." },
	{ "warning", AS_TEXT(warning), "If there was nothing to examine, this says why." },
	{ "coverage", AS_OBJECTS(coverage, coverage_fields),
	  "For each build examined, this says how much of its own code could be judged." },
	{ "sampling", AS_OBJECTS(sampling, sampling_fields),
	  "For each build that has CPU samples, this says what they are worth. Services are compared by CPU seconds if all of those are known, and otherwise by shares." },
	{ "cold_omitted", AS_INTEGER(cold_omitted),
	  "This many findings in code that ran once or hardly at all are left out. The parameter cold lists them." },
	{ 0 },
};
#undef ROW

static const struct parameter parameters[] = {
	{ "rule", PARAMETER_CHOICES, "Only the findings of these rules are listed.",
	  .choices = finding_rule_names },
	{ "cold", PARAMETER_BOOLEAN,
	  .description = "Findings in code that ran once or hardly at all are listed too." },
	{ "fresh", PARAMETER_BOOLEAN,
	  .description = "Do not reuse findings from before the build last changed." },
	{ 0 },
};

const struct route findings_route = {
	.path = "/v1/findings",
	.name = "findings",
	.summary = "The refusals that are worth fixing, the costliest first",
	.description =
		"Examines the final code of each service's latest build, or of the build named. A finding is one edit, and its fields about a call are those of its hottest call site.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_SCOPE_OWN,
	.parameters = parameters,
	.fields = finding_fields,
	.extra_fields = ranking_fields,
	.run = list_findings,
	.print_text = print_findings,
};
