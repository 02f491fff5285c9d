/* `inlinewatch import`: trace files into a database, or into a report. */
#include "cli/capture/capture_report.h"
#include "cli/capture/isolation.h"
#include "cli/capture/trace_stats.h"
#include "cli/command.h"
#include "dotnet/eventpipe/runtime_events.h"
#include "process/other_runtimes.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum file_state {
	FILE_UNREAD,
	FILE_IN_HAND,
	FILE_READ,
	FILE_GIVEN_UP, /* it cannot be opened, or has crashed us */
};

/* The files are read in a child process. After a crash the next child goes on from these. */
struct outcome {
	enum file_state state;
	bool has_failed;
	struct recording_summary summary;
};

struct import {
	const struct text_list *paths;
	struct outcome *outcomes;  /* for each path */
	struct trace_file **pipes; /* likewise; NULL for an ordinary file */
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

static bool open_capture(struct import *import)
{
	struct error error;

	if (!import->capture && capture_open(&import->options, &import->capture, &error) < 0) {
		import->cannot_store = true;
		command_error("%s", error.text);
	}
	return !import->cannot_store;
}

static int store_file(struct import *import, struct trace_file *file, const char *name,
		      struct recording_summary *summary)
{
	struct error error;

	if (!open_capture(import))
		return EXIT_ERROR;
	if (capture_import(import->capture, file, summary, &error) < 0)
		return command_error(
			"%s: %s%s", name, error.text,
			summary->compilations > 0 ? "; the compilations before that are kept" : "");

	if (summary->cut)
		command_note("%s was cut short; its whole compilations are kept", name);
	if (summary->already_stored > 0 && summary->compilations == 0)
		command_note("%s was imported already, and adds nothing", name);
	if (summary->inlining_events == 0 && !summary->cut)
		explain_no_inlining(file, name);
	else if (summary->unplaced > (summary->inlined + summary->refused - summary->dynamic) / 2)
		command_note(
			"%s: most decisions could not be placed at a call; name the folders of "
			"the program's and the runtime's assemblies with --assemblies",
			name);
	return EXIT_OK;
}

static int read_file(struct import *import, struct trace_file *file, const char *name,
		     struct recording_summary *summary)
{
	int status = import->stats ? count_file(import, file, name) : EXIT_OK;

	return import->wants_store ? store_file(import, file, name, summary) : status;
}

/* What was in memory has gone with the child that crashed, but its messages have been printed. */
static void read_file_again(struct import *import, struct trace_file *file, const char *name,
			    struct recording_summary *summary)
{
	struct trace_stats stats;
	struct error error;

	if (import->stats)
		trace_stats_count(file, name, import->stats, &stats, &error);
	if (!import->wants_store || !open_capture(import))
		return;
	if (import->options.invocation->client.db)
		capture_add_summary(import->capture, summary);
	else
		capture_import(import->capture, file, summary, &error);
}

static void give_up(struct import *import, size_t index, const char *cause)
{
	command_error("%s: %s", trace_file_name(import->paths->items[index]), cause);
	import->outcomes[index] = (struct outcome){ .state = FILE_GIVEN_UP, .has_failed = true };
}

static struct trace_file *open_file(struct import *import, size_t index)
{
	struct trace_file *file = NULL;
	struct error error;

	if (trace_file_open(import->paths->items[index], &file, &error) < 0)
		give_up(import, index, error.text);
	return file;
}

static void import_file(struct import *import, size_t index)
{
	struct outcome *outcome = &import->outcomes[index];
	const char *name = trace_file_name(import->paths->items[index]);
	bool was_read = outcome->state == FILE_READ;

	outcome->state = FILE_IN_HAND;
	CLEANUP(trace_file_closep)
	struct trace_file *file = TAKE(import->pipes[index]) ?: open_file(import, index);
	if (!file)
		return;
	if (was_read)
		read_file_again(import, file, name, &outcome->summary);
	else
		outcome->has_failed = read_file(import, file, name, &outcome->summary) != EXIT_OK;
	outcome->state = FILE_READ;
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

static int import_files(struct import *import)
{
	int status = EXIT_OK;

	for (size_t i = 0; i < import->paths->count && !import->cannot_store; i++) {
		if (import->outcomes[i].state != FILE_GIVEN_UP)
			import_file(import, i);
		if (import->outcomes[i].has_failed || import->cannot_store)
			status = EXIT_ERROR;
	}
	if (report(import, &import->options.invocation->client) != EXIT_OK)
		status = EXIT_ERROR;
	capture_close(import->capture);
	return status;
}

/* A pipe can be read only once, so its copy must outlive any child. */
static void open_pipes(struct import *import)
{
	for (size_t i = 0; i < import->paths->count; i++) {
		const char *path = import->paths->items[i];
		struct stat file;

		if (text_equal(path, "-") || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
			import->pipes[i] = open_file(import, i);
	}
}

/* False if there was none. */
static bool give_up_file_in_hand(struct import *import, int signal_number)
{
	AUTO_FREE char *cause =
		xasprintf("reading it crashed inlinewatch (%s); please report this bug",
			  strsignal(signal_number));

	for (size_t i = 0; i < import->paths->count; i++) {
		if (import->outcomes[i].state == FILE_IN_HAND) {
			give_up(import, i, cause);
			return true;
		}
	}
	return false;
}

static int import_in_children(struct import *import)
{
	struct error error;
	int status;

	do {
		int result = isolation_fork(&status, &error);

		if (result < 0)
			return command_error("%s", error.text);
		if (result > 0)
			return import_files(import);
	} while (isolation_has_crashed(status) && give_up_file_in_hand(import, WTERMSIG(status)));
	return isolation_pass_on(status);
}

static int import_paths(struct import *import)
{
	size_t count = import->paths->count;

	import->outcomes = isolation_share(count * sizeof(*import->outcomes));
	if (!import->outcomes)
		return command_error("out of memory");
	import->pipes = xcalloc(count, sizeof(struct trace_file *));
	open_pipes(import);

	int status = import_in_children(import);
	for (size_t i = 0; i < count; i++)
		trace_file_close(import->pipes[i]);
	free(import->pipes);
	return status;
}

static int run_import(struct invocation *invocation)
{
	AUTO_TEXT_LIST struct text_list folders = { 0 };
	AUTO_JSON json_t *stats = invocation_option(invocation, "stats") ? json_array() : NULL;
	struct import import = {
		.paths = &invocation->operands,
		.options = { .invocation = invocation,
			     .folders = &folders,
			     .has_one_process = invocation->operands.count == 1 },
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
	return import_paths(&import);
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
