/* `inlinewatch findings`, as a list and as a gate. */
#include "analysis/findings/rules.h"
#include "api/routes/coverage.h"
#include "api/routes/findings_text.h"
#include "cli/command.h"
#include "cli/review/review.h"

#include <strings.h>

#define EVERY_RULE UINT64_MAX
#define SITES_RELATED 20
#define RULE_HELP                                                                                  \
	"Each result says what stands in the way, and which line to edit. `inlinewatch why "       \
	"METHOD` explains every call in a method."

/* By name or by code; NULL if there is none. */
static const struct finding_rule *rule_named(const char *name)
{
	for (const struct finding_rule *rule = finding_rules; rule->describe; rule++) {
		AUTO_FREE char *code = xasprintf(FINDING_CODE, rule->number + 1);

		if (strcasecmp(name, code) == 0 ||
		    strcasecmp(name, finding_rule_names[rule->number]) == 0)
			return rule;
	}
	return NULL;
}

/* `failing` gets bit N for rule number N. */
static int read_failing_rules(struct invocation *invocation, uint64_t *failing)
{
	AUTO_FREE char *names = xstrdup(invocation_option(invocation, "fail-on"));
	char *rest = names;

	for (char *item; (item = strsep(&rest, ","));) {
		const char *name = text_trim(item);
		const struct finding_rule *rule = rule_named(name);

		if (!rule && strcasecmp(name, "any") != 0)
			return command_usage_error(invocation,
						   "--fail-on takes any, or rules such as handler "
						   "or IW004, not \"%s\"",
						   name);
		*failing |= rule ? UINT64_C(1) << rule->number : EVERY_RULE;
	}
	return EXIT_OK;
}

static bool is_failing(const char *name, uint64_t failing)
{
	const struct finding_rule *rule = rule_named(name ?: "");

	return rule ? failing & UINT64_C(1) << rule->number : failing == EVERY_RULE;
}

/* Its cooler call sites may be of other rules than its own. */
static bool fails(const json_t *finding, uint64_t failing)
{
	JSON_FOREACH (name, json_object_get(finding, "rules")) {
		if (is_failing(json_string_value(name), failing))
			return true;
	}
	return is_failing(member_text(finding, "rule", NULL), failing);
}

static void add_other_sites(struct review *review, struct review_result *result,
			    const json_t *finding)
{
	long long count = member_integer(finding, "site_count", 0);

	if (count > 1)
		LIST_ADD(&review->arena, result->details,
			 review_text(review, "One edit serves %lld call sites.", count));
	JSON_FOREACH (site, json_object_get(finding, "sites")) {
		struct related_place other = { "Another call", review_call_place(review, site) };

		if (site_index > 0 && site_index <= SITES_RELATED && other.place.path)
			LIST_ADD(&review->arena, result->related, other);
	}
}

/* By the edit, since another call site may be the hottest in the next run. */
static void add_identity(struct buffer *identity, const json_t *finding,
			 const struct finding_rule *rule)
{
	const char *edited = member_text(finding, "edit_method", NULL);
	const char *callee = member_text(finding, "callee", NULL);

	if (rule && rule->unit == FINDING_PER_ROOT)
		buffer_add_text(identity, edited ?: member_text(finding, "root", ""));
	else if (callee)
		buffer_printf(identity, "%s %s", edited ?: "", callee);
	else
		buffer_add_text(identity, member_text(finding, "assembly", "unknown"));
}

static void add_grounds(struct review *review, const json_t *reply)
{
	AUTO_BUFFER struct buffer cold = { 0 };

	JSON_FOREACH (sampling, json_object_get(reply, "sampling"))
		review_add_text(review, &review->facts, member_text(sampling, "summary", NULL));
	if (add_cold_note(&cold, reply))
		review_add_text(review, &review->facts, buffer_text(&cold));
}

static void add_finding(struct review *review, const json_t *finding, uint64_t failing)
{
	const struct finding_rule *rule = rule_named(member_text(finding, "rule", ""));
	const char *summary = rule ? rule->summary : "A call is not inlined.";
	const char *assembly = member_text(finding, "assembly", "unknown");
	struct review_result result = {
		.rule = { review_text(review, FINDING_CODE, rule ? rule->number + 1 : 0),
			  rule ? finding_rule_names[rule->number] : "finding", summary,
			  review_text(review, "%s " RULE_HELP, summary) },
		.level = fails(finding, failing) ? LEVEL_ERROR : LEVEL_WARNING,
		.message = review_text(review, "%s.", member_text(finding, "message", "")),
		.place = review_call_place(review, finding),
		.stand_in = review_text(review, "%s.dll", assembly),
	};
	AUTO_BUFFER struct buffer identity = { 0 };
	AUTO_BUFFER struct buffer cost = { 0 };

	if (add_finding_cost(&cost, finding))
		LIST_ADD(&review->arena, result.details,
			 review_text(review, "By the samples, %s.", buffer_text(&cost)));
	if (member_text(finding, "trust", NULL))
		LIST_ADD(&review->arena, result.details,
			 review_text(review, "This verdict is predicted. %s",
				     member_text(finding, "trust", "")));
	review_add_advice(review, &result, finding);
	add_other_sites(review, &result, finding);
	add_identity(&identity, finding, rule);
	review_add(review, result, buffer_text(&identity));
}

static int review_findings(struct invocation *invocation, uint64_t failing)
{
	struct client *client = &invocation->client;
	AUTO_REVIEW struct review review = { 0 };
	AUTO_JSON json_t *reply = NULL;
	int status = review_begin(&review, client, "findings");

	if (!arguments_get(&invocation->arguments, "limit"))
		arguments_set(&invocation->arguments, "limit", "all");
	if (status == EXIT_OK)
		status = client_fetch(client, "findings", NULL, &invocation->arguments, &reply);
	JSON_FOREACH (coverage, json_object_get(reply, "coverage")) {
		review_add_coverage(&review, coverage);
		if (status == EXIT_OK)
			status = repository_add_build(&review.repository, client,
						      member_text(coverage, "build", NULL));
	}
	if (status != EXIT_OK)
		return status;
	if (review.warnings.count == 0)
		review_add_text(&review, &review.warnings, member_text(reply, "warning", NULL));
	add_grounds(&review, reply);
	JSON_FOREACH (finding, json_object_get(reply, "items"))
		add_finding(&review, finding, failing);

	long long total = member_integer(reply, "total", 0);
	review.headline = review_text(&review, "%lld finding%s", total, total == 1 ? "" : "s");
	return review_print(&review);
}

/* That nothing was found is worth only as much as the recording. */
static int check_coverage(const json_t *reply)
{
	const json_t *coverages = json_object_get(reply, "coverage");
	AUTO_BUFFER struct buffer text = { 0 };

	if (json_array_size(coverages) == 0)
		return command_error("the gate cannot pass. %s",
				     member_text(reply, "warning", "Nothing has been recorded."));
	JSON_FOREACH (coverage, coverages) {
		if (!coverage_is_poor(coverage))
			continue;
		add_coverage_text(&text, coverage);
		return command_error("the gate cannot pass. %s", buffer_text(&text));
	}
	return EXIT_OK;
}

/* The gate sees every finding, whatever was printed. */
static int run_gate(struct invocation *invocation, uint64_t failing)
{
	static const char *const filters[] = { "service", "build", "scope" };
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;
	size_t failures = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
		arguments_set(&arguments, filters[i],
			      arguments_get(&invocation->arguments, filters[i]));
	arguments_set(&arguments, "limit", "all");
	arguments_set(&arguments, "cold", "true");
	arguments_set(&arguments, "fresh", "true");

	int status = client_fetch(&invocation->client, "findings", NULL, &arguments, &reply);
	if (status != EXIT_OK)
		return status;
	JSON_FOREACH (finding, json_object_get(reply, "items"))
		failures += fails(finding, failing);
	if (failures == 0)
		return check_coverage(reply);
	command_note("the gate failed: %zu finding%s", failures, failures == 1 ? "" : "s");
	return EXIT_GATE_FAILED;
}

static int run_findings(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	uint64_t failing = 0;
	int status = read_failing_rules(invocation, &failing);

	if (status != EXIT_OK)
		return status;
	if (failing)
		arguments_set(&invocation->arguments, "fresh", "true");
	if (client->review_format)
		status = review_findings(invocation, failing);
	else
		status = client_print(client, "findings", NULL, &invocation->arguments);
	return status == EXIT_OK && failing ? run_gate(invocation, failing) : status;
}

const struct command findings_command = {
	.name = "findings",
	.summary = "List the refusals that are worth fixing",
	.description =
		"As a gate it exits 1 on a finding of a rule named, and 3 if nothing was judged\n"
		"or a gap in the recording could hide a finding.",
	.takes = TAKES_REVIEW_OPTIONS | TAKES_PREDICT,
	.route = "findings",
	.options =
		(const struct command_option[]){
			{ "fail-on", "RULE,...",
			  .help = "Exit 1 on a finding of these rules, by name or code, or of any" },
			{ 0 },
		},
	.run = run_findings,
};
