/* The commands that print one route. */
#include "cli/command.h"

static const struct command_option follow_options[] = {
	{ "follow", .letter = 'f',
	  .help = "Print rows as they are stored, from now on, or from --since or --after." },
	{ 0 },
};

static int print_or_follow(struct invocation *invocation)
{
	static const char *const at_odds[] = { "order", "limit", "wait" };
	struct client *client = &invocation->client;
	const char *route = invocation->command->route;

	if (!invocation_option(invocation, "follow"))
		return client_print(client, route, NULL, &invocation->arguments);
	for (size_t i = 0; i < ARRAY_LENGTH(at_odds); i++) {
		if (arguments_get(&invocation->arguments, at_odds[i]))
			return command_usage_error(invocation, "--follow does not go with --%s",
						   at_odds[i]);
	}
	/* An endless list can be no single JSON value. */
	if (client->format == FORMAT_JSON)
		client->format = FORMAT_NDJSON;
	return client_follow(client, route, &invocation->arguments);
}

const struct command status_command = {
	.name = "status",
	.summary = "Show the daemon's state, what is stored and what was lost",
	.route = "status",
};

const struct command services_command = {
	.name = "services",
	.summary = "List the services that have been recorded",
	.route = "services",
};

const struct command builds_command = {
	.name = "builds",
	.summary = "List the builds, and which assemblies changed",
	.route = "builds",
};

const struct command methods_command = {
	.name = "methods",
	.summary = "List the methods that a name matches",
	.route = "methods",
	.operands = "[METHOD]",
	.operand_parameter = "q",
	.max_operands = 1,
};

const struct command compilations_command = {
	.name = "compilations",
	.summary = "List the runs of the JIT",
	.route = "compilations",
	.options = follow_options,
	.run = print_or_follow,
};

const struct command decisions_command = {
	.name = "decisions",
	.summary = "List the inlining decisions",
	.route = "decisions",
	.options = follow_options,
	.run = print_or_follow,
};

const struct command callsites_command = {
	.name = "callsites",
	.summary = "List the call sites with their verdicts in final code",
	.route = "callsites",
};

static int print_history(struct invocation *invocation)
{
	return client_print(&invocation->client, "callsite_history", invocation->operands.items[0],
			    &invocation->arguments);
}

const struct command history_command = {
	.name = "history",
	.summary = "Show one call site, build by build",
	.route = "callsite_history",
	.operands = "CALLSITE",
	.min_operands = 1,
	.max_operands = 1,
	.run = print_history,
};
