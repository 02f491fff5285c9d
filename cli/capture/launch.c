#include "cli/capture/launch.h"

#include "cli/capture/sdk_tools.h"
#include "cli/command.h"
#include "common/clock.h"
#include "common/map.h"
#include "process/other_runtimes.h"
#include "process/port.h"
#include "process/tracer.h"

#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE_BUFFER_MB 1024 /* the runtime allocates it only as it fills */
#define SIGNAL_HOLD_LIMIT (10 * SECOND)
#define ANCESTORS_MAX 1024
#define SHELL_SIGNAL_BASE 128

struct launch {
	struct launch_options options;
	struct launch_result result;
	struct ipc_session session;
	sd_event *event;
	struct keeper keeper;
	struct watch exit_watch;

	struct port *port;
	struct map runtimes; /* by caller */
	unsigned streams;    /* that the handler has */
	bool is_stopping;
	struct error failure; /* of the tracer that failed last */

	sigset_t original_mask;
	unsigned signal_count;
	int held_signal; /* until the traces have ended */
	struct timer hold;
};

struct runtime {
	struct launch *launch;
	struct port_caller caller;
	struct tracer tracer;
	void *stream; /* the handler's */
};

static void *offer_process(struct launch *launch, pid_t pid, const char *runtime)
{
	const struct launch_handler *handler = &launch->options.handler;
	bool is_command = pid == launch->keeper.command;
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	AUTO_PROCESS_VIEW struct process_view view;

	if (identify_pid(pid, &view, &facts, NULL) < 0)
		return NULL;
	look_past_test_host(&view, &facts);
	if (!launch->options.sdk_tools &&
	    (is_sdk_command(pid, facts.program) || (is_in_sdk(facts.program) && !is_command))) {
		launch->result.skipped_tools++;
		return NULL;
	}
	facts.from_start = true;
	facts.runtime = *runtime ? xstrdup(runtime) : NULL;
	return handler->started(
		handler->context,
		&(struct launched_process){ pid, is_command, facts, benchmark_of_process(&view) });
}

/* Whatever fails, the tracer ends, and so the runtime is resumed. */
static void on_advanced(void *context)
{
	struct runtime *runtime = context;
	struct launch *launch = runtime->launch;
	const struct launch_handler *handler = &launch->options.handler;
	struct tracer *tracer = &runtime->tracer;

	if (tracer->step == TRACER_COLLECTING) {
		runtime->stream = offer_process(launch, runtime->caller.pid, tracer->runtime);
		if (runtime->stream)
			launch->streams++;
		else
			tracer_cut(tracer);
		return;
	}
	port_resume(launch->port, runtime->caller.pid, runtime->caller.cookie);
	if (tracer->step == TRACER_STREAMING)
		launch->result.traced++;
	if (tracer->step != TRACER_ENDED || !runtime->stream)
		return;
	if (tracer->failure == -EPROTO)
		command_note("process %d: %s", runtime->caller.pid, launch->failure.text);
	if (handler->ended)
		handler->ended(handler->context, runtime->stream);
	launch->streams--;
}

static bool on_data(void *context, struct span bytes)
{
	const struct runtime *runtime = context;

	return runtime->launch->options.handler.data(runtime->stream, bytes) >= 0;
}

static int take_connection(void *context, struct error *error)
{
	const struct runtime *runtime = context;

	(void)error;
	return port_take_connection(runtime->launch->port, runtime->caller.pid,
				    runtime->caller.cookie);
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < ANCESTORS_MAX && pid > 0 && pid != ancestor; i++) {
		AUTO_PROCFS_STATUS struct procfs_status status = { 0 };

		procfs_read_status(pid, &status);
		pid = status.parent;
	}
	return pid == ancestor;
}

static bool on_arrival(void *context, const struct port_caller *caller, uid_t user)
{
	struct launch *launch = context;

	if (launch->is_stopping || map_find(&launch->runtimes, caller, sizeof(*caller)) ||
	    (user != geteuid() && !descends_from(caller->pid, launch->keeper.pid)))
		return false;

	struct runtime *runtime =
		map_ensure(&launch->runtimes, caller, sizeof(*caller), sizeof(*runtime), NULL);
	runtime->launch = launch;
	runtime->caller = *caller;
	runtime->tracer = (struct tracer){
		.event = launch->event,
		.session = launch->session,
		.error = &launch->failure,
		.connect = take_connection,
		.data = on_data,
		.advanced = on_advanced,
		.context = runtime,
	};
	tracer_start(&runtime->tracer);
	return true;
}

static void on_reconnection(void *context, const struct port_caller *caller)
{
	struct launch *launch = context;
	struct runtime *runtime = map_find(&launch->runtimes, caller, sizeof(*caller));

	if (runtime)
		tracer_retry(&runtime->tracer);
}

static void stop_tracing(struct launch *launch)
{
	launch->is_stopping = true;
	MAP_FOREACH (struct runtime, runtime, &launch->runtimes)
		tracer_stop(&runtime->tracer);
}

static void release_held_signal(void *context)
{
	struct launch *launch = context;

	timer_stop(&launch->hold);
	if (launch->held_signal)
		keeper_signal(&launch->keeper, launch->held_signal);
	launch->held_signal = 0;
}

/* A terminal signals the whole foreground group, except that a hang-up goes to the session's
 * leader alone. */
static bool has_reached_command(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL && (info->ssi_signo != SIGHUP || getsid(0) != getpid());
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *context)
{
	struct launch *launch = context;
	int number = (int)info->ssi_signo;
	bool asks_to_end = number != SIGUSR1 && number != SIGUSR2;
	bool drains = asks_to_end && launch->options.drains_before_signals;

	(void)source;
	if (asks_to_end) {
		launch->result.forwarded_signal = number;
		launch->signal_count++;
	}
	if (drains)
		stop_tracing(launch);
	if (has_reached_command(info))
		return 0;
	if (drains && launch->signal_count == 1) {
		launch->held_signal = number;
		timer_start(&launch->hold, launch->event, SIGNAL_HOLD_LIMIT, release_held_signal,
			    launch);
	} else {
		keeper_signal(&launch->keeper, number);
	}
	return 0;
}

static void on_command_exit(void *context)
{
	struct launch *launch = context;

	watch_stop(&launch->exit_watch);
	keeper_collect(&launch->keeper);
}

static void launch_free(struct launch *launch)
{
	timer_stop(&launch->hold);
	sd_event_unref(launch->event);
	sigprocmask(SIG_SETMASK, &launch->original_mask, NULL);
	map_free(&launch->runtimes);
	free(launch);
}

static int start_command(struct launch *launch, struct error *error)
{
	const struct port_hooks hooks = { on_arrival, on_reconnection, NULL, launch };
	struct keeper *keeper = &launch->keeper;
	int listener =
		keeper_start(keeper, &launch->options.command, &launch->original_mask, error);

	if (listener < 0)
		return listener;
	/* A runtime that cannot be accepted stays suspended. The command keeps its own limit. */
	raise_descriptor_limit();
	if (port_open(launch->event, listener, NULL, &hooks, &launch->port, NULL) == 0 &&
	    watch_start(&launch->exit_watch, launch->event, keeper->control, on_command_exit,
			launch) >= 0)
		return 0;
	keeper_signal(keeper, SIGTERM);
	port_close(launch->port);
	keeper_release(keeper);
	return error_set(error, -EIO, "cannot watch the diagnostic port");
}

int launch_start(const struct launch_options *options, struct launch **started, struct error *error)
{
	static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, 0 };
	struct launch *launch = xcalloc(1, sizeof(*launch));
	AUTO_BUFFER struct buffer request = { 0 };

	launch->options = *options;
	launch->session =
		options->session ? *options->session : ipc_inlining_session(TRACE_BUFFER_MB);
	sigprocmask(SIG_BLOCK, NULL, &launch->original_mask);

	/* A session that cannot be asked for fails before the command starts. */
	int result = ipc_request_collect(&request, IPC_COLLECT_5, &launch->session, error);
	if (result >= 0)
		result = loop_open(&launch->event, forwarded, on_signal, launch, error);
	if (result >= 0)
		result = start_command(launch, error);
	if (result < 0)
		launch_free(launch);
	else
		*started = launch;
	return result;
}

bool launch_is_running(const struct launch *launch)
{
	return launch->keeper.is_running;
}

void launch_serve(struct launch *launch, int fd, int64_t timeout)
{
	const struct launch_handler *handler = &launch->options.handler;
	int64_t until_tick = handler->tick ? handler->tick(handler->context) : HOUR;
	struct watch callers = { 0 };

	if (fd >= 0)
		watch_start(&callers, launch->event, fd, NULL, NULL);
	sd_event_run(launch->event, (uint64_t)MAX(MIN(timeout, until_tick), 0));
	watch_stop(&callers);
	if (launch->streams == 0)
		release_held_signal(launch);
}

void launch_signal(struct launch *launch, int signal_number)
{
	keeper_signal(&launch->keeper, signal_number);
}

void launch_drain(struct launch *launch)
{
	unsigned signal_count = launch->signal_count;

	stop_tracing(launch);
	/* One signal may be the late twin of the one that ended the command. */
	while (launch->streams > 0 && launch->signal_count <= signal_count + 1)
		launch_serve(launch, -1, HOUR);
}

struct launch_result launch_finish(struct launch *launch)
{
	while (launch_is_running(launch))
		launch_serve(launch, -1, HOUR);
	launch_drain(launch);
	MAP_FOREACH (struct runtime, runtime, &launch->runtimes)
		tracer_cut(&runtime->tracer);
	port_close(TAKE(launch->port));
	keeper_release(&launch->keeper);
	/* Takes the signals still pending, which would end us once they are unblocked. */
	while (sd_event_run(launch->event, 0) > 0)
		continue;

	struct launch_result result = launch->result;
	result.wait_status = launch->keeper.wait_status;
	launch_free(launch);
	return result;
}

void launch_explain_silence(const struct launch_options *options,
			    const struct launch_result *result)
{
	const char *command = options->command.words[0];
	const char *advice = other_runtime_of_command(command);

	if (advice)
		command_note("%s: %s", command, advice);
	else if (text_equal(getenv("DOTNET_EnableDiagnostics"), "0") ||
		 text_equal(getenv("DOTNET_EnableDiagnostics_IPC"), "0"))
		command_note(
			"nothing was recorded: DOTNET_EnableDiagnostics turns diagnostics off");
	else if (result->skipped_tools > 0)
		command_note(
			"nothing was recorded: only the SDK's own tools ran, and they are left "
			"out without --sdk-tools");
	else
		command_note(
			"nothing was recorded: no .NET 6 or later runtime under %s took a trace. "
			"Mono and Native AOT programs have no inlining events",
			command);
}

int launch_exit_status(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return SHELL_SIGNAL_BASE + WTERMSIG(wait_status);
	return WEXITSTATUS(wait_status);
}
