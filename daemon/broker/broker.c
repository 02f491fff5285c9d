#include "daemon/broker/broker.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "daemon/broker/session.h"
#include "daemon/broker/target.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>

#define DETACH_TIME_LIMIT (5 * SECOND)
#define DETACH_POLL (5 * MILLISECOND)
#define GROUP_TIME_LIMIT (5 * SECOND)
/* The share of errands that look-ups use, apart from any user's. */
#define GROUP_ERRANDS ((uid_t)-1)

static void on_sighted(void *broker, pid_t pid, enum sighting how)
{
	target_sighted(broker, pid, how);
}

static bool on_port_arrival(void *broker, pid_t pid)
{
	return target_sighted(broker, pid, SIGHTING_SOCKET);
}

static void on_port_overdue(void *broker, pid_t pid)
{
	target_interrupt(broker, pid);
}

static int open_port(struct broker *broker, const char *path, struct port **port,
		     struct error *error)
{
	const struct port_hooks hooks = { on_port_arrival, on_port_overdue, broker };

	return path ? port_open(broker->event, path, &hooks, port, error) : 0;
}

static void finish_stopping(void *context)
{
	struct broker *broker = context;

	if (targets_are_busy(broker) && clock_monotonic() < broker->stop_deadline) {
		timer_start(&broker->stop_timer, broker->event, DETACH_POLL, finish_stopping,
			    broker);
		return;
	}
	targets_free(broker);
	port_close(TAKE(broker->port));
	supervisor_quit(broker->supervisor);
}

static void stop(struct broker *broker)
{
	if (broker->stopping)
		return;
	broker->stopping = true;
	sd_notify(0, "STOPPING=1");
	log_info("stopping");
	discovery_free(TAKE(broker->discovery));
	targets_reconsider(broker);
	broker->stop_deadline = clock_monotonic() + DETACH_TIME_LIMIT;
	finish_stopping(broker);
}

/* Keeps the running value of a setting that only a restart changes. */
static void keep_setting(const char *name, char *const *running, char **loaded)
{
	if (!text_equal(*running, *loaded))
		log_warning("%s needs a restart to change: it stays %s", name, *running);
	free(*loaded);
	*loaded = xstrdup(*running);
}

static int load_new_config(struct broker *broker, struct config *loaded, struct error *error)
{
	const struct config *running = broker->config;
	struct port *port = NULL;
	int r = config_load(broker->options, loaded, error);

	if (r < 0)
		return r;
	keep_setting("db", &running->db, &loaded->db);
	keep_setting("listen", &running->listen, &loaded->listen);
	r = web_check_address(loaded->listen, loaded->token != NULL, error);
	if (r < 0 || text_equal(loaded->diagnostic_port, running->diagnostic_port))
		return r;

	r = open_port(broker, loaded->diagnostic_port, &port, error);
	if (r < 0)
		return r;
	port_close(broker->port);
	broker->port = port;
	return 0;
}

static void reload(struct broker *broker)
{
	AUTO_CONFIG struct config other = { 0 };
	struct error error;

	if (load_new_config(broker, &other, &error) < 0) {
		log_error("keeping the old settings: %s", error.text);
		return;
	}
	struct config old = *broker->config;
	*broker->config = other;
	other = old;

	supervisor_send_settings(broker->supervisor);
	if (broker->config->sample_hz != old.sample_hz)
		sessions_restart_sampling(broker);
	targets_reconsider(broker);
	if (broker->discovery)
		discovery_rescan(broker->discovery);
	log_info("reloaded the settings");
}

static void reap_children(struct broker *broker)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		spawner_reaped(&broker->spawner, pid);
		supervisor_reaped(broker->supervisor, pid, status);
	}
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *context)
{
	struct broker *broker = context;

	(void)source;
	if (signal->ssi_signo == SIGCHLD)
		reap_children(broker);
	else if (signal->ssi_signo != SIGHUP)
		stop(broker);
	else if (!broker->stopping)
		reload(broker);
	return 0;
}

static void on_worker_ready(struct broker *broker)
{
	if (broker->stopping)
		return;
	targets_forget_reports(broker);
	targets_reconsider(broker);
	if (broker->serving)
		return;
	broker->serving = true;
	log_info("listening on %s with the database %s", broker->address, broker->config->db);
	sd_notifyf(0, "READY=1\nSTATUS=Listening on %s", broker->address);
}

static void on_worker_changed(void *context, enum worker_event event)
{
	struct broker *broker = context;

	switch (event) {
	case WORKER_READY:
		on_worker_ready(broker);
		break;
	case WORKER_STALLED:
		sessions_free_waiting_processes(broker);
		break;
	case WORKER_RECOVERED:
		targets_reconsider(broker);
		break;
	case WORKER_LOST:
		sessions_lose_worker(broker);
		/* The port already resumes programs, and units ordered after us must not wait. */
		if (!broker->serving)
			sd_notify(0, "READY=1\nSTATUS=Waiting until the database can be opened");
		break;
	case WORKER_FINISHED:
		broker->finished = true;
		break;
	}
}

static void run_group_check(const void *arguments, int channel)
{
	const struct message *question = arguments;

	(void)channel;
	errand_check_group((uid_t)question->id, question->fds[0]);
}

static void on_worker_message(void *context, struct message *message)
{
	struct broker *broker = context;

	if (message->type != MESSAGE_CHECK_GROUP) {
		sessions_receive(broker, message);
	} else if (message->fd_count == 1) {
		const struct errand_plan plan = {
			.run = run_group_check,
			.arguments = message,
			.keep = { message->fds[0] },
			.user = GROUP_ERRANDS,
			.time_limit = GROUP_TIME_LIMIT,
		};

		errand_start(&broker->spawner, &plan, NULL);
	}
}

static void prepare_process(void)
{
	struct rlimit descriptors;

	/* Else a socket could take the place of a closed standard error. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);
	umask(0077);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
}

/* Children keep these blocked: a signal to the whole group must not cut their work short. */
static int start_loop(struct broker *broker)
{
	static const int handled[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
	sigset_t blocked;
	int r = sd_event_new(&broker->event);

	sigemptyset(&blocked);
	for (size_t i = 0; r >= 0 && i < ARRAY_LENGTH(handled); i++) {
		sigaddset(&blocked, handled[i]);
		sigprocmask(SIG_BLOCK, &blocked, NULL);
		r = sd_event_add_signal(broker->event, NULL, handled[i], on_signal, broker);
	}
	return r < 0 ? r : sd_event_set_watchdog(broker->event, true);
}

static void start_watching(struct broker *broker)
{
	const struct daemon_options *options = broker->options;

	if (options->no_attach)
		return;
	broker->discovery = discovery_new(broker->event, on_sighted, broker);
	for (size_t i = 0; i < options->pid_count; i++)
		if (!target_sighted(broker, options->pids[i], SIGHTING_NAMED) &&
		    !map_find_id(&broker->targets, options->pids[i]))
			log_warning("--pid %d: there is no such process", options->pids[i]);
}

static int start(struct broker *broker, struct error *error)
{
	const struct supervisor_hooks hooks = { on_worker_changed, on_worker_message, broker };
	const struct config *config = broker->config;
	int r = start_loop(broker);

	if (r < 0)
		return error_set(error, r, "cannot start the event loop: %s", strerror(-r));
	broker->spawner = (struct spawner){ .event = broker->event, .secret = &config->token };

	AUTO_CLOSE int listener =
		web_listen(config->listen, config->token != NULL, broker->address, error);
	if (listener < 0)
		return listener;
	r = open_port(broker, config->diagnostic_port, &broker->port, error);
	if (r < 0)
		return r;
	broker->supervisor = supervisor_new(broker->event, config, take_fd(&listener), &hooks);
	start_watching(broker);
	return 0;
}

static void broker_free(struct broker *broker)
{
	broker->stopping = true;
	targets_free(broker);
	sessions_free(broker);
	spawner_free(&broker->spawner);
	port_close(broker->port);
	discovery_free(broker->discovery);
	supervisor_free(broker->supervisor);
	timer_stop(&broker->stop_timer);
	free(broker->sampling_problem);
	sd_event_unref(broker->event);
}

int broker_run(const struct daemon_options *options, struct config *config)
{
	CLEANUP(broker_free)
	struct broker broker = {
		.options = options,
		.config = config,
		.selection = { options, config },
	};
	struct error error;

	prepare_process();
	if (start(&broker, &error) < 0) {
		log_error("%s", error.text);
		return DAEMON_EXIT_ERROR;
	}
	/* Not sd_event_loop: a finished loop takes no timers, and closing sessions starts some. */
	while (!broker.finished) {
		int r = sd_event_run(broker.event, UINT64_MAX);

		if (r < 0) {
			log_error("the event loop failed: %s", strerror(-r));
			return DAEMON_EXIT_ERROR;
		}
	}
	return supervisor_succeeded(broker.supervisor) ? EXIT_SUCCESS : DAEMON_EXIT_ERROR;
}
