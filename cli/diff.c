#include "cli/diff.h"

#include "analysis/site_rules.h"
#include "api/routes/changes_text.h"
#include "cli/review/of_changes.h"
#include "cli/review/review.h"

struct gate {
	const char *kinds; /* NULL if the command only prints */
	unsigned kind_bits;
	double min_share;
	struct site_rules accepted;
};

static void gate_free(struct gate *gate)
{
	site_rules_free(&gate->accepted);
}

/* 0 for drift, and for what is no kind. */
static unsigned kind_bit(const char *name)
{
	for (enum change_kind kind = 0; kind < CHANGE_DRIFT; kind++) {
		if (text_equal(name, change_kind_names[kind]))
			return 1U << kind;
	}
	return 0;
}

/* The kind that a change has, or would have if its placement were sure. */
static unsigned apparent_kind_bit(const json_t *change)
{
	return kind_bit(member_text(change, "suspected_kind", member_text(change, "kind", "")));
}

static int read_kinds(struct invocation *invocation, struct gate *gate)
{
	AUTO_FREE char *copy = xstrdup(gate->kinds);
	char *rest = copy;

	for (const char *kind; (kind = strsep(&rest, ","));) {
		if (!kind_bit(kind))
			return command_usage_error(
				invocation,
				"--fail-on takes regression, new_refusal or improvement, not \"%s\"",
				kind);
		gate->kind_bits |= kind_bit(kind);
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
	return gate->kinds ? read_kinds(invocation, gate) : EXIT_OK;
}

/* From then on, the client's comparisons take it for the old build. */
static int read_baseline(struct invocation *invocation, struct baseline *baseline)
{
	const char *path = invocation_option(invocation, "baseline");
	struct error error;

	if (!path)
		return EXIT_OK;
	if (arguments_get(&invocation->arguments, "from"))
		return command_usage_error(invocation,
					   "--baseline stands for --from; give only one");
	if (text_equal(arguments_get(&invocation->arguments, "scope"), "all"))
		return command_usage_error(invocation,
					   "a baseline has own code only, not --scope all");
	if (!invocation->client.db)
		return command_usage_error(
			invocation, "--baseline does not work through a daemon; give --db with the "
				    "daemon's database, which can be read while it runs");

	int result = baseline_read(path, baseline, &error);
	if (result < 0) {
		command_note("%s", error.text);
		return result == -EINVAL ? EXIT_USAGE : EXIT_ERROR;
	}
	invocation->client.environment.baseline = baseline;
	return EXIT_OK;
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
 * `undecided` gets the ids of those that they cover as far as can be seen, which stay unmarked.
 */
static int mark_accepted(struct client *client, const struct site_rules *rules, json_t *reply,
			 json_t *undecided)
{
	json_t *changes = json_object_get(reply, "items");

	for (size_t i = 0; rules->count > 0 && i < json_array_size(changes); i++) {
		json_t *change = json_array_get(changes, i);
		AUTO_JSON json_t *detail = NULL;
		int status;

		if (!apparent_kind_bit(change) || member_is_true(change, "accepted"))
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
			json_object_set_new(undecided, member_text(change, "id", ""), json_true());
	}
	return EXIT_OK;
}

static int fetch_changes(struct client *client, const struct arguments *arguments,
			 const struct gate *gate, json_t **reply, json_t *undecided)
{
	int status = client_fetch(client, "changes", NULL, arguments, reply);

	return status == EXIT_OK ? mark_accepted(client, &gate->accepted, *reply, undecided)
				 : status;
}

int diff_fetch(struct invocation *invocation, struct baseline *baseline, json_t **reply)
{
	CLEANUP(gate_free) struct gate gate = { 0 };
	AUTO_JSON json_t *undecided = json_object();
	int status = read_gate(invocation, &gate);

	if (status == EXIT_OK)
		status = read_baseline(invocation, baseline);
	if (status != EXIT_OK)
		return status;
	return fetch_changes(&invocation->client, &invocation->arguments, &gate, reply, undecided);
}

/* The changes of the gate's kinds that are not accepted. */
struct objections {
	size_t failures;
	size_t undecided;
	const json_t *suspect; /* one that rests on an inferred placement */
};

static struct objections count_objections(const struct gate *gate, const json_t *reply,
					  const json_t *undecided)
{
	struct objections found = { 0 };

	JSON_FOREACH (change, json_object_get(reply, "items")) {
		if (!(apparent_kind_bit(change) & gate->kind_bits) ||
		    member_is_true(change, "accepted"))
			continue;
		if (json_object_get(undecided, member_text(change, "id", "")))
			found.undecided++;
		else if (member_text(change, "suspected_kind", NULL))
			found.suspect = found.suspect ?: change;
		else
			found.failures++;
	}
	return found;
}

/* Says so, if a gap could hide a change of the gate's kinds. */
static int check_gaps(const struct gate *gate, const json_t *reply)
{
	JSON_FOREACH (kind, json_object_get(reply, "gap_hides")) {
		if (kind_bit(json_string_value(kind)) & gate->kind_bits)
			return command_error("the gate cannot pass (%s). %s",
					     member_text(reply, "gap", "gap"),
					     member_text(reply, "gap_detail", ""));
	}
	return EXIT_OK;
}

/* For a comparison that shows nothing to fail on. */
static int check_certainty(const struct gate *gate, const json_t *reply,
			   const struct objections *found)
{
	const struct overlap overlap = overlap_of_reply(reply);

	if (check_gaps(gate, reply) != EXIT_OK)
		return EXIT_ERROR;
	if (found->suspect)
		return command_error("the gate cannot pass: the suspected %s of %s rests on an "
				     "inferred placement; look at it, and accept it if it is meant",
				     member_text(found->suspect, "suspected_kind", ""),
				     member_text(found->suspect, "callee", "?"));
	if (found->undecided > 0)
		return command_error("a change has too many call sites to test them all against "
				     "--accept; the daemon's accept_file has no such limit");
	if (!overlap_has_baseline(&overlap, gate->min_share))
		return command_error("not warm: the old build optimised only %lld of the %lld call "
				     "sites that the new one did",
				     (long long)overlap.compared, (long long)overlap.sites[AFTER]);
	return EXIT_OK;
}

static int judge(const struct gate *gate, const json_t *reply, const json_t *undecided)
{
	const struct overlap overlap = overlap_of_reply(reply);
	const struct objections found = count_objections(gate, reply, undecided);

	if (compares_build_with_itself(reply))
		return EXIT_OK;
	if (!overlap_is_warm(&overlap, gate->min_share)) {
		check_gaps(gate, reply);
		return command_error("not warm: %lld of the old build's %lld optimised call sites "
				     "could be compared, and the gate needs %g%%",
				     (long long)overlap.compared, (long long)overlap.sites[BEFORE],
				     100 * gate->min_share);
	}
	if (found.failures == 0)
		return check_certainty(gate, reply, &found);
	command_note("the gate failed: %zu change%s of kind %s", found.failures,
		     found.failures == 1 ? "" : "s", gate->kinds);
	return EXIT_GATE_FAILED;
}

/* The gate sees every change, whatever was printed. */
static int run_gate(struct invocation *invocation, const struct gate *gate, const json_t *printed)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;
	AUTO_JSON json_t *undecided = json_object();
	int status;

	arguments_set(&arguments, "from", member_text(printed, "from", ""));
	arguments_set(&arguments, "to", member_text(printed, "to", ""));
	arguments_set(&arguments, "scope", arguments_get(&invocation->arguments, "scope"));
	arguments_set(&arguments, "fresh", "true");
	arguments_set(&arguments, "limit", "all");
	status = fetch_changes(&invocation->client, &arguments, gate, &reply, undecided);
	return status == EXIT_OK ? judge(gate, reply, undecided) : status;
}

static int run_diff(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	CLEANUP(gate_free) struct gate gate = { 0 };
	AUTO_JSON json_t *reply = NULL;
	AUTO_JSON json_t *undecided = json_object();
	AUTO_BASELINE struct baseline baseline = { 0 };
	int status = read_gate(invocation, &gate);

	if (status == EXIT_OK)
		status = read_baseline(invocation, &baseline);
	if (status != EXIT_OK)
		return status;
	if (invocation->operands.count > 0) {
		if (gate.kinds)
			return command_usage_error(invocation,
						   "--fail-on does not apply to one change");
		if (client->review_format)
			return command_usage_error(invocation,
						   "--format %s does not apply to one change",
						   client->review_format->name);
		return client_print(client, "change", invocation->operands.items[0], NULL);
	}
	if (gate.kinds)
		arguments_set(&invocation->arguments, "fresh", "true");
	if (!arguments_get(&invocation->arguments, "limit"))
		arguments_set(&invocation->arguments, "limit", "all");
	status = fetch_changes(client, &invocation->arguments, &gate, &reply, undecided);
	if (status == EXIT_OK && client->review_format)
		status = review_changes(client, reply, gate.kind_bits ?: 1U << CHANGE_REGRESSION);
	else if (status == EXIT_OK)
		status = client_print_reply(client, "changes", reply);
	return status == EXIT_OK && gate.kinds ? run_gate(invocation, &gate, reply) : status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show what changed between two builds, or gate on it",
	.description =
		"With a change's id, shows the call sites and roots behind it.\n"
		"As a gate it exits 1 on a change of a kind named, and 3 if it cannot tell: a build\n"
		"is not warm, or a gap in the recording could hide such a change.",
	.operands = "[CHANGE]",
	.max_operands = 1,
	.takes = TAKES_REVIEW_OPTIONS,
	.route = "changes",
	.options =
		(const struct command_option[]){
			{ "baseline", "FILE",
			  .help = "Take the old build from this file of `inlinewatch baseline`" },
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
