#include "cli/capture/launch.h"

#include "cli/capture/keeper.h"
#include "cli/capture/port_runtimes.h"
#include "cli/command.h"
#include "common/io.h"
#include "process/other_runtimes.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#define STOP_PATIENCE (10 * SECOND) /* without a byte, from a process that was asked to stop */
#define SHELL_SIGNAL_BASE 128

struct launch {
	struct launch_options options;
	struct keeper keeper;
	struct port_runtimes port;
	sigset_t original_mask;
	int signals;
	int forwarded_signal;
	unsigned signal_count;
	int held_signal; /* until the traces have ended */
	int64_t hold_until;
	int64_t next_tick;
};

static int take_signals(struct launch *launch, struct error *error)
{
	static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_LENGTH(forwarded); i++)
		sigaddset(&signals, forwarded[i]);
	sigprocmask(SIG_BLOCK, &signals, &launch->original_mask);
	launch->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return launch->signals < 0 ? error_errno(error, "cannot watch for signals") : 0;
}

/* A terminal signals the whole foreground group, except that a hang-up goes to the session's
 * leader alone. */
static bool has_reached_command(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL && (info->ssi_signo != SIGHUP || getsid(0) != getpid());
}

static void forward_signals(struct launch *launch)
{
	struct signalfd_siginfo info;

	while (read(launch->signals, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;
		bool asks_to_end = number != SIGUSR1 && number != SIGUSR2;
		bool drains = asks_to_end && launch->options.drains_before_signals;

		if (asks_to_end) {
			launch->forwarded_signal = number;
			launch->signal_count++;
		}
		if (drains)
			launch_stop_tracing(launch);
		if (has_reached_command(&info))
			continue;
		if (drains && launch->signal_count == 1) {
			launch->held_signal = number;
			launch->hold_until = clock_monotonic() + STOP_PATIENCE;
		} else {
			keeper_signal(&launch->keeper, number);
		}
	}
}

static void release_held_signal(struct launch *launch)
{
	if (!launch->held_signal ||
	    (launch_is_tracing(launch) && clock_monotonic() < launch->hold_until))
		return;
	keeper_signal(&launch->keeper, launch->held_signal);
	launch->held_signal = 0;
}

static void launch_free(struct launch *launch)
{
	close_fd(&launch->signals);
	sigprocmask(SIG_SETMASK, &launch->original_mask, NULL);
	free(launch);
}

/* A runtime that cannot be accepted stays suspended. The command keeps the limit that it had. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int check_session(const struct ipc_session *session, struct error *error)
{
	AUTO_BUFFER struct buffer request = { 0 };

	return session ? ipc_request_collect(&request, IPC_COLLECT_5, session, error) : 0;
}

int launch_start(const struct launch_options *options, struct launch_handler *handler,
		 struct launch **started, struct error *error)
{
	struct launch *launch = xcalloc(1, sizeof(*launch));
	int result = take_signals(launch, error);

	launch->options = *options;
	if (result >= 0)
		result = check_session(options->session, error);
	if (result >= 0)
		result = keeper_start(&launch->keeper, options, &launch->original_mask, error);
	if (result < 0) {
		launch_free(launch);
		return result;
	}

	allow_many_descriptors();
	launch->port = (struct port_runtimes){
		.options = &launch->options,
		.handler = handler,
		.command = launch->keeper.command,
		.keeper = launch->keeper.pid,
	};
	result = port_runtimes_open(&launch->port, launch->keeper.port.listener, error);
	if (result < 0) {
		keeper_signal(&launch->keeper, SIGTERM);
		keeper_release(&launch->keeper);
		port_runtimes_close(&launch->port);
		launch_free(launch);
		return result;
	}
	*started = launch;
	return 0;
}

bool launch_is_running(const struct launch *launch)
{
	return launch->keeper.is_running;
}

static int poll_milliseconds(const struct launch *launch, int64_t timeout)
{
	if (launch->port.handler->tick)
		timeout = MIN(timeout, launch->next_tick - clock_monotonic());
	if (launch->held_signal)
		timeout = MIN(timeout, launch->hold_until - clock_monotonic());
	timeout = MIN(MAX(timeout, 0), HOUR);
	return (int)((timeout + MILLISECOND - 1) / MILLISECOND);
}

bool launch_serve(struct launch *launch, int fd, int64_t timeout)
{
	enum {
		SIGNALS,
		RUNTIMES,
		KEEPER,
		CALLER
	};
	struct launch_handler *handler = launch->port.handler;
	struct pollfd watched[] = {
		[SIGNALS] = { launch->signals, POLLIN, 0 },
		[RUNTIMES] = { launch->port.poller, POLLIN, 0 },
		[KEEPER] = { launch_is_running(launch) ? launch->keeper.control : -1, POLLIN, 0 },
		[CALLER] = { fd, POLLIN, 0 },
	};

	if (poll(watched, ARRAY_LENGTH(watched), poll_milliseconds(launch, timeout)) < 0)
		return false;
	if (watched[SIGNALS].revents)
		forward_signals(launch);
	if (watched[RUNTIMES].revents)
		port_runtimes_serve(&launch->port);
	if (watched[KEEPER].revents)
		keeper_collect(&launch->keeper);
	release_held_signal(launch);
	if (handler->tick) {
		int64_t pause = handler->tick(handler);

		launch->next_tick = clock_monotonic() + MIN(pause, HOUR);
	}
	return watched[CALLER].revents != 0;
}

void launch_signal(struct launch *launch, int signal_number)
{
	keeper_signal(&launch->keeper, signal_number);
}

void launch_stop_tracing(struct launch *launch)
{
	port_runtimes_stop(&launch->port);
}

bool launch_is_tracing(const struct launch *launch)
{
	return launch->port.tracing > 0;
}

void launch_drain(struct launch *launch)
{
	int64_t deadline = clock_monotonic() + STOP_PATIENCE;
	unsigned signal_count = launch->signal_count;

	launch_stop_tracing(launch);
	/* One signal may be the late twin of the one that ended the command. */
	while (launch_is_tracing(launch) && launch->signal_count <= signal_count + 1) {
		uint64_t bytes = launch->port.bytes;

		launch_serve(launch, -1, deadline - clock_monotonic());
		if (launch->port.bytes != bytes)
			deadline = clock_monotonic() + STOP_PATIENCE;
		else if (clock_monotonic() >= deadline)
			break;
	}
}

struct launch_result launch_finish(struct launch *launch)
{
	struct launch_result result;

	while (launch_is_running(launch))
		launch_serve(launch, -1, HOUR);
	launch_drain(launch);
	port_runtimes_close(&launch->port);
	keeper_release(&launch->keeper);
	/* Takes those still pending, which would end us once they are unblocked. */
	forward_signals(launch);

	result = (struct launch_result){
		.wait_status = launch->keeper.wait_status,
		.forwarded_signal = launch->forwarded_signal,
		.traced = launch->port.traced,
		.skipped_tools = launch->port.skipped_tools,
	};
	launch_free(launch);
	return result;
}

void launch_explain_silence(const struct launch_options *options,
			    const struct launch_result *result)
{
	const char *command = options->command[0];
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
