#include "api/routes/changes_text.h"

#include "api/routes/advice_fields.h"
#include "api/routes/compared_builds.h"
#include "api/routes/upgrade.h"
#include "common/text.h"

#define NODES_PRINTED_MAX 10

struct overlap overlap_of_reply(const json_t *reply)
{
	return (struct overlap){
		.sites[BEFORE] = member_integer(reply, "sites_before", 0),
		.sites[AFTER] = member_integer(reply, "sites_after", 0),
		.compared = member_integer(reply, "sites_compared", 0),
	};
}

bool compares_build_with_itself(const json_t *reply)
{
	return json_equal(json_object_get(reply, "from"), json_object_get(reply, "to"));
}

static const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_verdict(struct printer *printer, const json_t *change, const char *verdict,
			  const char *reason)
{
	const char *text = member_text(change, verdict, "no such call");

	print(printer, verdict_style(text), "%s", text);
	legend_add_verdict(&printer->legend, text);
	legend_add_reason(&printer->legend, member_text(change, reason, NULL));
	if (member_text(change, reason, NULL))
		print(printer, STYLE_PLAIN, " (%s)", member_text(change, reason, ""));
}

static void print_extent(struct printer *printer, const json_t *change)
{
	int64_t sites = member_integer(change, "sites", 0);
	int64_t roots = member_integer(change, "roots", 0);
	int64_t nested = member_integer(change, "nested_inlines", 0);
	const json_t *share = json_object_get(change, "cpu_share");

	print(printer, STYLE_PLAIN, "    ");
	if (member_text(change, "caller", NULL))
		print(printer, STYLE_PLAIN, "called from %s; ", member_text(change, "caller", ""));
	print_term(printer, STYLE_PLAIN, LEGEND_ROOT, "%lld call site%s in %lld root%s",
		   (long long)sites, plural(sites), (long long)roots, plural(roots));
	if (nested)
		print_term(printer, STYLE_PLAIN, LEGEND_NESTED, ", with %lld nested inline%s",
			   (long long)nested, plural(nested));
	if (json_object_get(change, "hosts_after"))
		print(printer, STYLE_PLAIN, "; seen on %lld hosts before and %lld after",
		      (long long)member_integer(change, "hosts_before", 0),
		      (long long)member_integer(change, "hosts_after", 0));
	if (json_number_value(share) > 0)
		print(printer, STYLE_BOLD, "; %.1f%% of CPU", 100 * json_number_value(share));
	print_line_end(printer);
}

/* Only a fleet's changes have them. */
static void print_nodes(struct printer *printer, const json_t *change)
{
	const json_t *nodes = json_object_get(change, "nodes");
	size_t count = json_array_size(nodes);

	if (count == 0)
		return;
	print(printer, STYLE_PLAIN, "    on node%s", plural((int64_t)count));
	for (size_t i = 0; i < count && i < NODES_PRINTED_MAX; i++)
		print(printer, STYLE_PLAIN, "%s %s", i ? "," : "",
		      json_string_value(json_array_get(nodes, i)) ?: "?");
	print_line(printer, STYLE_PLAIN, "%s", count > NODES_PRINTED_MAX ? " and more" : "");
}

bool change_has_cause(const json_t *change, enum change_cause cause)
{
	return text_equal(member_text(change, "cause", ""),
			  change_cause_text(CHANGE_REGRESSION, cause));
}

void add_cause_text(struct buffer *text, const json_t *change)
{
	long long before = member_integer(change, "il_size_before", 0);
	long long after = member_integer(change, "il_size_after", 0);

	buffer_add_text(text, member_text(change, "cause", "?"));
	if (change_has_cause(change, CAUSE_ROOT))
		buffer_printf(text, " (%s)", member_text(change, "root", "several"));
	else if (change_has_cause(change, CAUSE_GUARDED_TARGET))
		buffer_printf(text, " (%s -> %s)", member_text(change, "target_before", "none"),
			      member_text(change, "target_after", "none"));
	else if (before && after && before != after && !change_has_cause(change, CAUSE_CALLER))
		buffer_printf(text, " (%lld -> %lld IL bytes)", before, after);
}

static void print_cause(struct printer *printer, const json_t *change)
{
	AUTO_BUFFER struct buffer cause = { 0 };

	add_cause_text(&cause, change);
	print(printer, STYLE_PLAIN, "    %s", cause.data);
	if (change_has_cause(change, CAUSE_GUARDED_TARGET))
		legend_add(&printer->legend, LEGEND_GUARDED_TARGET);
	print(printer, STYLE_PLAIN, ": ");
	print_verdict(printer, change, "verdict_before", "reason_before");
	print_term(printer, STYLE_PLAIN, LEGEND_OLD_AND_NEW, " -> ");
	print_verdict(printer, change, "verdict_after", "reason_after");
	print_doubt(printer, change);
	print_line_end(printer);
}

static void print_kind(struct printer *printer, const json_t *change)
{
	const char *kind = member_text(change, "kind", "?");
	const char *suspected = member_text(change, "suspected_kind", NULL);
	enum style style = verdict_style(kind);

	print(printer, style, "%s", kind);
	legend_add_verdict(&printer->legend, kind);
	legend_add_verdict(&printer->legend, suspected);
	if (suspected)
		print(printer, style, " (suspected %s)", suspected);
	if (member_is_true(change, "accepted"))
		print_term(printer, style, LEGEND_ACCEPTED, " (accepted)");
	print(printer, style, ": ");
}

static void print_call_place(struct printer *printer, const json_t *change)
{
	long long line = member_integer(change, "call_line", member_integer(change, "line", 0));

	if (member_text(change, "file", NULL) && line)
		print_line(printer, STYLE_PLAIN, "    %s call is at %s:%lld",
			   member_integer(change, "sites", 1) > 1 ? "the first" : "the",
			   member_text(change, "file", ""), line);
}

static void print_accept_rules(struct printer *printer, const json_t *change)
{
	if (member_is_true(change, "accepted"))
		return;
	JSON_FOREACH (rule, json_object_get(change, "accept_rules"))
		print_line(printer, STYLE_DIM, "    To accept: %s", json_string_value(rule) ?: "");
}

void print_change(struct printer *printer, const json_t *change)
{
	AUTO_MAP struct map given = { 0 };

	print_kind(printer, change);
	print(printer, STYLE_BOLD, "%s", member_text(change, "callee", "?"));
	if (member_integer(change, "callees", 1) > 1)
		print(printer, STYLE_PLAIN, " and %lld more",
		      (long long)member_integer(change, "callees", 1) - 1);
	if (member_text(change, "callee_file", NULL))
		print(printer, STYLE_DIM, "  %s:%lld", member_text(change, "callee_file", ""),
		      (long long)member_integer(change, "callee_line", 0));
	print_line_end(printer);
	print_cause(printer, change);
	print_extent(printer, change);
	print_nodes(printer, change);
	print_call_place(printer, change);
	print_advice(printer, change, 4, &given);
	print_accept_rules(printer, change);
}

static void print_build(struct printer *printer, const json_t *reply, const char *id,
			const char *label)
{
	print(printer, STYLE_BOLD, "%s", member_text(reply, id, "?"));
	if (member_text(reply, label, NULL))
		print(printer, STYLE_PLAIN, " (%s)", member_text(reply, label, ""));
}

static void print_heading(struct printer *printer, const json_t *reply)
{
	const char *before = member_text(reply, "runtime_before", NULL);
	const char *after = member_text(reply, "runtime_after", NULL);
	bool is_baseline = text_equal(member_text(reply, "from", NULL), BASELINE_BUILD);

	print(printer, STYLE_PLAIN, "%s: %s", member_text(reply, "service", "?"),
	      is_baseline ? "" : "build ");
	print_build(printer, reply, "from", "from_label");
	print(printer, STYLE_PLAIN, " -> ");
	print_build(printer, reply, "to", "to_label");
	print_line_end(printer);
	if (before && after && !text_equal(before, after))
		print_line(printer, STYLE_YELLOW, "The runtime changed from %s%s to %s.",
			   is_baseline ? "the baseline's " : "", before, after);
	if (compares_build_with_itself(reply))
		print_line(printer, STYLE_PLAIN, "These are the same build.");
	else
		print_line(
			printer, STYLE_PLAIN,
			"Compared %lld of the old build's %lld optimised call sites in own code.",
			(long long)member_integer(reply, "sites_compared", 0),
			(long long)member_integer(reply, "sites_before", 0));
	if (member_text(reply, "warning", NULL))
		print_paragraph(printer, STYLE_YELLOW, 0, member_text(reply, "warning", ""));
	if (member_text(reply, "gap_detail", NULL))
		print_paragraph(printer, STYLE_YELLOW, 0, member_text(reply, "gap_detail", ""));
}

static void print_no_changes(struct printer *printer, const json_t *reply)
{
	const char *summary = member_text(json_object_get(reply, "coverage"), "summary", NULL);
	bool is_partial = member_text(reply, "warning", NULL) || member_text(reply, "gap", NULL);

	print_line(printer, STYLE_PLAIN, "No changes%s%s.",
		   member_text(reply, "kinds", NULL) ? " of the kinds asked for" : "",
		   is_partial ? " in what could be compared" : "");
	if (summary)
		print_paragraph(printer, STYLE_PLAIN, 0, summary);
}

void print_changes(struct printer *printer, const json_t *reply)
{
	const json_t *changes = json_object_get(reply, "items");
	size_t folded = 0;

	print_heading(printer, reply);
	if (is_upgrade(reply))
		print_upgrade(printer, reply);
	JSON_FOREACH (change, changes) {
		if (is_upgrade(reply) && is_unasked_drift(reply, change)) {
			folded++;
			continue;
		}
		print_line_end(printer);
		print_change(printer, change);
	}
	if (folded > 0) {
		print_line_end(printer);
		print_line(printer, STYLE_DIM, FOLDED_DRIFT, folded);
	}
	if (json_array_size(changes) == 0)
		print_no_changes(printer, reply);
	if (json_array_size(changes) > 1 &&
	    text_equal(member_text(reply, "ranked_by", ""), "sites")) {
		print_line_end(printer);
		print_line(printer, STYLE_DIM,
			   "Ranked by call sites: the new build has no CPU samples.");
	}
}
