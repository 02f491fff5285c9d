/* `inlinewatch run`: records a command from its first instruction, and reports when it ends. */
#include "cli/capture_report.h"
#include "cli/command.h"
#include "collector/cpu/perf_events.h"
#include "common/io.h"

#include <fcntl.h>
#include <stdio.h>

#define DEFAULT_SAMPLE_HZ 499 /* a prime, so as not to keep step with the program's timers */

/* The program's standard output is its own. */
static int open_report(const char *path)
{
	if (!path || text_equal(path, "-"))
		return fcntl(path ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC,
			     STDERR_FILENO + 1);
	return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

static void print_to(int report, struct client *client)
{
	const char *no_color = getenv("NO_COLOR");

	fflush(stdout);
	dup2(report, STDOUT_FILENO);
	client->color = isatty(STDOUT_FILENO) && !(no_color && *no_color);
}

static void explain_gaps(const struct capture *capture)
{
	size_t count;
	const struct recording_summary *summaries = capture_summaries(capture, &count);
	uint64_t inlining_events = 0;
	size_t cut = 0;

	for (size_t i = 0; i < count; i++) {
		inlining_events += summaries[i].inlining_events;
		cut += summaries[i].cut;
	}
	if (cut > 0)
		command_note(
			"%zu of %zu processes ended abruptly, so the compilations of their last "
			"0.1 s may be missing",
			cut, count);
	if (inlining_events == 0)
		command_note(
			"the JIT optimised nothing. Give a Release build more work, or set "
			"DOTNET_TieredCompilation=0 to optimise each method at its first call");
}

static int report(struct capture *capture, struct client *client)
{
	struct error error;
	int status;

	if (capture_flush(capture, &error) < 0)
		return command_error("%s", error.text);
	explain_gaps(capture);
	status = capture_print_summary(capture, client);
	return status == EXIT_OK ? capture_print_findings(capture, client) : status;
}

static int run_and_report(struct invocation *invocation, struct capture *capture, int report_fd)
{
	const struct launch_options options = {
		.command = invocation->operands.items,
		.sdk_tools = invocation_option(invocation, "sdk-tools") != NULL,
	};
	struct launch_result result;
	struct launch *launch;
	struct error error;
	int report_status = EXIT_OK;

	if (launch_start(&options, capture_handler(capture), &launch, &error) < 0)
		return command_error("%s", error.text);
	result = launch_finish(launch);

	print_to(report_fd, &invocation->client);
	if (result.traced > 0)
		report_status = report(capture, &invocation->client);
	else
		launch_explain_silence(&options, &result);
	return result.wait_status != 0 ? launch_exit_status(result.wait_status) : report_status;
}

static int run_program(struct invocation *invocation)
{
	const char *report_path = invocation_option(invocation, "report");
	const char *rate = invocation_option(invocation, "sample-hz");
	AUTO_TEXT_LIST struct text_list own = { 0 };
	struct capture_options options = {
		.db = invocation->client.db,
		.service = invocation_option(invocation, "service"),
		.label = invocation_option(invocation, "label"),
		.own = &own,
	};
	CLEANUP(capture_closep) struct capture *capture = NULL;
	AUTO_CLOSE int report_fd = -1;
	uint64_t sample_hz = DEFAULT_SAMPLE_HZ;
	struct error error;
	int status;

	if (rate && !text_to_u64(rate, SAMPLE_HZ_MAX, &sample_hz))
		return command_usage_error(invocation, "--sample-hz takes 0 to %d, not '%s'",
					   SAMPLE_HZ_MAX, rate);
	options.sample_hz = (unsigned)sample_hz;
	invocation_option_values(invocation, "own", &own);

	if (capture_open(&options, &capture, &error) < 0)
		return command_error("%s", error.text);
	report_fd = open_report(report_path);
	if (report_fd < 0 && report_path)
		return command_error("cannot write %s: %s", report_path, strerror(errno));

	status = run_and_report(invocation, capture, report_fd);
	client_close(&invocation->client);
	return status;
}

static const struct command_option options[] = {
	{ "report", "FILE",
	  "Write the report here instead of to standard error; - is standard output", 0, false },
	{ "sample-hz", "N", "CPU samples a second, to rank the findings; 0 is none (default 499)",
	  0, false },
	{ "sdk-tools", NULL, "Record the SDK's own processes too: MSBuild, the compilers", 0,
	  false },
	CAPTURE_COMMAND_OPTIONS,
	{ 0 },
};

const struct command run_command = {
	.name = "run",
	.summary = "Start a program, record it from its first instruction, and report",
	.description =
		"Records every .NET process under COMMAND, and exits with COMMAND's status.\n"
		"Without --db, nothing is kept.",
	.operands = "-- COMMAND...",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.runs_program = true,
	.takes = TAKES_DB | TAKES_FORMAT,
	.options = options,
	.run = run_program,
};
