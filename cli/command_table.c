/* Every command of inlinewatch. Those that only print a route are defined here. */
#include "cli/command.h"
#include "cli/method_forms.h"

extern const struct command doctor_command;
extern const struct command ps_command;
extern const struct command why_command;
extern const struct command tree_command;
extern const struct command source_command;
extern const struct command diff_command;
extern const struct command baseline_command;
extern const struct command check_command;
extern const struct command findings_command;
extern const struct command report_command;
extern const struct command run_command;
extern const struct command try_command;
extern const struct command analyze_command;
extern const struct command lsp_command;
extern const struct command record_command;
extern const struct command import_command;
extern const struct command convert_command;
extern const struct command ship_command;
extern const struct command fleet_command;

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

static int print_history(struct invocation *invocation)
{
	return client_print(&invocation->client, "callsite_history", invocation->operands.items[0],
			    &invocation->arguments);
}

const struct command *const command_table[] = {
	&(const struct command){
		.name = "status",
		.summary = "Show the daemon's state, what is stored and what was lost",
		.route = "status",
	},
	&doctor_command,
	&ps_command,
	&(const struct command){
		.name = "services",
		.summary = "List the services that have been recorded",
		.route = "services",
	},
	&(const struct command){
		.name = "builds",
		.summary = "List the builds, and which assemblies changed",
		.route = "builds",
	},
	&(const struct command){
		.name = "deploys",
		.summary = "List when each build took over from another",
		.route = "deploys",
	},
	&why_command,
	&tree_command,
	&(const struct command){
		.name = "coverage",
		.summary = "Show how much of your code has verdicts, and why the rest has none",
		.route = "coverage",
	},
	&(const struct command){
		.name = "methods",
		.summary = "List the methods that a name matches",
		.route = "methods",
		.operands = "[METHOD]",
		.operand_parameter = "q",
		.max_operands = 1,
	},
	&source_command,
	&(const struct command){
		.name = "il",
		.summary = "Print a method's IL with the verdict of each call",
		.description =
			METHOD_FORMS "\nWhat the C# compiler added unasked is marked in square "
				     "brackets, such as [foreach].\n",
		.operands = "METHOD",
		.min_operands = 1,
		.max_operands = 1,
		.route = "il",
		.operand_parameter = "q",
	},
	&(const struct command){
		.name = "compilations",
		.summary = "List the runs of the JIT",
		.route = "compilations",
		.options = follow_options,
		.run = print_or_follow,
	},
	&(const struct command){
		.name = "decisions",
		.summary = "List the inlining decisions",
		.route = "decisions",
		.options = follow_options,
		.run = print_or_follow,
	},
	&(const struct command){
		.name = "callsites",
		.summary = "List the call sites with their verdicts in final code",
		.route = "callsites",
	},
	&(const struct command){
		.name = "history",
		.summary = "Show one call site, build by build, and when its verdict changed",
		.route = "callsite_history",
		.operands = "CALLSITE",
		.min_operands = 1,
		.max_operands = 1,
		.run = print_history,
	},
	&diff_command,
	&baseline_command,
	&check_command,
	&findings_command,
	&report_command,
	&(const struct command){
		.name = "top",
		.summary = "List the hottest methods, with their refused calls",
		.route = "hot",
	},
	&(const struct command){
		.name = "reasons",
		.summary =
			"List the reasons for refusing an inline, with counts, meanings and advice",
		.route = "reasons",
	},
	&run_command,
	&try_command,
	&analyze_command,
	&lsp_command,
	&record_command,
	&import_command,
	&convert_command,
	&ship_command,
	&fleet_command,
	NULL,
};
