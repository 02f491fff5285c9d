#include "analysis/site_rules.h"
#include "cli/command.h"
#include "cli/review/review.h"

#define CALLS_SHOWN_MAX 10

enum result {
	RESULT_OK,
	RESULT_UNKNOWN,
	RESULT_FAILED,
	RESULT_COUNT,
};

static const char *const result_names[] = { "ok", "unknown", "failed" };
static const enum style result_styles[] = { STYLE_GREEN, STYLE_YELLOW, STYLE_RED };

/* A rule neither fails nor holds by inferred decisions alone. */
static enum result result_of_decisions(const struct site_rule *rule, const json_t *call)
{
	int64_t inlined = member_integer(call, "inlined_count", 0);
	int64_t refused = member_integer(call, "refused_count", 0);
	bool surely_inlined = inlined > member_integer(call, "inferred_inlined_count", 0);
	bool surely_refused = refused > member_integer(call, "inferred_refused_count", 0);

	if (rule->inlined ? surely_refused : surely_inlined)
		return RESULT_FAILED;
	if (rule->inlined ? surely_inlined && refused == 0 : surely_refused && inlined == 0)
		return RESULT_OK;
	return RESULT_UNKNOWN;
}

/* What a call with this verdict means for a rule; RESULT_COUNT if nothing. */
static enum result result_of_verdict(const struct site_rule *rule, const json_t *call)
{
	const char *verdict = member_text(call, "verdict", "");

	if (text_equal(verdict, "unreported"))
		return RESULT_COUNT;
	if (text_equal(verdict, "not_optimized"))
		return RESULT_UNKNOWN;
	if (text_equal(verdict, "unplaced")) {
		const char *contrary = rule->inlined ? "refused_count" : "inlined_count";

		return member_integer(call, contrary, 0) > 0 ? RESULT_UNKNOWN : RESULT_COUNT;
	}
	return result_of_decisions(rule, call);
}

/* What was seen to break a rule stands. That nothing did is worth only as much as the recording. */
static enum result result_of_call(const struct site_rule *rule, const json_t *call)
{
	enum result result = result_of_verdict(rule, call);

	return result != RESULT_FAILED && member_text(call, "gap", NULL) ? RESULT_UNKNOWN : result;
}

/* Many calls have the same explanation, and it is given once. */
static void add_explanation(json_t *details, const char *explanation)
{
	JSON_FOREACH (detail, details) {
		if (text_equal(json_string_value(detail), explanation))
			return;
	}
	if (explanation)
		json_array_append_new(details, value_text(explanation));
}

static void add_detail(json_t *details, const json_t *call, enum result result)
{
	const char *verdict = member_text(call, "verdict", "");
	const char *caller = member_text(call, "caller", "?");
	const char *cause = member_text(call, "no_data", NULL);
	AUTO_BUFFER struct buffer text = { 0 };

	if (member_text(call, "file", NULL))
		buffer_printf(&text, "%s:%lld: ", member_text(call, "file", ""),
			      (long long)member_integer(call, "line", 0));
	if (text_equal(cause, "tier0") || text_equal(cause, "never_seen"))
		buffer_printf(&text, "%s has not been optimised yet", caller);
	else if (text_equal(verdict, "not_optimized"))
		buffer_printf(&text, "%s has no verdicts", caller);
	else if (text_equal(verdict, "unplaced"))
		buffer_printf(&text, "a decision on %s could not be placed, and may be in %s",
			      member_text(call, "callee", "?"), caller);
	else
		buffer_printf(&text, "%s -> %s is %s", caller, member_text(call, "callee", "?"),
			      verdict);
	if (member_text(call, "reason", NULL))
		buffer_printf(&text, ": %s, when compiling %s", member_text(call, "reason", ""),
			      member_text(call, "root", "?"));
	if (text_equal(member_text(call, "placement", NULL), "inferred"))
		buffer_printf(
			&text,
			". That is inferred: the JIT's report fits a like call too, or OSR code may start at a later loop");
	if (result == RESULT_UNKNOWN && !cause && member_text(call, "gap", NULL))
		buffer_add_text(&text, ", but a gap in the recording could hide another verdict");
	add_explanation(details, buffer_text(&text));
	if (result == RESULT_UNKNOWN)
		add_explanation(details,
				member_text(call, cause ? "no_data_detail" : "gap_detail", NULL));
}

static bool add_first_unplaced(json_t *details, const json_t *calls)
{
	JSON_FOREACH (call, calls) {
		if (text_equal(member_text(call, "verdict", ""), "unplaced")) {
			add_detail(details, call, RESULT_UNKNOWN);
			return true;
		}
	}
	return false;
}

static void add_calls(const struct site_rule *rule, const json_t *calls, enum result result,
		      json_t *details)
{
	size_t count = 0;

	JSON_FOREACH (call, calls) {
		if (result_of_call(rule, call) == result && count++ < CALLS_SHOWN_MAX)
			add_detail(details, call, result);
	}
	if (count > CALLS_SHOWN_MAX)
		json_array_append_new(details,
				      json_sprintf("and %zu more", count - CALLS_SHOWN_MAX));
}

static enum result judge_without_verdicts(const json_t *reply, json_t *details)
{
	const json_t *calls = json_object_get(reply, "items");
	const char *problem = "the caller's IL has no call to the callee";

	if (add_first_unplaced(details, calls))
		return RESULT_UNKNOWN;
	if (json_array_size(calls) > 0)
		problem = "the JIT reported no decision: an intrinsic, or a branch it removed";
	json_array_append_new(details, json_sprintf("matches nothing: %s",
						    member_text(reply, "problem", problem)));
	return RESULT_FAILED;
}

static enum result judge(const struct site_rule *rule, const json_t *reply, json_t *details)
{
	const json_t *calls = json_object_get(reply, "items");
	const char *unknown_callers = member_text(reply, "unknown_callers", NULL);
	size_t counts[RESULT_COUNT + 1] = { 0 };

	JSON_FOREACH (call, calls)
		counts[result_of_call(rule, call)]++;
	if (counts[RESULT_FAILED]) {
		add_calls(rule, calls, RESULT_FAILED, details);
		return RESULT_FAILED;
	}
	if (!counts[RESULT_UNKNOWN] && !unknown_callers)
		return counts[RESULT_OK] ? RESULT_OK : judge_without_verdicts(reply, details);
	add_calls(rule, calls, RESULT_UNKNOWN, details);
	add_explanation(details, member_text(reply, "problem", NULL));
	if (unknown_callers) {
		add_explanation(details, "the rule may be about code that was not recorded");
		add_explanation(details, unknown_callers);
	}
	return RESULT_UNKNOWN;
}

static json_t *result_row(const char *path, const struct site_rule *rule, const json_t *reply,
			  size_t counts[RESULT_COUNT])
{
	json_t *details = json_array();
	enum result result = judge(rule, reply, details);
	json_t *row = json_object();

	counts[result]++;
	json_object_set_new(row, "file", value_text(path));
	json_object_set_new(row, "line", json_integer(rule->line));
	json_object_set_new(row, "result", value_text(result_names[result]));
	json_object_set_new(row, "expected", value_text(rule->inlined ? "inlined" : "refused"));
	json_object_set_new(row, "caller", value_text(rule->caller));
	json_object_set_new(row, "callee", value_text(rule->callee));
	json_object_set_new(row, "details", details);
	json_object_set_new(row, "origin", value_text(member_text(reply, "origin", NULL)));
	return row;
}

static const struct review_rule review_rules[] = {
	[RESULT_FAILED] = { "IW201", "rule_failed", "A rule about inlining does not hold.",
			    "A file of rules says which calls must be inlined or refused. Undo what "
			    "changed the verdict, or change the rule. A rule that matches no call fails too." },
	[RESULT_UNKNOWN] = { "IW202", "rule_unknown", "A rule about inlining could not be checked.",
			     "The calls have no verdict, or the recording could hide one. The result "
			     "names the cause, and says how to record them." },
};

/* A detail may start with a call's path, as the PDB names it. */
static void add_review_detail(struct review *review, struct review_result *result,
			      const json_t *calls, const char *detail)
{
	JSON_FOREACH (call, calls) {
		const char *file = member_text(call, "file", NULL);

		if (!file || !text_starts_with(detail, file) || detail[strlen(file)] != ':')
			continue;

		const char *path = repository_path(&review->repository, file);
		LIST_ADD(&review->arena, result->details,
			 review_text(review, "%s%s", path ?: path_file_name(file),
				     detail + strlen(file)));
		return;
	}
	review_add_text(review, &result->details, detail);
}

/* It is placed at the first call that breaks the rule, or else at the rule. */
static void add_to_review(struct review *review, const struct site_rule *rule, const json_t *row,
			  const json_t *calls)
{
	bool has_failed = text_equal(member_text(row, "result", ""), result_names[RESULT_FAILED]);
	enum result outcome = has_failed ? RESULT_FAILED : RESULT_UNKNOWN;
	const char *path = member_text(row, "file", "");
	const char *in_repository = repository_local_path(&review->repository, path);
	const char *text = review_text(review, "%s %s -> %s", member_text(row, "expected", ""),
				       rule->caller, rule->callee);
	struct related_place at_rule = { .role = "Rule" };
	struct review_result result = {
		.rule = review_rules[outcome],
		.level = has_failed ? LEVEL_ERROR : LEVEL_WARNING,
		.message = review_text(review, "The rule that calls from %s to %s are %s %s.",
				       rule->caller, rule->callee, member_text(row, "expected", ""),
				       has_failed ? "does not hold" : "could not be checked"),
		.stand_in = review_text(review, "%s", path_file_name(path)),
	};

	if (in_repository)
		at_rule.place = (struct place){ review_text(review, "%s", in_repository),
						.line = rule->line };
	JSON_FOREACH (call, calls) {
		if (!result.place.path && result_of_call(rule, call) == outcome)
			result.place = review_call_place(review, call);
	}
	if (!result.place.path)
		result.place = at_rule.place;
	else if (in_repository)
		LIST_ADD(&review->arena, result.related, at_rule);
	JSON_FOREACH (detail, json_object_get(row, "details"))
		add_review_detail(review, &result, calls, json_string_value(detail) ?: "");
	review_add(review, result, text);
}

static void print_result(struct printer *printer, const json_t *row)
{
	const char *name = member_text(row, "result", "");
	const json_t *details = json_object_get(row, "details");
	enum result result = RESULT_OK;

	while (result < RESULT_FAILED && !text_equal(name, result_names[result]))
		result++;
	print(printer, STYLE_PLAIN, "%s:%lld: ", member_text(row, "file", ""),
	      (long long)member_integer(row, "line", 0));
	print(printer, result_styles[result], "%s", name);
	print_line(printer, STYLE_PLAIN, ": %s %s -> %s", member_text(row, "expected", ""),
		   member_text(row, "caller", ""), member_text(row, "callee", ""));
	for (size_t i = 0; i < json_array_size(details); i++)
		print_paragraph(printer, STYLE_PLAIN, 4,
				json_string_value(json_array_get(details, i)) ?: "");
}

static void print_results(struct printer *printer, const json_t *reply)
{
	const json_t *rows = json_object_get(reply, "items");

	for (size_t i = 0; i < json_array_size(rows); i++)
		print_result(printer, json_array_get(rows, i));
}

/* Describes the output to the renderers; no server has it. */
static const struct route report = {
	.kind = ROUTE_LIST,
	.fields =
		(const struct field[]){
			{ "file", .type = FIELD_TEXT },
			{ "line", .type = FIELD_INTEGER },
			{ "result", .type = FIELD_TEXT },
			{ "expected", .type = FIELD_TEXT },
			{ "caller", .type = FIELD_TEXT },
			{ "callee", .type = FIELD_TEXT },
			{ "details", .type = FIELD_TEXTS },
			{ "origin", .type = FIELD_TEXT },
			{ 0 },
		},
	.print_text = print_results,
};

static int check_rules(struct invocation *invocation, const struct site_rules *rules, json_t *rows,
		       size_t counts[RESULT_COUNT], struct review *review)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };

	arguments_set(&arguments, "service", invocation_option(invocation, "service"));
	arguments_set(&arguments, "build", invocation_option(invocation, "build"));
	arguments_set(&arguments, "limit", "all");
	for (size_t i = 0; i < rules->count; i++) {
		const struct site_rule *rule = &rules->items[i];
		AUTO_JSON json_t *reply = NULL;
		int status;

		arguments_set(&arguments, "caller", rule->caller);
		arguments_set(&arguments, "callee", rule->callee);
		status = client_fetch(&invocation->client, "check", NULL, &arguments, &reply);
		if (status == EXIT_OK && review->client)
			status = repository_add_build(&review->repository, review->client,
						      member_text(reply, "build", NULL));
		if (status != EXIT_OK)
			return status;
		/* A deploy in the meantime must not split the rules between two builds. */
		arguments_set(&arguments, "build", member_text(reply, "build", NULL));

		json_t *row = result_row(invocation->operands.items[0], rule, reply, counts);
		review_set_origin(review, member_text(reply, "origin", NULL));
		if (review->client &&
		    !text_equal(member_text(row, "result", ""), result_names[RESULT_OK]))
			add_to_review(review, rule, row, json_object_get(reply, "items"));
		json_array_append_new(rows, row);
	}
	return EXIT_OK;
}

static int print_rows(const struct client *client, const json_t *reply)
{
	AUTO_BUFFER struct buffer output = { 0 };

	query_render(&report, reply, client->format, client->color, &output);
	return client_write(&output);
}

static int run_check(struct invocation *invocation)
{
	const char *path = invocation->operands.items[0];
	struct client *client = &invocation->client;
	AUTO_SITE_RULES struct site_rules rules = { 0 };
	AUTO_JSON json_t *reply = json_pack("{s:[], s:n}", "items", "next");
	AUTO_REVIEW struct review review = { 0 };
	size_t counts[RESULT_COUNT] = { 0 };
	struct error error;
	int status = site_rules_read(path, &rules, &error);

	if (status == 0 && rules.count == 0)
		status = error_set(&error, -EINVAL, "%s has no rules", path);
	if (status < 0) {
		command_note("%s", error.text);
		return status == -EINVAL ? EXIT_USAGE : EXIT_ERROR;
	}
	status = client->review_format ? review_begin(&review, client, "check") : EXIT_OK;
	if (status == EXIT_OK)
		status = check_rules(invocation, &rules, json_object_get(reply, "items"), counts,
				     &review);
	if (status != EXIT_OK)
		return status;
	review.headline = review_text(&review, "%zu ok, %zu failed, %zu unknown", counts[RESULT_OK],
				      counts[RESULT_FAILED], counts[RESULT_UNKNOWN]);
	status = client->review_format ? review_print(&review) : print_rows(client, reply);
	if (status != EXIT_OK)
		return status;
	command_note("%s", review.headline);
	if (counts[RESULT_FAILED])
		return EXIT_GATE_FAILED;
	return counts[RESULT_UNKNOWN] ? EXIT_ERROR : EXIT_OK;
}

const struct command check_command = {
	.name = "check",
	.summary = "Check that calls are inlined, or refused, as a file of rules says",
	.description =
		"Each line is `inlined CALLER -> CALLEE` or `refused CALLER -> CALLEE`.\n"
		"Exits 1 if a rule fails or matches nothing. Exits 3 if its code has no verdicts, or if\n"
		"a gap in the recording or a doubtful decision could hide a failure.",
	.operands = "RULES",
	.min_operands = 1,
	.max_operands = 1,
	.takes = TAKES_QUERY_OPTIONS | TAKES_REVIEW_OPTIONS,
	.options =
		(const struct command_option[]){
			{ "service", "NAME", .help = "The service, if there are several" },
			{ "build", "BUILD",
			  .help = "An id, a label, previous or latest (the default)" },
			{ 0 },
		},
	.run = run_check,
};
