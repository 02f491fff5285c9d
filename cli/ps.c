#include "cli/command.h"
#include "cli/local_processes.h"
#include "dotnet/jit/limits.h"
#include "process/workload.h"

#include <inttypes.h>

static const struct command_option options[] = {
	{ "all", .letter = 'a', .help = "Also the processes that have ended." },
	{ "local", .help = "Ask no daemon: list the processes that you could attach to." },
	{ 0 },
};

static bool passes(const struct arguments *filters, const char *name, const char *value)
{
	const char *wanted = arguments_get(filters, name);

	return !wanted || text_equal(wanted, value);
}

static bool is_wanted(struct invocation *invocation, const struct stored_process *process)
{
	const struct arguments *filters = &invocation->arguments;
	const char *pid = arena_printf(&invocation->texts, "%" PRId64, process->pid);
	const char *service = arguments_get(filters, "service");
	bool has_parts = service && process->service && process->namespace &&
			 service_has_parts(process->service, service);

	return (has_parts || passes(filters, "service", process->service)) &&
	       passes(filters, "pid", pid) && passes(filters, "namespace", process->namespace) &&
	       passes(filters, "pod", process->pod) && passes(filters, "node", process->node);
}

static json_t *row_of(struct arena *arena, struct stored_process process)
{
	process.detail = jit_warn_if_untested(arena, process.runtime, process.detail);

	json_t *row = fields_object(NULL, route_named("processes")->fields, &process);
	/* Unknown, which an empty list would deny. */
	json_object_del(row, "gaps");
	return row;
}

static int print_survey(struct invocation *invocation)
{
	const struct arguments *filters = &invocation->arguments;
	json_t *rows = json_array();
	AUTO_JSON json_t *reply = json_pack("{s:o, s:n}", "items", rows, "next");

	for (size_t i = 0; i < filters->count; i++) {
		const char *name = filters->items[i].name;

		if (!text_is_among(name, "pid service namespace pod node"))
			return command_usage_error(invocation, "--%s needs a daemon or a database",
						   name);
	}

	struct stored_processes processes = local_processes(&invocation->texts);
	LIST_FOREACH (process, processes) {
		if (is_wanted(invocation, process))
			json_array_append_new(rows, row_of(&invocation->texts, *process));
	}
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
