#include "cli/review/of_changes.h"

#include "api/routes/changes_text.h"
#include "api/routes/upgrade.h"
#include "cli/command.h"
#include "cli/review/review.h"

#include <inttypes.h>

#define ACCEPT_HELP                                                                                \
	" If it is meant, write the baseline again, or add the result's rule to the file of --accept."

static const struct review_rule rules[CHANGE_KIND_COUNT] = {
	[CHANGE_REGRESSION] = { "IW101", "regression", "A call is no longer inlined.",
				"The old build inlined this call, and a change in the code or the "
				"runtime explains why the new one does not. Follow the result's advice "
				"to get it inlined again." ACCEPT_HELP },
	[CHANGE_NEW_REFUSAL] = { "IW102", "new_refusal", "A new call is not inlined.",
				 "The old build did not have this call, and the JIT refuses to inline it "
				 "for a reason that an edit could lift." ACCEPT_HELP },
	[CHANGE_IMPROVEMENT] = { "IW103", "improvement", "A call is now inlined.",
				 "The old build refused this call, and the new one inlines it. Write the "
				 "baseline again, so that the gate defends the gain." },
	[CHANGE_DRIFT] = { "IW104", "drift", "A verdict changed for no certain cause.",
			   "The JIT's choices vary with the profile and the order of compilation. "
			   "Drift needs no action, unless it is a suspected change of another kind." },
};

static const char *const kind_words[] = { "regression", "new refusal", "improvement", "drift" };

static enum change_kind kind_named(const char *name)
{
	enum change_kind kind = 0;

	while (kind < CHANGE_DRIFT && !text_equal(name, change_kind_names[kind]))
		kind++;
	return kind;
}

static enum level level_of(const json_t *change, unsigned failing_kinds)
{
	enum change_kind kind = kind_named(member_text(change, "kind", NULL));
	enum change_kind suspected = kind_named(member_text(change, "suspected_kind", NULL));

	if (member_is_true(change, "accepted"))
		return LEVEL_NOTE;
	if (failing_kinds & 1U << kind)
		return LEVEL_ERROR;
	return kind < CHANGE_IMPROVEMENT || suspected < CHANGE_IMPROVEMENT ? LEVEL_WARNING
									   : LEVEL_NOTE;
}

static const char *message_of(struct review *review, const json_t *change)
{
	const char *after = member_text(change, "verdict_after", "");
	const char *before = member_text(change, "verdict_before", NULL);
	int64_t others = member_integer(change, "callees", 1) - 1;
	const char *outcome = "is inlined differently";
	AUTO_BUFFER struct buffer text = { 0 };

	if (text_equal(after, "refused"))
		outcome = before ? "is no longer inlined" : "is not inlined";
	else if (text_equal(after, "inlined") && !text_equal(before, after))
		outcome = "is now inlined";
	buffer_printf(&text, "%s %s", member_text(change, "callee", "?"), outcome);
	if (member_text(change, "caller", NULL))
		buffer_printf(&text, " into %s", member_text(change, "caller", ""));
	if (others > 0)
		buffer_printf(&text, ", like %" PRId64 " more", others);
	buffer_add_text(&text, ": ");
	add_cause_text(&text, change);
	return review_text(review, "%s.", text.data);
}

static void add_details(struct review *review, struct review_result *result, const json_t *change)
{
	const char *reason = member_text(change, "reason_after", NULL);
	const char *suspected = member_text(change, "suspected_kind", NULL);
	int64_t sites = member_integer(change, "sites", 0);
	double share = json_number_value(json_object_get(change, "cpu_share"));
	AUTO_BUFFER struct buffer text = { 0 };

	if (result->is_accepted)
		buffer_add_text(&text, " A rule accepts this change.");
	if (suspected)
		buffer_printf(&text, " This is a suspected %s: its call site is only inferred.",
			      kind_words[kind_named(suspected)]);
	if (reason)
		buffer_printf(&text, " The JIT's reason: %s.", reason);
	if (sites > 1)
		buffer_printf(&text, " This is one of %" PRId64 " call sites.", sites);
	if (share > 0)
		buffer_printf(&text, " It takes %.1f%% of the CPU.", 100 * share);
	review_add_text(review, &result->details, text.size > 0 ? text.data + 1 : NULL);
	review_add_advice(review, result, change);
}

static void add_accept_rules(struct review *review, struct review_result *result,
			     const json_t *change)
{
	const json_t *accepting = json_object_get(change, "accept_rules");

	JSON_FOREACH (rule, accepting) {
		if (rule_index < ACCEPT_RULES_SHOWN)
			review_add_text(review, &result->accept_rules, json_string_value(rule));
	}
	if (json_array_size(accepting) > ACCEPT_RULES_SHOWN)
		review_add_text(review, &result->accept_rules,
				"# and more, which --format text lists");
}

static void add_change(struct review *review, const json_t *change, unsigned failing_kinds)
{
	struct related_place callee = { "Callee", review_place(review, change, "callee_file",
							       "callee_line") };
	struct review_result result = {
		.rule = rules[kind_named(member_text(change, "kind", NULL))],
		.level = level_of(change, failing_kinds),
		.message = message_of(review, change),
		.place = review_call_place(review, change),
		.stand_in = review_text(review, "%s.dll",
					member_text(change, "callee_assembly", "unknown")),
		.is_accepted = member_is_true(change, "accepted"),
	};

	if (!result.place.path)
		result.place = callee.place;
	else if (callee.place.path)
		LIST_ADD(&review->arena, result.related, callee);
	add_details(review, &result, change);
	if (!result.is_accepted)
		add_accept_rules(review, &result, change);

	const char *subject = change_has_cause(change, CAUSE_ROOT) ? "root" : "callee";
	AUTO_FREE char *identity = xasprintf("%s %s", member_text(change, subject, ""),
					     member_text(change, "cause", ""));
	review_add(review, result, identity);
}

static const char *headline_of(struct review *review, const json_t *reply)
{
	size_t counts[CHANGE_KIND_COUNT] = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	size_t accepted = 0;

	JSON_FOREACH (change, json_object_get(reply, "items")) {
		counts[kind_named(member_text(change, "kind", NULL))]++;
		accepted += member_is_true(change, "accepted");
	}
	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
		if (counts[kind] > 0)
			buffer_printf(&text, "%s%zu %s%s", text.size > 0 ? ", " : "", counts[kind],
				      kind_words[kind],
				      counts[kind] == 1 || kind == CHANGE_DRIFT ? "" : "s");
	}
	if (accepted > 0)
		buffer_printf(&text, " (%zu accepted)", accepted);
	if (text.size > 0)
		return review_text(review, "%s", text.data);
	if (member_text(reply, "kinds", NULL))
		return "No changes of the kinds asked for";
	return review->warnings.count > 0 ? "No changes in what could be compared" : "No changes";
}

static void add_table(struct review *review, const struct field *fields, const json_t *rows)
{
	struct review_table table = { 0 };
	struct texts cells = { 0 };

	if (json_array_size(rows) == 0)
		return;
	for (const struct field *field = fields; field->name; field++) {
		char *heading = arena_strdup(&review->arena, field->name);

		for (char *at = heading; (at = strchr(at, '_'));)
			*at = ' ';
		review_add_text(review, &cells, heading);
	}
	LIST_ADD(&review->arena, table.rows, cells);
	JSON_FOREACH (row, rows) {
		cells = (struct texts){ 0 };
		for (const struct field *field = fields; field->name; field++) {
			AUTO_FREE char *number =
				xasprintf("%" PRId64, member_integer(row, field->name, 0));

			review_add_text(review, &cells,
					field->type == FIELD_INTEGER
						? number
						: member_text(row, field->name, "unknown"));
		}
		LIST_ADD(&review->arena, table.rows, cells);
	}
	LIST_ADD(&review->arena, review->tables, table);
}

static void add_summary(struct review *review, const json_t *reply, size_t folded)
{
	const char *before = member_text(reply, "runtime_before", NULL);
	const char *after = member_text(reply, "runtime_after", NULL);
	const struct overlap overlap = overlap_of_reply(reply);

	review_add_text(review, &review->warnings, member_text(reply, "warning", NULL));
	review_add_text(review, &review->warnings, member_text(reply, "gap_detail", NULL));
	if (member_text(reply, "next", NULL))
		review_add_text(review, &review->warnings, "--limit has cut the list short.");
	review->headline = headline_of(review, reply);
	LIST_ADD(&review->arena, review->facts,
		 review_text(review,
			     "%s: compared %" PRId64 " of the old build's %" PRId64
			     " optimised call sites in own code.",
			     member_text(reply, "service", "?"), overlap.compared,
			     overlap.sites[BEFORE]));
	if (before && after && !text_equal(before, after))
		LIST_ADD(&review->arena, review->facts,
			 review_text(review, "The runtime changed from %s to %s.", before, after));
	if (folded > 0)
		LIST_ADD(&review->arena, review->facts, review_text(review, FOLDED_DRIFT, folded));
	if (!is_upgrade(reply))
		return;
	add_table(review, package_fields, json_object_get(reply, "packages"));
	add_table(review, assembly_total_fields, json_object_get(reply, "totals"));
}

int review_changes(struct client *client, const json_t *reply, unsigned failing_kinds)
{
	AUTO_REVIEW struct review review = { 0 };
	int status = review_begin(&review, client, "diff");
	size_t folded = 0;

	if (status == EXIT_OK)
		status = repository_add_build(&review.repository, client,
					      member_text(reply, "to", NULL));
	if (status != EXIT_OK)
		return status;
	review_set_origin(&review, member_text(reply, "origin_after", NULL));
	JSON_FOREACH (change, json_object_get(reply, "items")) {
		if (is_unasked_drift(reply, change))
			folded++;
		else
			add_change(&review, change, failing_kinds);
	}
	add_summary(&review, reply, folded);
	return review_print(&review);
}
