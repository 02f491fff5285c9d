/* `inlinewatch run`: records a command from its first instruction, and reports when it ends. */
#include "cli/analyze/asm.h"
#include "cli/capture/capture_report.h"
#include "cli/command.h"
#include "collector/cpu/perf_events.h"
#include "common/io.h"

#include <fcntl.h>
#include <stdio.h>

struct run {
	struct text_list environment;
	struct capture *capture;
	struct asm_request *listing; /* NULL without --asm */
	int report_fd;
};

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
	fflush(stdout);
	dup2(report, STDOUT_FILENO);
	client->color = client_output_takes_color();
}

static void note_abrupt_ends(const struct capture *capture)
{
	size_t count;
	const struct recording_summary *summaries = capture_summaries(capture, &count);
	size_t cut = 0;

	for (size_t i = 0; i < count; i++)
		cut += summaries[i].cut;
	if (cut > 0)
		command_note(
			"%zu of %zu processes ended abruptly, so the compilations of their last "
			"0.1 s may be missing",
			cut, count);
}

static int report(struct run *run, struct client *client)
{
	struct error error;
	int status;

	if (capture_flush(run->capture, &error) < 0)
		return command_error("%s", error.text);
	note_abrupt_ends(run->capture);
	status = capture_print_summary(run->capture, client);
	if (status != EXIT_OK)
		return status;
	if (!run->listing)
		return capture_print_findings(run->capture, client);
	status = capture_note_coverage(run->capture, client);
	return status == EXIT_OK ? asm_print(run->listing, client) : status;
}

static int run_and_report(struct run *run, struct invocation *invocation)
{
	const struct launch_options options = {
		.command = { .words = invocation->operands.items,
			     .environment = &run->environment },
		.handler = capture_handler(run->capture),
		.sdk_tools = invocation_option(invocation, "sdk-tools") != NULL,
	};
	struct launch_result result;
	struct launch *launch;
	struct error error;
	int report_status = EXIT_OK;

	if (launch_start(&options, &launch, &error) < 0)
		return command_error("%s", error.text);
	result = launch_finish(launch);

	print_to(run->report_fd, &invocation->client);
	if (result.traced > 0)
		report_status = report(run, &invocation->client);
	else
		launch_explain_silence(&options, &result);
	return result.wait_status != 0 ? launch_exit_status(result.wait_status) : report_status;
}

static int prepare_listing(struct run *run, const struct invocation *invocation)
{
	const char *method = invocation_option(invocation, "asm");
	struct error error;
	int result;

	if (!method)
		return EXIT_OK;
	if (invocation->client.format != FORMAT_TEXT)
		return command_usage_error(invocation,
					   "--asm prints text, and takes no other --format");
	result = asm_prepare(method, &run->environment, &run->listing, &error);
	if (result == -EINVAL)
		return command_usage_error(invocation, "--asm: %s", error.text);
	return result < 0 ? command_error("%s", error.text) : EXIT_OK;
}

/* All that can fail does so before the program starts. */
static int prepare(struct run *run, struct invocation *invocation)
{
	const char *report_path = invocation_option(invocation, "report");
	const char *rate = invocation_option(invocation, "sample-hz");
	struct capture_options options = { .invocation = invocation };
	uint64_t sample_hz = DEFAULT_SAMPLE_HZ;
	struct error error;
	int status = prepare_listing(run, invocation);

	if (status != EXIT_OK)
		return status;
	if (rate && !text_to_u64(rate, SAMPLE_HZ_MAX, &sample_hz))
		return command_usage_error(invocation, "--sample-hz takes 0 to %d, not '%s'",
					   SAMPLE_HZ_MAX, rate);
	options.sample_hz = (unsigned)sample_hz;

	if (capture_open(&options, &run->capture, &error) < 0)
		return command_error("%s", error.text);
	run->report_fd = open_report(report_path);
	if (run->report_fd < 0 && report_path)
		return command_error("cannot write %s: %s", report_path, strerror(errno));
	return EXIT_OK;
}

static int run_program(struct invocation *invocation)
{
	struct run run = { .report_fd = -1 };
	int status = prepare(&run, invocation);

	if (status == EXIT_OK)
		status = run_and_report(&run, invocation);
	capture_close(run.capture);
	if (run.listing)
		asm_request_free(run.listing);
	close_fd(&run.report_fd);
	text_list_free(&run.environment);
	return status;
}

static const struct command_option options[] = {
	{ "asm", "METHOD", "Print the native code of this method, instead of the findings", 0,
	  false },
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
