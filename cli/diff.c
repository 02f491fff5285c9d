#include "analysis/site_rules.h"
#include "api/routes/changes_text.h"
#include "cli/command.h"

struct gate {
	const char *kinds; /* NULL if the command only prints */
	double min_share;
	struct site_rules accepted;
};

static void gate_free(struct gate *gate)
{
	site_rules_free(&gate->accepted);
}

static int check_kinds(struct invocation *invocation, const char *kinds)
{
	AUTO_FREE char *copy = xstrdup(kinds);
	char *rest = copy;

	for (const char *kind; (kind = strsep(&rest, ","));) {
		size_t i = 0;

		while (i < CHANGE_DRIFT && !text_equal(kind, change_kind_names[i]))
			i++;
		if (i == CHANGE_DRIFT)
			return command_usage_error(
				invocation,
				"--fail-on takes regression, new_refusal or improvement, not \"%s\"",
				kind);
	}
	return EXIT_OK;
}

/* 80 and 80% are the same, and so is 0.8: nobody means less than one per cent. */
static bool parse_share(const char *text, double *share)
{
	char *end;
	double number = strtod(text, &end);
	bool is_fraction = !*end && number <= 1 && strchr(text, '.');

	if (end == text || (*end && !text_equal(end, "%")) || !(number >= 0 && number <= 100))
		return false;
	*share = is_fraction ? number : number / 100;
	return true;
}

static int read_gate(struct invocation *invocation, struct gate *gate)
{
	const char *minimum = invocation_option(invocation, "min-compared");
	AUTO_TEXT_LIST struct text_list files = { 0 };
	struct error error;

	gate->kinds = invocation_option(invocation, "fail-on");
	gate->min_share = WARM_SHARE;
	if (minimum && !gate->kinds)
		return command_usage_error(invocation, "--min-compared needs --fail-on");
	if (minimum && !parse_share(minimum, &gate->min_share))
		return command_usage_error(
			invocation, "--min-compared takes a percentage from 0 to 100, not \"%s\"",
			minimum);
	invocation_option_values(invocation, "accept", &files);
	for (size_t i = 0; i < files.count; i++) {
		int result = accepted_rules_read(files.items[i], &gate->accepted, &error);

		if (result < 0) {
			command_note("%s", error.text);
			return result == -EINVAL ? EXIT_USAGE : EXIT_ERROR;
		}
	}
	return gate->kinds ? check_kinds(invocation, gate->kinds) : EXIT_OK;
}

static bool covers_evidence(const struct site_rules *rules, const json_t *detail)
{
	const json_t *evidence = json_object_get(detail, "evidence");

	JSON_FOREACH (call, evidence) {
		if (!site_rules_match(
			    rules, text_equal(member_text(call, "verdict_after", ""), "inlined"),
			    member_text(call, "caller", ""), member_text(call, "callee", "")))
			return false;
	}
	return json_array_size(evidence) > 0;
}

/* The evidence of a very large change is cut short. */
static bool lists_every_site(const json_t *detail)
{
	const json_t *evidence = json_object_get(detail, "evidence");
	AUTO_JSON json_t *sites = json_object();

	for (size_t i = 0; i < json_array_size(evidence); i++)
		json_object_set_new(sites, member_text(json_array_get(evidence, i), "callsite", ""),
				    json_true());
	return (int64_t)json_object_size(sites) >= member_integer(detail, "sites", 0);
}

/*
 * Marks the changes that this command's own rules accept, as the daemon does for its rules.
 * `undecided` counts those that they cover as far as can be seen, which stay unmarked.
 */
static int mark_accepted(struct client *client, const struct site_rules *rules, json_t *reply,
			 size_t *undecided)
{
	json_t *changes = json_object_get(reply, "items");

	for (size_t i = 0; rules->count > 0 && i < json_array_size(changes); i++) {
		json_t *change = json_array_get(changes, i);
		AUTO_JSON json_t *detail = NULL;
		int status;

		if (text_equal(member_text(change, "kind", ""), change_kind_names[CHANGE_DRIFT]) ||
		    member_is_true(change, "accepted"))
			continue;
		status = client_fetch(client, "change", member_text(change, "id", ""), NULL,
				      &detail);
		if (status != EXIT_OK)
			return status;
		if (!covers_evidence(rules, detail))
			continue;
		if (lists_every_site(detail))
			json_object_set_new(change, "accepted", json_true());
		else
			(*undecided)++;
	}
	return EXIT_OK;
}

static int fetch_changes(struct client *client, const struct arguments *arguments,
			 const struct gate *gate, json_t **reply, size_t *undecided)
{
	int status = client_fetch(client, "changes", NULL, arguments, reply);

	return status == EXIT_OK ? mark_accepted(client, &gate->accepted, *reply, undecided)
				 : status;
}

static int judge(const struct gate *gate, const json_t *reply, size_t undecided)
{
	const json_t *changes = json_object_get(reply, "items");
	const struct overlap overlap = overlap_of_reply(reply);
	long long compared = overlap.compared;
	size_t failures = 0;

	if (!overlap_is_warm(&overlap, gate->min_share))
		return command_error("not warm: %lld of the old build's %lld optimised call sites "
				     "could be compared, and the gate needs %g%%",
				     compared, (long long)overlap.sites[BEFORE],
				     100 * gate->min_share);
	for (size_t i = 0; i < json_array_size(changes); i++)
		failures += !member_is_true(json_array_get(changes, i), "accepted");
	failures -= undecided;
	if (failures > 0) {
		command_note("the gate failed: %zu change%s of kind %s", failures,
			     failures == 1 ? "" : "s", gate->kinds);
		return EXIT_GATE_FAILED;
	}
	if (undecided > 0)
		return command_error("a change has too many call sites to test them all against "
				     "--accept; the daemon's accept_file has no such limit");
	if (!overlap_has_baseline(&overlap, gate->min_share))
		return command_error("not warm: the old build optimised only %lld of the %lld call "
				     "sites that the new one did",
				     compared, (long long)overlap.sites[AFTER]);
	return EXIT_OK;
}

/* The gate sees every change of its kinds, whatever was printed. */
static int run_gate(struct invocation *invocation, const struct gate *gate, const json_t *printed)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;
	size_t undecided = 0;
	int status;

	arguments_set(&arguments, "from", member_text(printed, "from", ""));
	arguments_set(&arguments, "to", member_text(printed, "to", ""));
	arguments_set(&arguments, "scope", arguments_get(&invocation->arguments, "scope"));
	arguments_set(&arguments, "fresh", "true");
	arguments_set(&arguments, "kind", gate->kinds);
	arguments_set(&arguments, "limit", "all");
	status = fetch_changes(&invocation->client, &arguments, gate, &reply, &undecided);
	return status == EXIT_OK ? judge(gate, reply, undecided) : status;
}

static int run_diff(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	CLEANUP(gate_free) struct gate gate = { 0 };
	AUTO_JSON json_t *reply = NULL;
	size_t undecided = 0;
	int status = read_gate(invocation, &gate);

	if (status != EXIT_OK)
		return status;
	if (invocation->operands.count > 0) {
		if (gate.kinds)
			return command_usage_error(invocation,
						   "--fail-on does not apply to one change");
		return client_print(client, "change", invocation->operands.items[0], NULL);
	}
	if (gate.kinds)
		arguments_set(&invocation->arguments, "fresh", "true");
	if (!arguments_get(&invocation->arguments, "limit"))
		arguments_set(&invocation->arguments, "limit", "all");
	status = fetch_changes(client, &invocation->arguments, &gate, &reply, &undecided);
	if (status == EXIT_OK)
		status = client_print_reply(client, "changes", reply);
	return status == EXIT_OK && gate.kinds ? run_gate(invocation, &gate, reply) : status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show what changed between two builds, or gate on it",
	.description =
		"With a change's id, shows the call sites and roots behind it.\n"
		"As a gate it exits 1 on a change of a kind named, and 3 if a build is not warm.",
	.operands = "[CHANGE]",
	.max_operands = 1,
	.route = "changes",
	.options =
		(const struct command_option[]){
			{ "fail-on", "KIND,...",
			  .help = "Exit 1 on a regression, new_refusal or improvement" },
			{ "accept", "RULES", .help = "A file of changes that do not fail the gate",
			  .repeats = true },
			{ "min-compared", "PERCENT",
			  .help = "Exit 3 if fewer of the old build's sites could be compared (80)" },
			{ 0 },
		},
	.run = run_diff,
};
