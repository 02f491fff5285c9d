#include "api/routes/findings_text.h"

#include "api/routes/advice_fields.h"
#include "api/routes/coverage.h"
#include "common/text.h"

#include <inttypes.h>

#define SITES_PRINTED 5

static double percent(const json_t *row, const char *name)
{
	return 100 * json_number_value(json_object_get(row, name));
}

static void add_samples(struct buffer *text, double share, int64_t samples, bool is_shared)
{
	buffer_printf(text, "%.1f%% of CPU, %" PRId64 " sample%s%s", share, samples,
		      samples == 1 ? "" : "s", is_shared ? ", shared with other calls" : "");
}

bool add_finding_cost(struct buffer *text, const json_t *finding)
{
	const json_t *seconds = json_object_get(finding, "call_seconds");
	int64_t samples = member_integer(finding, "total_cpu_samples", 0);

	if (samples == 0)
		return false;
	buffer_printf(text, "calling costs about %.1f%%", percent(finding, "call_share"));
	if (json_is_number(seconds))
		buffer_printf(text, ", %.3f s", json_number_value(seconds));
	buffer_add_text(text, "; the callee has ");
	add_samples(text, percent(finding, "total_cpu_share"), samples,
		    member_integer(finding, "cpu_shared_by", 1) >
			    member_integer(finding, "site_count", 1));
	return true;
}

bool add_cold_note(struct buffer *text, const json_t *reply)
{
	int64_t count = member_integer(reply, "cold_omitted", 0);

	if (count > 0)
		buffer_printf(text,
			      "Code that ran once or hardly at all has %" PRId64
			      " more finding%s, which --cold lists.",
			      count, count == 1 ? "" : "s");
	return count > 0;
}

/* MSBuild's form, which editors and CI logs turn into links. False if the place is unknown. */
static bool print_place(struct printer *printer, enum style style, const json_t *call)
{
	int64_t line = member_integer(call, "call_line", member_integer(call, "line", 0));
	int64_t column = member_integer(call, "call_column", member_integer(call, "column", 1));
	const char *file = member_text(call, "file", NULL);

	if (file && line)
		print(printer, style, "%s(%" PRId64 ",%" PRId64 ")", file, line, column);
	return file && line;
}

static void print_finding(struct printer *printer, const json_t *finding)
{
	const char *reason = member_text(finding, "reason", NULL);
	AUTO_BUFFER struct buffer cost = { 0 };

	if (print_place(printer, STYLE_BOLD, finding))
		print(printer, STYLE_BOLD, ": ");
	else
		print(printer, STYLE_BOLD, "%s.dll: ", member_text(finding, "assembly", "unknown"));
	print(printer, STYLE_YELLOW, "warning %s: ", member_text(finding, "code", "IW000"));
	print(printer, STYLE_PLAIN, "%s", member_text(finding, "message", ""));
	legend_add(&printer->legend, LEGEND_FINDING);
	if (reason && strstr(member_text(finding, "message", ""), reason))
		legend_add_reason(&printer->legend, reason);
	if (add_finding_cost(&cost, finding))
		print(printer, STYLE_BOLD, " [%s]", buffer_text(&cost));
	print_line_end(printer);
}

static void print_site(struct printer *printer, const json_t *site, const char *usual_callee)
{
	int64_t samples = member_integer(site, "cpu_samples", 0);
	const char *callee = member_text(site, "callee", "?");
	AUTO_BUFFER struct buffer cpu = { 0 };

	if (text_equal(callee, usual_callee))
		print(printer, STYLE_PLAIN, "    Called in %s", member_text(site, "caller", "?"));
	else
		print(printer, STYLE_PLAIN, "    %s is called in %s", callee,
		      member_text(site, "caller", "?"));
	if (member_text(site, "file", NULL) && member_integer(site, "line", 0))
		print(printer, STYLE_PLAIN, " at ");
	print_place(printer, STYLE_PLAIN, site);
	if (samples > 0) {
		add_samples(&cpu, percent(site, "cpu_share"), samples,
			    member_integer(site, "cpu_shared_by", 1) > 1);
		print(printer, STYLE_DIM, " [%s]", buffer_text(&cpu));
	}
	print_line_end(printer);
}

/* The first line has named a sole site already. */
static void print_sites(struct printer *printer, const json_t *finding)
{
	int64_t count = member_integer(finding, "site_count", 0);

	JSON_FOREACH (site, json_object_get(finding, "sites")) {
		if (count > 1 && site_index < SITES_PRINTED)
			print_site(printer, site, member_text(finding, "callee", "?"));
	}
	if (count > SITES_PRINTED)
		print_line(printer, STYLE_DIM, "    and at %" PRId64 " more",
			   count - SITES_PRINTED);
}

static void print_grounds(struct printer *printer, const json_t *reply)
{
	AUTO_BUFFER struct buffer cold = { 0 };

	if (add_cold_note(&cold, reply))
		print_paragraph(printer, STYLE_DIM, 0, buffer_text(&cold));
	JSON_FOREACH (sampling, json_object_get(reply, "sampling")) {
		bool is_poor = member_is_true(sampling, "startup_dominates") ||
			       member_text(sampling, "unnamed", NULL);

		print_paragraph(printer, is_poor ? STYLE_YELLOW : STYLE_DIM, 0,
				member_text(sampling, "summary", ""));
	}
}

void print_findings(struct printer *printer, const json_t *reply)
{
	const json_t *findings = json_object_get(reply, "items");
	const json_t *coverage = json_object_get(reply, "coverage");
	size_t count = json_array_size(findings);
	AUTO_MAP struct map advice_given = { 0 };

	JSON_FOREACH (finding, findings) {
		print_finding(printer, finding);
		print_advice(printer, finding, 4, &advice_given);
		print_sites(printer, finding);
	}
	if (count == 0)
		print_line(printer, STYLE_PLAIN, "No findings.");
	if (json_array_size(coverage) == 0 && member_text(reply, "warning", NULL))
		print_paragraph(printer, STYLE_YELLOW, 0, member_text(reply, "warning", ""));
	if (count > 1 && text_equal(member_text(reply, "ranked_by", ""), "estimate"))
		print_line(
			printer, STYLE_DIM,
			"There are no CPU samples, so these are ranked by rule, loops and size.");
	print_grounds(printer, reply);
	print_coverages(printer, coverage);
}
