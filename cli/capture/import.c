/* `inlinewatch import`: trace files into a database, or into a report. */
#include "cli/capture/capture_report.h"
#include "cli/capture/trace_stats.h"
#include "cli/command.h"
#include "dotnet/eventpipe/runtime_events.h"
#include "process/other_runtimes.h"

#include <inttypes.h>
#include <sys/stat.h>

struct import {
	struct capture_options options;
	struct capture *capture; /* opened for the first file that is a trace */
	bool cannot_store;
	bool wants_store;
	json_t *stats; /* NULL without --stats */
};

static void explain_no_inlining(struct trace_file *file, const char *name)
{
	struct trace_stats stats;

	trace_stats_count(file, name, NULL, &stats, NULL);
	if (stats.is_mono)
		command_note("%s: %s", name, mono_advice);
	else
		command_note(
			"%s has no inlining events. Only optimised code has them, and only in a "
			"trace with --providers " RUNTIME_INLINING_SPEC "%s",
			name, stats.compilations > 0 ? "" : "; Mono and Native AOT have none");
}

static int count_file(struct import *import, struct trace_file *file, const char *name)
{
	struct trace_stats stats;
	struct error error;
	int result = trace_stats_count(file, name, import->stats, &stats, &error);

	/* Storing reports the same. */
	if (import->wants_store)
		return EXIT_OK;
	if (stats.lost_events > 0)
		command_note("%s: the runtime dropped %" PRIu64 " events", name, stats.lost_events);
	if (result == -ENODATA)
		command_note("%s: %s", name, error.text);
	else if (result < 0)
		return command_error("%s: %s", name, error.text);
	return EXIT_OK;
}

static int store_file(struct import *import, struct trace_file *file, const char *name)
{
	struct recording_summary summary;
	struct error error;

	if (!import->capture && capture_open(&import->options, &import->capture, &error) < 0) {
		import->cannot_store = true;
		return command_error("%s", error.text);
	}
	if (capture_import(import->capture, file, &summary, &error) < 0)
		return command_error(
			"%s: %s%s", name, error.text,
			summary.compilations > 0 ? "; the compilations before that are kept" : "");

	if (summary.cut)
		command_note("%s was cut short; its whole compilations are kept", name);
	if (summary.already_stored > 0 && summary.compilations == 0)
		command_note("%s was imported already, and adds nothing", name);
	if (summary.inlining_events == 0 && !summary.cut)
		explain_no_inlining(file, name);
	else if (summary.unplaced > (summary.inlined + summary.refused - summary.dynamic) / 2)
		command_note(
			"%s: most decisions could not be placed at a call; name the folders of "
			"the program's and the runtime's assemblies with --assemblies",
			name);
	return EXIT_OK;
}

static int import_file(struct import *import, const char *path)
{
	CLEANUP(trace_file_closep) struct trace_file *file = NULL;
	const char *name = trace_file_name(path);
	struct error error;
	int status = EXIT_OK;

	if (trace_file_open(path, &file, &error) < 0)
		return command_error("%s: %s", name, error.text);
	if (import->stats)
		status = count_file(import, file, name);
	return import->wants_store ? store_file(import, file, name) : status;
}

static int report(struct import *import, struct client *client)
{
	struct error error;
	int status;

	if (import->capture && capture_flush(import->capture, &error) < 0)
		return command_error("%s", error.text);
	if (import->stats)
		return trace_stats_print(import->stats, client);
	if (!import->capture)
		return EXIT_OK;
	status = capture_print_summary(import->capture, client);
	if (status != EXIT_OK)
		return status;
	if (client->db)
		return capture_note_coverage(import->capture, client);
	return capture_print_findings(import->capture, client);
}

static int import_files(struct import *import, struct invocation *invocation)
{
	int status = EXIT_OK;

	for (size_t i = 0; i < invocation->operands.count && !import->cannot_store; i++) {
		if (import_file(import, invocation->operands.items[i]) != EXIT_OK)
			status = EXIT_ERROR;
	}
	if (report(import, &invocation->client) != EXIT_OK)
		status = EXIT_ERROR;
	capture_close(import->capture);
	return status;
}

static int run_import(struct invocation *invocation)
{
	AUTO_TEXT_LIST struct text_list folders = { 0 };
	AUTO_JSON json_t *stats = invocation_option(invocation, "stats") ? json_array() : NULL;
	struct import import = {
		.options = { .invocation = invocation, .folders = &folders },
		.wants_store = invocation->client.db || !stats,
		.stats = stats,
	};
	struct stat status;

	invocation_option_values(invocation, "assemblies", &folders);
	for (size_t i = 0; i < folders.count; i++) {
		if (stat(folders.items[i], &status) < 0 || !S_ISDIR(status.st_mode))
			return command_usage_error(invocation, "--assemblies: %s is not a folder",
						   folders.items[i]);
	}
	return import_files(&import, invocation);
}

static const struct command_option options[] = {
	{ "assemblies", "DIR", "Look here first for the traced assemblies and their source", 0,
	  true },
	{ "stats", NULL, "Count the events by provider and id", 0, false },
	CAPTURE_COMMAND_OPTIONS,
	{ 0 },
};

const struct command import_command = {
	.name = "import",
	.summary = "Read the inlining decisions in .nettrace files",
	.description =
		"A file may be in gzip or zip, and - is standard input. Without --db, the top\n"
		"findings are printed and nothing is kept.",
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.takes = TAKES_DB | TAKES_FORMAT,
	.options = options,
	.run = run_import,
};
