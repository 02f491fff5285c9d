#include "cli/command.h"
#include "dotnet/jit/limits.h"
#include "process/procfs.h"
#include "process/rights.h"
#include "process/survey.h"
#include "process/workload.h"
#include "store/read/processes.h"

static const struct command_option options[] = {
	{ "all", .letter = 'a', .help = "Also the processes that have ended." },
	{ "local", .help = "Ask no daemon: list the processes that you could attach to." },
	{ 0 },
};

struct survey {
	const struct arguments *filters;
	json_t *rows;
};

static bool passes(const struct survey *survey, const char *name, const char *value)
{
	const char *wanted = arguments_get(survey->filters, name);

	return !wanted || text_equal(wanted, value);
}

static bool is_wanted(const struct survey *survey, const struct process_facts *facts)
{
	const char *service = arguments_get(survey->filters, "service");
	bool has_parts = service && facts->service && facts->namespace &&
			 service_has_parts(facts->service, service);

	return (has_parts || passes(survey, "service", facts->service)) &&
	       passes(survey, "namespace", facts->namespace) && passes(survey, "pod", facts->pod) &&
	       passes(survey, "node", facts->node);
}

static void add_process(void *context, pid_t pid)
{
	const struct survey *survey = context;
	AUTO_ARENA struct arena arena = { 0 };
	const char *pid_text = arena_printf(&arena, "%d", pid);
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	struct error why_not;
	int result =
		passes(survey, "pid", pid_text) ? survey_process(pid, &facts, &why_not) : -ESRCH;

	if (result == -ESRCH || !is_wanted(survey, &facts))
		return;

	const struct stored_process known = {
		.pid = facts.pid,
		.service = facts.service,
		.runtime = facts.runtime,
		.program = facts.program,
		.unit = facts.unit,
		.container = facts.container,
		.started = facts.started,
		.ended = NO_VALUE,
		.state = result < 0 ? "unreachable" : "attachable",
		.lost_events = NO_VALUE,
		.detail = jit_warn_if_untested(&arena, facts.runtime,
					       result < 0 ? why_not.text : NULL),
		.namespace = facts.namespace,
		.pod = facts.pod,
		.node = facts.node,
		.uid = facts.access.uid,
		.gid = facts.access.gid,
		.missing_capabilities = capability_names(&arena, facts.access.missing_capabilities),
	};
	json_t *row = fields_object(NULL, route_named("processes")->fields, &known);
	/* Unknown, which an empty list would deny. */
	json_object_del(row, "gaps");
	json_array_append_new(survey->rows, row);
}

static int print_survey(struct invocation *invocation)
{
	const struct arguments *filters = &invocation->arguments;
	struct survey survey = { filters, json_array() };
	AUTO_JSON json_t *reply = json_pack("{s:o, s:n}", "items", survey.rows, "next");

	for (size_t i = 0; i < filters->count; i++) {
		const char *name = filters->items[i].name;

		if (!text_is_among(name, "pid service namespace pod node"))
			return command_usage_error(invocation, "--%s needs a daemon or a database",
						   name);
	}
	procfs_each_process(add_process, &survey);
	return client_print_reply(&invocation->client, "processes", reply);
}

/* The list would otherwise pass for all that there is. */
static int note_unseen_processes(struct client *client)
{
	const struct arguments none = { 0 };
	AUTO_JSON json_t *status = NULL;
	int result = client_fetch(client, "status", NULL, &none, &status);
	const char *problem = member_text(status, "visibility_problem", NULL);

	if (problem)
		command_note("%s", problem);
	return result;
}

static int list_processes(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	struct arguments *arguments = &invocation->arguments;

	if (invocation_option(invocation, "local"))
		return print_survey(invocation);
	if (client_lacks_local_daemon(client)) {
		command_note(
			"no daemon answers at %s; these are the .NET processes that you can see",
			client->url);
		return print_survey(invocation);
	}

	/* A database is read for its history, and a daemon for the present. */
	if (!client->db && !invocation_option(invocation, "all") &&
	    !arguments_get(arguments, "state") && !arguments_get(arguments, "running"))
		arguments_add(arguments, "running", "true");
	if (!arguments_get(arguments, "limit"))
		arguments_add(arguments, "limit", "all");

	int result = client_print(client, "processes", NULL, arguments);
	return result == EXIT_OK && !client->db ? note_unseen_processes(client) : result;
}

const struct command ps_command = {
	.name = "ps",
	.summary = "List the .NET processes, and how well each is recorded",
	.description =
		"With no daemon it lists the processes that you can see, and connects to none.",
	.route = "processes",
	.options = options,
	.run = list_processes,
};
