#include "daemon/broker/supervisor.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "common/system.h"
#include "daemon/worker/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/wait.h>

/* Counted in our own ticks, so that a pause of the whole machine is no fault of the worker's. */
#define SILENT_SECONDS_STALLED 5
#define SILENT_SECONDS_HUNG 30
#define STARTING_SECONDS_MAX 600
#define QUITTING_SECONDS_MAX 30
#define RESTART_DELAY_MIN (100 * MILLISECOND)
#define RESTART_DELAY_MAX (30 * SECOND)
#define HEALTHY_LIFE MINUTE
#define OUTBOX_MAX 65536
/* More than a channel holds. */
#define LAST_MESSAGES_MAX 1024

struct outgoing {
	struct message message;
	STAILQ_ENTRY(outgoing) link;
};

struct supervisor {
	sd_event *event;
	const struct config *config;
	struct supervisor_hooks hooks;
	int listener;
	int64_t daemon_started;
	struct timer timer; /* ticks while there is a worker, and else starts the next */
	int64_t restart_delay;
	bool restarts; /* not after a first failure to start that will not pass */
	bool quitting;
	unsigned quitting_seconds;
	bool succeeded;

	pid_t pid; /* 0 if there is none */
	int64_t started;
	int channel; /* -1 once it is given up */
	struct watch watch;
	STAILQ_HEAD(, outgoing) outbox;
	size_t outbox_count;
	bool ready;
	unsigned silent_seconds;
	bool has_crashed; /* by its own word: not if it was killed, or crashed on a request */
	pid_t named;
};

static void start_worker(void *context);

static void announce(const struct supervisor *supervisor, enum worker_event event)
{
	supervisor->hooks.changed(supervisor->hooks.context, event);
}

static void drop_first_outgoing(struct supervisor *supervisor)
{
	struct outgoing *first = STAILQ_FIRST(&supervisor->outbox);

	STAILQ_REMOVE_HEAD(&supervisor->outbox, link);
	supervisor->outbox_count--;
	message_free(&first->message);
	free(first);
}

static void close_channel(struct supervisor *supervisor)
{
	watch_stop(&supervisor->watch);
	close_fd(&supervisor->channel);
	while (supervisor->outbox_count > 0)
		drop_first_outgoing(supervisor);
}

static void kill_worker(struct supervisor *supervisor, const char *cause)
{
	log_error("killing the worker: %s", cause);
	close_channel(supervisor);
	kill(supervisor->pid, SIGKILL);
}

static void flush_outbox(struct supervisor *supervisor)
{
	while (supervisor->outbox_count > 0) {
		const struct outgoing *first = STAILQ_FIRST(&supervisor->outbox);
		int r = message_send(supervisor->channel, &first->message, MSG_DONTWAIT);

		if (r == -EAGAIN)
			break;
		if (r < 0 && r != -EPIPE && r != -ECONNRESET) {
			kill_worker(supervisor, strerror(-r));
			return;
		}
		drop_first_outgoing(supervisor);
	}
	watch_also_writable(&supervisor->watch, supervisor->outbox_count > 0);
}

void supervisor_send(struct supervisor *supervisor, struct message *message)
{
	if (supervisor->outbox_count >= OUTBOX_MAX)
		kill_worker(supervisor, "it reads no messages");
	if (supervisor->channel < 0) {
		message_free(message);
		return;
	}
	struct outgoing *outgoing = xcalloc(1, sizeof(*outgoing));
	outgoing->message = *message;
	*message = (struct message){ 0 };
	STAILQ_INSERT_TAIL(&supervisor->outbox, outgoing, link);
	supervisor->outbox_count++;
	flush_outbox(supervisor);
}

bool supervisor_is_ready(const struct supervisor *supervisor)
{
	return supervisor->ready;
}

void supervisor_note_waiting(struct supervisor *supervisor)
{
	supervisor->restarts = true;
	supervisor->silent_seconds = 0;
	announce(supervisor, WORKER_WAITING);
}

void supervisor_note_ready(struct supervisor *supervisor)
{
	supervisor->ready = true;
	supervisor->restarts = true;
	supervisor->silent_seconds = 0;
	announce(supervisor, WORKER_READY);
}

void supervisor_note_heartbeat(struct supervisor *supervisor)
{
	bool was_stalled = supervisor->silent_seconds >= SILENT_SECONDS_STALLED;

	supervisor->silent_seconds = 0;
	if (was_stalled) {
		log_info("the worker is running again");
		announce(supervisor, WORKER_RECOVERED);
	}
}

void supervisor_note_crash(struct supervisor *supervisor, pid_t named)
{
	supervisor->has_crashed = true;
	supervisor->named = supervisor->named ?: named;
}

/* Its death, or the error of a channel that it left unread, may overtake its last messages. */
static void read_last_words(struct supervisor *supervisor)
{
	AUTO_MESSAGE struct message message = { 0 };

	for (int i = 0; i < LAST_MESSAGES_MAX && supervisor->channel >= 0; i++)
		if (message_receive(supervisor->channel, &message, MSG_DONTWAIT) == 0 &&
		    message.type == MESSAGE_CRASHED)
			supervisor->hooks.received(supervisor->hooks.context, &message);
	close_channel(supervisor);
}

static void on_channel(void *context)
{
	struct supervisor *supervisor = context;
	AUTO_MESSAGE struct message message = { 0 };
	int r = message_receive(supervisor->channel, &message, MSG_DONTWAIT);

	if (r == -EPIPE)
		read_last_words(supervisor);
	else if (r < 0 && r != -EAGAIN)
		kill_worker(supervisor, "it sent a malformed message");
	else
		flush_outbox(supervisor);
	if (r == 0)
		supervisor->hooks.received(supervisor->hooks.context, &message);
}

static void on_tick(void *context)
{
	struct supervisor *supervisor = context;
	unsigned silent = ++supervisor->silent_seconds;

	timer_start(&supervisor->timer, supervisor->event, SECOND, on_tick, supervisor);
	if (supervisor->quitting && ++supervisor->quitting_seconds == QUITTING_SECONDS_MAX)
		kill_worker(supervisor, "it does not finish");
	else if (silent == (supervisor->ready ? SILENT_SECONDS_HUNG : STARTING_SECONDS_MAX))
		kill_worker(supervisor, "it is stopped or hung");
	if (!supervisor->ready || silent < SILENT_SECONDS_STALLED)
		return;

	if (silent == SILENT_SECONDS_STALLED)
		log_warning("the worker has not drained for %d s", SILENT_SECONDS_STALLED);
	if (supervisor->quitting && supervisor->channel >= 0)
		kill_worker(supervisor, "it is stopped or hung");
}

/* A new image, so that the worker has nothing of what the broker has read. */
static _Noreturn void exec_worker(int channel)
{
	char *const arguments[] = { "inlinewatchd", WORKER_ARGUMENT, NULL };
	const int kept = WORKER_CHANNEL;

	if (dup2(channel, WORKER_CHANNEL) >= 0 && fcntl(WORKER_CHANNEL, F_SETFD, 0) == 0) {
		close_other_fds(&kept, 1);
		execv("/proc/self/exe", arguments);
	}
	/* The log's socket is closed, and the channel may have its number. */
	dprintf(STDERR_FILENO, "inlinewatchd: cannot start the worker from /proc/self/exe: %m\n");
	_exit(DAEMON_EXIT_ERROR);
}

static int fork_worker(struct supervisor *supervisor)
{
	AUTO_MESSAGE struct message start = { .type = MESSAGE_START,
					      .id = (uint64_t)supervisor->daemon_started,
					      .value = rights_of_self().missing };
	int ends[2] = { -1, -1 };
	int r = settings_encode(supervisor->config, &start);

	if (r == 0)
		r = message_add_copy(&start, supervisor->listener);
	if (r == 0)
		r = message_channel_new(ends);
	if (r < 0)
		return r;
	AUTO_CLOSE int theirs = ends[1];
	supervisor->channel = ends[0];
	r = watch_start(&supervisor->watch, supervisor->event, ends[0], on_channel, supervisor);
	if (r < 0)
		return r;

	pid_t pid = fork();
	if (pid < 0)
		return -errno;
	if (pid == 0)
		exec_worker(theirs);
	supervisor->pid = pid;
	supervisor_send(supervisor, &start);
	return 0;
}

static void on_worker_gone(struct supervisor *supervisor)
{
	close_channel(supervisor);
	timer_stop(&supervisor->timer);
	supervisor->pid = 0;
	supervisor->ready = false;
	if (supervisor->quitting || !supervisor->restarts) {
		announce(supervisor, WORKER_FINISHED);
		return;
	}

	int64_t *delay = &supervisor->restart_delay;
	if (*delay == 0 || clock_monotonic() - supervisor->started > HEALTHY_LIFE)
		*delay = RESTART_DELAY_MIN;
	else
		*delay = *delay < RESTART_DELAY_MAX / 2 ? *delay * 2 : RESTART_DELAY_MAX;
	timer_start(&supervisor->timer, supervisor->event, *delay, start_worker, supervisor);
	announce(supervisor, WORKER_LOST);
}

static void start_worker(void *context)
{
	struct supervisor *supervisor = context;

	supervisor->started = clock_monotonic();
	supervisor->has_crashed = false;
	supervisor->named = 0;
	supervisor->silent_seconds = 0;
	timer_start(&supervisor->timer, supervisor->event, SECOND, on_tick, supervisor);

	int r = fork_worker(supervisor);
	if (r < 0) {
		log_error("cannot start the worker: %s", strerror(-r));
		on_worker_gone(supervisor);
	}
}

void supervisor_reaped(struct supervisor *supervisor, pid_t pid, int status)
{
	if (pid != supervisor->pid)
		return;
	/* When it fails to start, it has said why. */
	if (WIFSIGNALED(status))
		log_error("the worker died: %s", strsignal(WTERMSIG(status)));
	else if (supervisor->ready && (!supervisor->quitting || WEXITSTATUS(status) != 0))
		log_error("the worker exited with status %d", WEXITSTATUS(status));

	read_last_words(supervisor);
	if (supervisor->has_crashed &&
	    supervisor->hooks.crashed(supervisor->hooks.context, supervisor->named))
		supervisor->restart_delay = 0;
	supervisor->succeeded = supervisor->quitting && status == 0;
	on_worker_gone(supervisor);
}

struct supervisor *supervisor_new(sd_event *event, const struct config *config, int listener,
				  const struct supervisor_hooks *hooks)
{
	struct supervisor *supervisor = xmalloc(sizeof(*supervisor));

	*supervisor = (struct supervisor){
		.event = event,
		.config = config,
		.hooks = *hooks,
		.listener = listener,
		.daemon_started = clock_now(),
		.channel = -1,
	};
	STAILQ_INIT(&supervisor->outbox);
	timer_start(&supervisor->timer, event, 0, start_worker, supervisor);
	return supervisor;
}

void supervisor_free(struct supervisor *supervisor)
{
	if (!supervisor)
		return;
	close_channel(supervisor);
	timer_stop(&supervisor->timer);
	close(supervisor->listener);
	free(supervisor);
}

bool supervisor_is_draining(const struct supervisor *supervisor)
{
	return supervisor->ready && supervisor->channel >= 0 &&
	       supervisor->silent_seconds < SILENT_SECONDS_STALLED;
}

void supervisor_send_settings(struct supervisor *supervisor)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_SETTINGS };
	int r = settings_encode(supervisor->config, &message);

	if (r < 0)
		log_error("cannot pass the settings to the worker: %s", strerror(-r));
	else
		supervisor_send(supervisor, &message);
}

void supervisor_quit(struct supervisor *supervisor)
{
	struct message quit = { .type = MESSAGE_QUIT };

	if (supervisor->quitting)
		return;
	supervisor->quitting = true;
	if (supervisor->pid) {
		supervisor_send(supervisor, &quit);
	} else {
		supervisor->succeeded = true;
		on_worker_gone(supervisor);
	}
}

bool supervisor_succeeded(const struct supervisor *supervisor)
{
	return supervisor->succeeded;
}
