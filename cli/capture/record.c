/* `inlinewatch record`: a .nettrace file of any providers, from a running or a new process. */
#include "cli/capture/launch.h"
#include "cli/capture/trace_writer.h"
#include "cli/command.h"
#include "common/clock.h"
#include "common/quantity.h"
#include "dotnet/eventpipe/provider_spec.h"
#include "process/diagnostics.h"
#include "process/identify.h"
#include "process/other_runtimes.h"
#include "process/tracer.h"

#include <unistd.h>

#define DEFAULT_BUFFER_MB 256
#define DURATION_MAX (3650 * DAY)
#define EXIT_PATIENCE (10 * SECOND)
#define ANSWER_TIMEOUT (10 * SECOND)
#define REDRAW_INTERVAL (200 * MILLISECOND)

struct record {
	struct provider_list providers;
	struct ipc_session session;
	pid_t pid;
	int64_t duration;
	struct trace_writer writer;
	int64_t deadline;
	bool has_process;
	unsigned left_out;
};

/* A file holds one process. */
static void *process_started(void *context, const struct launched_process *process)
{
	struct record *record = context;
	const char *advice = other_runtime_of_process(process->pid);

	if (record->has_process) {
		record->left_out++;
		return NULL;
	}
	if (advice)
		command_note("%s: %s", process->facts.program, advice);
	record->has_process = true;
	if (record->duration > 0)
		record->deadline = clock_monotonic() + record->duration;
	return &record->writer;
}

static int process_data(void *writer, struct span bytes)
{
	return trace_writer_add(writer, bytes);
}

static bool serve_until(struct launch *launch, const int64_t *deadline)
{
	while (launch_is_running(launch) && clock_monotonic() < *deadline)
		launch_serve(launch, -1, *deadline - clock_monotonic());
	return !launch_is_running(launch);
}

static void end_command(struct launch *launch)
{
	int64_t deadline;

	launch_drain(launch);
	launch_signal(launch, SIGTERM);
	deadline = clock_monotonic() + EXIT_PATIENCE;
	if (!serve_until(launch, &deadline))
		command_note(
			"the trace is complete; waiting for the program, which was sent SIGTERM");
}

static void record_launched(struct record *record, const struct invocation *invocation)
{
	/* With the trace on standard output, the program's own must go elsewhere. */
	static const struct launch_descriptor to_standard_error = { STDERR_FILENO, STDOUT_FILENO };
	const struct launch_options options = {
		.command.words = invocation->operands.items,
		.command.descriptors = &to_standard_error,
		.command.n_descriptors = text_equal(record->writer.path, "-") ? 1 : 0,
		.handler = { .started = process_started, .data = process_data, .context = record },
		.session = &record->session,
		.sdk_tools = invocation_option(invocation, "sdk-tools") != NULL,
		.drains_before_signals = true,
	};
	struct launch_result result;
	struct launch *launch;
	struct error error;
	bool has_exited;

	record->deadline = INT64_MAX;
	if (launch_start(&options, &launch, &error) < 0) {
		command_error("%s", error.text);
		return;
	}
	has_exited = serve_until(launch, &record->deadline);
	if (!has_exited)
		end_command(launch);
	result = launch_finish(launch);

	if (result.traced == 0)
		launch_explain_silence(&options, &result);
	if (record->left_out > 0)
		command_note("the file holds the first .NET process, and not %u others",
			     record->left_out);
	if (has_exited && result.wait_status != 0 && !result.forwarded_signal)
		command_note("%s exited with status %d", options.command.words[0],
			     launch_exit_status(result.wait_status));
}

struct attachment {
	const struct process_view *view;
	struct trace_writer *writer;
	struct tracer tracer;
	struct timer duration;
	int64_t stop_time; /* 0 until we ask to stop */
};

static void stop(void *context)
{
	struct attachment *attachment = context;

	if (!attachment->stop_time)
		attachment->stop_time = clock_monotonic();
	tracer_stop(&attachment->tracer);
}

/* A first signal stops the trace, and a later one the waiting; timeout(1) signals twice at once. */
static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *context)
{
	struct attachment *attachment = context;

	(void)source;
	(void)signal;
	if (!attachment->stop_time)
		stop(attachment);
	else if (clock_monotonic() >= attachment->stop_time + SECOND)
		tracer_cut(&attachment->tracer);
	return 0;
}

static int connect_to_socket(void *context, struct error *error)
{
	const struct attachment *attachment = context;

	return diagnostics_connect(attachment->view, error);
}

static bool on_data(void *context, struct span bytes)
{
	struct attachment *attachment = context;

	if (attachment->writer->failure == 0 && trace_writer_add(attachment->writer, bytes) < 0)
		stop(attachment);
	return !trace_writer_has_ended(attachment->writer);
}

/* Until the process ends, a signal comes, or the time is up. Fails only if it cannot begin. */
static int record_attached(struct record *record, const struct process_view *view,
			   struct error *error)
{
	/* They stay blocked, so that a late one cannot end us before the file is whole. */
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, 0 };
	struct attachment attachment = { .view = view, .writer = &record->writer };
	struct tracer *tracer = &attachment.tracer;
	CLEANUP(sd_event_unrefp) sd_event *event = NULL;
	int result = loop_open(&event, signals, on_signal, &attachment, error);

	if (result < 0)
		return result;
	*tracer = (struct tracer){
		.event = event,
		.session = record->session,
		.answer_timeout = ANSWER_TIMEOUT,
		.error = error,
		.connect = connect_to_socket,
		.data = on_data,
		.context = &attachment,
	};
	tracer_start(tracer);
	tracer_run_until(tracer, TRACER_STREAMING);
	if (record->duration > 0)
		timer_start(&attachment.duration, event, record->duration, stop, &attachment);
	while (tracer->step != TRACER_ENDED && sd_event_run(event, REDRAW_INTERVAL) >= 0)
		trace_writer_show_progress(&record->writer);
	tracer_cut(tracer);
	timer_stop(&attachment.duration);
	return tracer->failure;
}

static void explain_absence(const struct process_view *view, const char *program,
			    const char *advice, struct error *error)
{
	if (advice)
		error_format(error, "%s", advice);
	else if (!diagnostics_disabled_by(view) && !procfs_is_dotnet(view->pid))
		error_format(error,
			     "%s is not a .NET program; `inlinewatch ps` lists those that are",
			     program);
	else
		diagnostics_explain_absence(view, error);
}

static void record_running(struct record *record)
{
	const char *advice = other_runtime_of_process(record->pid);
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	AUTO_PROCESS_VIEW struct process_view view;
	struct error error;
	int result = identify_pid(record->pid, &view, &facts, &error);

	if (result >= 0)
		result = process_view_check_access(&view, &error);
	if (result >= 0) {
		diagnostics_locate(&view);
		result = record_attached(record, &view, &error);
	}
	if (result == -ENOENT)
		explain_absence(&view, facts.program, advice, &error);
	if (result < 0)
		command_error("process %d: %s", record->pid, error.text);
	else if (advice)
		command_note("process %d: %s", record->pid, advice);
	else if (record->writer.written == 0 && record->writer.failure == 0)
		command_error("process %d sent no trace", record->pid);
}

static bool read_duration(const char *text, int64_t *duration)
{
	return parse_duration(text, DURATION_SECONDS | DURATION_CLOCK, duration) && *duration > 0 &&
	       *duration <= DURATION_MAX;
}

static int read_session(const struct invocation *invocation, struct record *record)
{
	const char *buffer_mb = invocation_option(invocation, "buffer-mb");
	bool lists_methods = invocation_option(invocation, "rundown") != NULL;
	AUTO_TEXT_LIST struct text_list specs = { 0 };
	struct ipc_session *session = &record->session;
	uint64_t size = DEFAULT_BUFFER_MB;
	struct error error;

	if (lists_methods && invocation_option(invocation, "no-rundown"))
		return command_usage_error(invocation, "give either --rundown or --no-rundown");
	if (buffer_mb && (!text_to_u64(buffer_mb, IPC_BUFFER_MB_MAX, &size) || size == 0))
		return command_usage_error(invocation, "--buffer-mb takes 1 to %u, not '%s'",
					   IPC_BUFFER_MB_MAX, buffer_mb);
	invocation_option_values(invocation, "providers", &specs);
	if (specs.count == 0)
		text_list_add(&specs, "inlining");
	for (size_t i = 0; i < specs.count; i++) {
		if (provider_list_parse(&record->providers, specs.items[i], &error) < 0)
			return command_usage_error(invocation, "--providers: %s", error.text);
	}

	session->buffer_mb = (uint32_t)size;
	session->providers = record->providers.items;
	session->n_providers = record->providers.count;
	session->stacks = invocation_option(invocation, "stacks") != NULL;
	session->rundown = lists_methods ? IPC_RUNDOWN_METHODS : IPC_RUNDOWN_MODULES;
	if (session->stacks)
		session->rundown = IPC_RUNDOWN_FULL;
	if (invocation_option(invocation, "no-rundown"))
		session->rundown = IPC_RUNDOWN_NONE;
	return EXIT_OK;
}

static int read_options(const struct invocation *invocation, struct record *record)
{
	const char *duration = invocation_option(invocation, "duration");
	const char *pid = invocation_option(invocation, "pid");
	uint64_t number = 0;

	if ((pid != NULL) == (invocation->operands.count > 0))
		return command_usage_error(invocation, "give either --pid or a command to start");
	if (pid && (!text_to_u64(pid, INT_MAX, &number) || number == 0))
		return command_usage_error(invocation, "--pid takes a process id, not '%s'", pid);
	record->pid = (pid_t)number;
	if (!invocation_option(invocation, "output"))
		return command_usage_error(invocation, "name the file to write with -o");
	if (duration && !read_duration(duration, &record->duration))
		return command_usage_error(
			invocation,
			"--duration takes a time such as 30, 90s, 5m or 00:05:00, not '%s'",
			duration);
	return read_session(invocation, record);
}

static int record_to_file(const struct invocation *invocation, struct record *record)
{
	struct error error;

	if (trace_writer_open(&record->writer, invocation_option(invocation, "output"),
			      &record->session, &error) < 0)
		return command_error("%s", error.text);
	/* A reader that has gone is a failed write, after which the session is stopped in order. */
	signal(SIGPIPE, SIG_IGN);
	if (record->pid > 0)
		record_running(record);
	else
		record_launched(record, invocation);
	return trace_writer_finish(&record->writer);
}

static int run_record(struct invocation *invocation)
{
	struct record record = { 0 };
	int status = read_options(invocation, &record);

	if (status == EXIT_OK)
		status = record_to_file(invocation, &record);
	provider_list_free(&record.providers);
	return status;
}

static const struct command_option options[] = {
	{ "pid", "PID", "Attach to this process, instead of starting one", 'p', false },
	{ "output", "FILE", "The .nettrace file to write; - is standard output", 'o', false },
	{ "providers", "SPEC", "Name:Keywords:Level[:Arguments], with commas (default: inlining)",
	  0, true },
	{ "duration", "TIME", "Stop after this long, such as 30s or 5m", 0, false },
	{ "stacks", NULL, "Record each event's call stack, and the names to read it by", 0, false },
	{ "rundown", NULL, "List the compiled methods at the end too; pauses the JIT", 0, false },
	{ "no-rundown", NULL, "Do not list the loaded modules at the end", 0, false },
	{ "buffer-mb", "N", "The most that the process may buffer (default 256)", 0, false },
	{ "sdk-tools", NULL, "Do not pass over the SDK's own processes", 0, false },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.summary = "Write a .nettrace file of any providers",
	.description =
		"Attaches to --pid, or starts COMMAND. Ctrl+C stops, and leaves a whole file.",
	.operands = "[-- COMMAND...]",
	.max_operands = INT_MAX,
	.runs_program = true,
	.options = options,
	.run = run_record,
};
