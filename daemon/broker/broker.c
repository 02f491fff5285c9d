#include "daemon/broker/broker.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "daemon/broker/reach.h"
#include "daemon/broker/requests.h"
#include "daemon/broker/target.h"
#include "web/server.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>

#define DETACH_TIME_LIMIT (5 * SECOND)
#define DETACH_POLL (5 * MILLISECOND)

struct broker {
	struct facilities lent;
	struct targets targets;
	struct sessions sessions;
	struct reach reach;
	const struct daemon_options *options;
	struct config *config;
	char address[WEB_ADDRESS_SIZE];

	bool serving;
	bool finished;
	struct timer stop_timer;
	int64_t stop_deadline;
};

static void on_sighted(void *targets, pid_t pid, enum sighting how)
{
	target_sighted(targets, pid, how);
}

static void on_admitted(void *targets, pid_t pid)
{
	target_retry(targets, pid);
}

static bool on_port_arrival(void *targets, const struct port_caller *caller, uid_t user)
{
	(void)user;
	return target_sighted(targets, caller->pid, SIGHTING_SOCKET);
}

static void on_port_overdue(void *targets, pid_t pid)
{
	target_interrupt(targets, pid);
}

/* Keeps the old one if it fails. `path` may be NULL. */
static int replace_port(struct broker *broker, const char *path, struct error *error)
{
	const struct port_hooks hooks = { on_port_arrival, NULL, on_port_overdue,
					  &broker->targets };
	struct port *port = NULL;
	int r = path ? port_listen(path, error) : 0;

	if (path && r >= 0)
		r = port_open(broker->lent.event, r, path, &hooks, &port, error);
	if (r < 0) {
		error_prefix(error, "diagnostic port");
		return r;
	}
	port_close(broker->lent.port);
	broker->lent.port = port;
	return 0;
}

static void finish_stopping(void *context)
{
	struct broker *broker = context;

	if (targets_are_busy(&broker->targets) && clock_monotonic() < broker->stop_deadline) {
		timer_start(&broker->stop_timer, broker->lent.event, DETACH_POLL, finish_stopping,
			    broker);
		return;
	}
	targets_free(&broker->targets);
	port_close(TAKE(broker->lent.port));
	supervisor_quit(broker->lent.supervisor);
}

static void stop(struct broker *broker)
{
	if (broker->lent.stopping)
		return;
	broker->lent.stopping = true;
	sd_notify(0, "STOPPING=1");
	log_info("stopping");
	reach_stop(&broker->reach);
	discovery_free(TAKE(broker->lent.discovery));
	targets_reconsider(&broker->targets);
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
	int r = config_load(broker->options, loaded, error);

	if (r < 0)
		return r;
	keep_setting("db", &running->db, &loaded->db);
	keep_setting("listen", &running->listen, &loaded->listen);
	r = web_check_address(loaded->listen, loaded->token != NULL, error);
	if (r < 0 || text_equal(loaded->diagnostic_port, running->diagnostic_port))
		return r;
	return replace_port(broker, loaded->diagnostic_port, error);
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

	supervisor_send_settings(broker->lent.supervisor);
	sessions_reconfigure(&broker->sessions, &old);
	inquiry_clear(&broker->lent.inquiry);
	targets_reconsider(&broker->targets);
	if (broker->lent.discovery)
		discovery_rescan(broker->lent.discovery);
	log_info("reloaded the settings");
}

static void reap_children(struct broker *broker)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		spawner_reaped(&broker->lent.spawner, pid);
		supervisor_reaped(broker->lent.supervisor, pid, status);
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
	else if (!broker->lent.stopping)
		reload(broker);
	return 0;
}

/* Also while there is no database yet: units that are ordered after us must not wait for it. */
static void announce_serving(struct broker *broker, const char *status)
{
	if (!broker->serving)
		log_info("listening on %s with the database %s", broker->address,
			 broker->config->db);
	broker->serving = true;
	sd_notifyf(0, "READY=1\nSTATUS=Listening on %s%s", broker->address, status);
}

static void on_worker_ready(struct broker *broker)
{
	sessions_report_lost(&broker->sessions);
	if (broker->lent.stopping)
		return;
	reach_tell_worker(&broker->reach);
	inquiry_resume(&broker->lent.inquiry);
	targets_forget_reports(&broker->targets);
	targets_reconsider(&broker->targets);
	announce_serving(broker, "");
}

static void on_worker_changed(void *context, enum worker_event event)
{
	struct broker *broker = context;

	switch (event) {
	case WORKER_WAITING:
		if (!broker->lent.stopping)
			announce_serving(broker, "; waiting until the database can be opened");
		break;
	case WORKER_READY:
		on_worker_ready(broker);
		break;
	case WORKER_RECOVERED:
		targets_reconsider(&broker->targets);
		break;
	case WORKER_LOST:
		inquiry_lose_worker(&broker->lent.inquiry);
		sessions_lose_worker(&broker->sessions);
		break;
	case WORKER_FINISHED:
		broker->finished = true;
		break;
	}
}

static void on_worker_message(void *context, struct message *message)
{
	struct broker *broker = context;

	request_serve(&broker->lent, &broker->sessions, message);
}

static bool on_worker_crashed(void *context, pid_t named)
{
	struct broker *broker = context;

	return targets_answer_for_crash(&broker->targets, named);
}

static void prepare_process(void)
{
	/* Else a socket could take the place of a closed standard error. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);
	umask(0077);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	raise_descriptor_limit();
}

static void start_watching(struct broker *broker)
{
	const struct daemon_options *options = broker->options;

	if (options->no_attach)
		return;
	reach_start(&broker->reach);
	broker->lent.discovery = discovery_new(broker->lent.event, on_sighted, &broker->targets);
	for (size_t i = 0; i < options->pid_count; i++)
		if (!target_sighted(&broker->targets, options->pids[i], SIGHTING_NAMED))
			log_warning("--pid %d: there is no such process", options->pids[i]);
}

static int start(struct broker *broker, struct error *error)
{
	/* Children keep these blocked: a signal to the group must not cut their work short. */
	static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM, 0 };
	const struct supervisor_hooks hooks = { on_worker_changed, on_worker_message,
						on_worker_crashed, broker };
	const struct config *config = broker->config;
	int r = loop_open(&broker->lent.event, signals, on_signal, broker, error);

	if (r < 0)
		return r;
	r = sd_event_set_watchdog(broker->lent.event, true);
	if (r < 0)
		return error_set(error, r, "cannot start the watchdog: %s", strerror(-r));
	broker->lent.spawner =
		(struct spawner){ .event = broker->lent.event, .secret = &config->token };
	broker->lent.inquiry = (struct inquiry){ .event = broker->lent.event,
						 .admitted = on_admitted,
						 .context = &broker->targets };

	AUTO_CLOSE int listener =
		web_listen(config->listen, config->token != NULL, broker->address, error);
	if (listener < 0)
		return listener;
	r = replace_port(broker, config->diagnostic_port, error);
	if (r < 0)
		return r;
	broker->lent.supervisor =
		supervisor_new(broker->lent.event, config, take_fd(&listener), &hooks);
	start_watching(broker);
	return 0;
}

static void broker_free(struct broker *broker)
{
	broker->lent.stopping = true;
	targets_free(&broker->targets);
	sessions_free(&broker->sessions);
	inquiry_clear(&broker->lent.inquiry);
	spawner_free(&broker->lent.spawner);
	port_close(broker->lent.port);
	discovery_free(broker->lent.discovery);
	supervisor_free(broker->lent.supervisor);
	reach_stop(&broker->reach);
	timer_stop(&broker->stop_timer);
	sd_event_unref(broker->lent.event);
}

int broker_run(const struct daemon_options *options, struct config *config)
{
	CLEANUP(broker_free)
	struct broker broker = {
		.lent.selection = { options, config },
		.targets = { .facilities = &broker.lent, .sessions = &broker.sessions },
		.sessions = { .facilities = &broker.lent, .rundowns.facilities = &broker.lent },
		.reach.facilities = &broker.lent,
		.options = options,
		.config = config,
	};
	struct error error;

	prepare_process();
	if (start(&broker, &error) < 0) {
		log_error("%s", error.text);
		return DAEMON_EXIT_ERROR;
	}
	/* Not sd_event_loop: a finished loop takes no timers, and closing sessions starts some. */
	while (!broker.finished) {
		int r = sd_event_run(broker.lent.event, UINT64_MAX);

		if (r < 0) {
			log_error("the event loop failed: %s", strerror(-r));
			return DAEMON_EXIT_ERROR;
		}
	}
	return supervisor_succeeded(broker.lent.supervisor) ? EXIT_SUCCESS : DAEMON_EXIT_ERROR;
}
