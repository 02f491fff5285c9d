#include "cli/command.h"
#include "common/map.h"

#include <stdio.h>

#define COMPILATIONS_CONSIDERED "1000"

static const struct command_option options[] = {
	{ "service", "NAME", .help = "Only this service." },
	{ "build", "BUILD", .help = "An id or label, latest or previous; by default the newest." },
	{ "pid", "N", .help = "Only this process." },
	{ "tier", "TIER,...", .help = "Only these tiers, such as tier1 or osr." },
	{ "all", .help = "Every compilation, oldest first, up to the newest 1000." },
	{ 0 },
};

static int fetch_compilations(struct invocation *invocation, const char *method, json_t **reply)
{
	AUTO_ARGUMENTS struct arguments arguments = arguments_copy(&invocation->options);

	arguments_set(&arguments, "all", NULL);
	arguments_add(&arguments, "root_id", method);
	arguments_add(&arguments, "order", "desc");
	arguments_add(&arguments, "limit", COMPILATIONS_CONSIDERED);
	return client_fetch(&invocation->client, "compilations", NULL, &arguments, reply);
}

static int worth(const json_t *compilation)
{
	const char *tier = member_text(compilation, "tier", "");

	if (member_is_true(compilation, "final"))
		return text_equal(tier, "osr") ? 2 : 3;
	return text_starts_with(tier, "tier0") ? 0 : 1;
}

/* For each instantiation in the newest build: its final code, or the nearest thing to that. */
static json_t *choose_best(const json_t *newest_first)
{
	const char *build = member_text(json_array_get(newest_first, 0), "build", NULL);
	AUTO_MAP struct map by_instantiation = { 0 };
	json_t *chosen = json_array();

	JSON_FOREACH (compilation, newest_first) {
		if (!text_equal(member_text(compilation, "build", NULL), build))
			continue;

		json_t **best = map_ensure_text(&by_instantiation,
						member_text(compilation, "root_instantiation", ""),
						sizeof(json_t *), NULL);
		if (!*best || worth(compilation) > worth(*best))
			*best = compilation;
	}
	MAP_FOREACH (json_t *, best, &by_instantiation)
		json_array_append(chosen, *best);
	return chosen;
}

/* NULL if the method has final code of its own. `build` may be NULL. */
static char *why_no_tree(struct invocation *invocation, const char *method, const char *build)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "service", invocation_option(invocation, "service"));
	arguments_set(&arguments, "build", build ?: invocation_option(invocation, "build"));
	client_fetch(&invocation->client, "method", method, &arguments, &reply);
	return xstrdup(member_text(reply, "no_tree", NULL));
}

static int report_absence(struct invocation *invocation, const char *method)
{
	AUTO_FREE char *cause = why_no_tree(invocation, method, NULL);

	return command_error("no such compilation of %s was recorded. %s",
			     invocation->operands.items[0],
			     cause ?: "It has final code that --pid or --tier leaves out.");
}

static void explain_unless_final(struct invocation *invocation, const char *method,
				 const json_t *compilations)
{
	JSON_FOREACH (compilation, compilations) {
		if (member_is_true(compilation, "final"))
			return;
	}

	AUTO_FREE char *cause = why_no_tree(
		invocation, method, member_text(json_array_get(compilations, 0), "build", NULL));

	fflush(stdout);
	if (cause)
		command_note("that is not final code. %s", cause);
}

static int print_trees(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	AUTO_FREE char *method = NULL;
	AUTO_JSON json_t *reply = NULL;
	int status = client_find_method(client, invocation->operands.items[0], &invocation->options,
					&method);

	if (status == EXIT_OK)
		status = fetch_compilations(invocation, method, &reply);
	if (status != EXIT_OK)
		return status;

	json_t *found = json_object_get(reply, "items");
	if (json_array_size(found) == 0)
		return report_absence(invocation, method);

	AUTO_JSON json_t *chosen =
		invocation_option(invocation, "all") ? json_incref(found) : choose_best(found);
	for (size_t i = json_array_size(chosen); status == EXIT_OK && i-- > 0;) {
		status = client_print(client, "compilation",
				      member_text(json_array_get(chosen, i), "id", ""), NULL);
		if (i > 0 && client->format == FORMAT_TEXT)
			putchar('\n');
	}
	if (status == EXIT_OK)
		explain_unless_final(invocation, method, chosen);
	return status;
}

const struct command tree_command = {
	.name = "tree",
	.summary = "Show what was inlined into a method, as a tree",
	.description = "It shows the final code of each instantiation, in the build that compiled\n"
		       "the method last.",
	.operands = "METHOD",
	.min_operands = 1,
	.max_operands = 1,
	.takes = TAKES_QUERY_OPTIONS | TAKES_PREDICT,
	.options = options,
	.run = print_trees,
};
