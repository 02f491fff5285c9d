#include "daemon/worker/worker.h"

#include "analysis/refusal.h"
#include "common/io.h"
#include "common/log.h"
#include "common/system.h"
#include "daemon/worker/announcer.h"
#include "daemon/worker/ask.h"
#include "daemon/worker/crash_report.h"
#include "daemon/worker/drain.h"
#include "daemon/worker/record.h"
#include "daemon/worker/sandbox.h"
#include "store/retention/history.h"
#include "web/server.h"

#include <libgen.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#define HEARTBEAT_INTERVAL (500 * MILLISECOND)
#define STUCK_HEARTBEATS_MAX (2 * MINUTE / HEARTBEAT_INTERVAL)
/* The worker of a daemon that was killed may hold the database for a moment longer. */
#define LOCK_PATIENCE (2 * SECOND)
#define LOCK_POLL (20 * MILLISECOND)
#define OPEN_RETRY_INTERVAL SECOND
#define MALLOC_ARENAS 4
/* Left to itself, the C library soon puts assemblies in its heaps, where they leave holes. */
#define MALLOC_MAPS_FROM (512 << 10)
#define MALLOC_KEEPS (2 << 20)

/* What MESSAGE_REACH last said. */
struct reach_report {
	bool has_come;
	int64_t unseen_processes;
	char *visibility_problem;
	char *no_pod_names;
};

struct worker {
	sd_event *event;
	int64_t daemon_started;
	struct rights rights; /* the broker's */
	char *database;
	struct error no_landlock; /* empty if it is in force */
	struct store *store;
	struct backlog *backlog;
	struct drain drain;
	struct record_thread *recording;
	struct announcer *announcer;
	struct web_options web; /* until the server has started */
	struct web_server *server;
	bool is_quitting;
	struct watch channel;
	struct timer heartbeat; /* until there is a store, it tries to open one */
	uint64_t last_progress;
	unsigned stuck_heartbeats;
	struct error logged_cause; /* why there is no store */

	/* The server's threads read these. */
	pthread_mutex_t lock;
	struct config config;
	char *sampling_problem;
	struct reach_report reach;
	struct error no_store; /* empty once `store` and `recording` are set */
};

static void set_feature(struct live_feature *feature, const char *name, const char *why_not)
{
	snprintf(feature->name, sizeof(feature->name), "%s", name);
	snprintf(feature->detail, sizeof(feature->detail), "%.*s", (int)sizeof(feature->detail) - 1,
		 why_not ? why_not : "");
	feature->enabled = !why_not;
}

static void describe_features(struct worker *worker, struct live_feature *features)
{
	const struct config *config = &worker->config;

	set_feature(features++, "cpu_sampling",
		    config->sample_hz ? worker->sampling_problem : "sample_hz is not set");
	set_feature(features++, "diagnostic_port",
		    config->diagnostic_port ? NULL : "diagnostic_port is not set");
	set_feature(features++, "keep_source", config->keep_source ? NULL : "keep_source = no");
	set_feature(features++, "landlock",
		    *worker->no_landlock.text ? worker->no_landlock.text : NULL);
	if (worker->reach.has_come)
		set_feature(features, "pod_names", worker->reach.no_pod_names);
}

static struct query_environment read_environment(void *context, struct arena *arena)
{
	struct worker *worker = context;
	struct live_status *status = arena_alloc(arena, sizeof(*status));
	struct backlog_state backlog = backlog_measure(worker->backlog);
	struct store_health health;

	store_get_health(worker->store, &health);
	status->started = worker->daemon_started;
	status->lag = backlog.wait;
	status->queued_bytes = backlog.bytes;
	status->dropped_bytes = record_thread_dropped_bytes(worker->recording);
	status->unstored_events = health.lost_events;
	if (health.failing)
		snprintf(status->recording_problem, sizeof(status->recording_problem), "%s",
			 health.failure);

	HOLD_LOCK(&worker->lock);
	describe_features(worker, status->features);
	status->rights = worker->rights;
	status->unseen_processes = worker->reach.unseen_processes;
	status->visibility_problem = arena_strdup(arena, worker->reach.visibility_problem);
	return (struct query_environment){
		.live = status,
		.accepted_rules = arena_strdup(arena, worker->config.accepted_rules),
		.open_assembly = ask_for_assembly,
	};
}

static bool has_database(void *context, struct error *why_not)
{
	struct worker *worker = context;

	HOLD_LOCK(&worker->lock);
	if (*worker->no_store.text)
		error_format(why_not, "%s; nothing is recorded or served until that passes",
			     worker->no_store.text);
	return !*worker->no_store.text;
}

static struct web_settings read_settings(void *context, struct arena *arena)
{
	struct worker *worker = context;

	HOLD_LOCK(&worker->lock);
	return (struct web_settings){
		.token = arena_strdup(arena, worker->config.token),
		.trust_loopback = worker->config.trust_loopback,
		.cors_origin = arena_strdup(arena, worker->config.cors_origin),
	};
}

static void reconfigure(struct worker *worker, const struct message *message)
{
	struct config loaded = { 0 };

	if (!settings_decode(message, &loaded)) {
		log_error("the worker could not read the new settings");
		config_free(&loaded);
		return;
	}
	if (worker->announcer)
		announcer_set_rules(worker->announcer, loaded.accepted_rules);
	HOLD_LOCK(&worker->lock);
	config_free(&worker->config);
	worker->config = loaded;
}

static void set_sampling_problem(struct worker *worker, struct span payload)
{
	HOLD_LOCK(&worker->lock);
	payload_read_text(&payload, &worker->sampling_problem);
}

static void set_reach(struct worker *worker, const struct message *message)
{
	struct span payload = buffer_span(&message->payload);

	HOLD_LOCK(&worker->lock);
	worker->reach.has_come = true;
	worker->reach.unseen_processes = (int64_t)message->id;
	payload_read_text(&payload, &worker->reach.visibility_problem);
	payload_read_text(&payload, &worker->reach.no_pod_names);
}

static void on_message(void *context)
{
	struct worker *worker = context;
	AUTO_MESSAGE struct message message = { 0 };
	int r = message_receive(WORKER_CHANNEL, &message, MSG_DONTWAIT);

	if (r == -EAGAIN)
		return;
	switch (r < 0 ? MESSAGE_QUIT : message.type) {
	case MESSAGE_QUIT:
		worker->is_quitting = true;
		sd_event_exit(worker->event, 0);
		return;
	case MESSAGE_SETTINGS:
		reconfigure(worker, &message);
		break;
	case MESSAGE_SAMPLING_PROBLEM:
		set_sampling_problem(worker, buffer_span(&message.payload));
		return;
	case MESSAGE_REACH:
		set_reach(worker, &message);
		return;
	case MESSAGE_BEGIN:
		drain_begin(&worker->drain, &message);
		break;
	case MESSAGE_END:
		drain_end(&worker->drain, message.id);
		break;
	default:
		break;
	}
	if (worker->recording)
		backlog_add(worker->backlog, &message);
}

static void on_heartbeat(void *context)
{
	struct worker *worker = context;
	uint64_t progress = record_thread_progress(worker->recording);

	worker->stuck_heartbeats =
		progress == worker->last_progress ? worker->stuck_heartbeats + 1 : 0;
	worker->last_progress = progress;
	if (worker->stuck_heartbeats > STUCK_HEARTBEATS_MAX) {
		log_error(
			"recording has been stuck for two minutes, perhaps on a hung file system");
		crash_report_stuck();
		_exit(DAEMON_EXIT_ERROR);
	}
	tell_broker(MESSAGE_HEARTBEAT, 0, NULL);
	timer_start(&worker->heartbeat, worker->event, HEARTBEAT_INTERVAL, on_heartbeat, worker);
}

/* Where the database's files really are, for the caller to free. */
static char *database_folder(const char *database)
{
	AUTO_FREE char *real = realpath(database, NULL);
	AUTO_FREE char *path = xstrdup(real ? real : database);

	return xstrdup(dirname(path));
}

static int prepare_folder(const char *folder, const char *database, struct error *error)
{
	struct error cause;
	int r = make_folders(folder, &cause);

	if (r == 0 && access(database, F_OK) < 0 && access(folder, W_OK) < 0)
		r = error_errno(&cause, "cannot write to the folder %s", folder);
	if (r < 0)
		error_format(error,
			     "%s; give --db a file in a writable folder, such as a mounted volume",
			     cause.text);
	return r;
}

static int enter_sandbox(struct worker *worker, pid_t broker, struct error *error)
{
	AUTO_FREE char *folder = database_folder(worker->database);

	if (sandbox_drop_privileges(folder, error) < 0 ||
	    prepare_folder(folder, worker->database, error) < 0)
		return -EPERM;
	/* After the change of user, which would clear it. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != broker)
		return error_set(error, -ESRCH, "the broker has gone");
	setenv("SQLITE_TMPDIR", folder, 1);
	tzset();
#ifdef __SANITIZE_ADDRESS__
	/* The sanitiser reads /proc, and traces its own process to look for leaks. */
	error_format(&worker->no_landlock, "this is a build with AddressSanitizer");
	return 0;
#else
	sandbox_confine_files(folder, &worker->no_landlock);
	return sandbox_filter_system_calls(error);
#endif
}

static int start_server(struct worker *worker, struct error *error)
{
	struct web_options options = worker->web;

	if (options.listener < 0)
		return worker->server ? 0 : error_set(error, -EIO, "cannot serve HTTP");
	worker->web.listener = -1;
	return web_server_start(&options, &worker->server, error);
}

static void show_no_store(struct worker *worker, const char *cause)
{
	HOLD_LOCK(&worker->lock);
	error_format(&worker->no_store, "%s", cause);
}

/* An upgrade may take minutes, in which the event loop does not run. */
static bool on_upgrade_progress(void *context, const char *progress)
{
	struct worker *worker = context;
	struct error error;

	show_no_store(worker, progress);
	if (start_server(worker, &error) < 0) {
		log_error("%s", error.text);
		return false;
	}
	tell_broker(MESSAGE_WAITING, 0, NULL);
	on_message(worker);
	return !worker->is_quitting;
}

static int open_store(struct worker *worker, struct error *error)
{
	const struct migration_watcher watcher = { on_upgrade_progress, worker };
	int64_t give_up = clock_monotonic() + LOCK_PATIENCE;
	int r;

	while ((r = store_open_watched(worker->database, &watcher, &worker->store, error)) ==
		       -EBUSY &&
	       clock_monotonic() < give_up)
		usleep(LOCK_POLL);
	return r;
}

static void set_no_store(struct worker *worker, const char *cause)
{
	if (*cause && !text_equal(cause, worker->logged_cause.text))
		log_error("%s; trying again each second", cause);
	error_format(&worker->logged_cause, "%s", cause);
	show_no_store(worker, cause);
}

/* A full disk or a lock may pass, and is no failure: `recording` then stays NULL. */
static int try_to_record(struct worker *worker, struct error *error)
{
	int r = open_store(worker, error);

	if (r == -ECANCELED && worker->is_quitting) {
		log_info("%s", error->text);
		return 0;
	}
	if (r == -ENOSPC || r == -EDQUOT || r == -EAGAIN) {
		set_no_store(worker, error->text);
		return 0;
	}
	if (r == 0)
		store_resolve_reasons_with(worker->store, site_real_reason);
	if (r < 0 ||
	    record_thread_start(worker->store, worker->backlog, &worker->config, &worker->recording,
				error) < 0 ||
	    announcer_start(worker->store, worker->database, worker->config.accepted_rules,
			    &worker->announcer, error) < 0)
		return -EIO;
	set_no_store(worker, "");
	return 0;
}

static void on_open_retry(void *context);

static void report_progress(struct worker *worker)
{
	tell_broker(worker->recording ? MESSAGE_READY : MESSAGE_WAITING, 0, NULL);
	if (worker->recording)
		on_heartbeat(worker);
	else
		timer_start(&worker->heartbeat, worker->event, OPEN_RETRY_INTERVAL, on_open_retry,
			    worker);
}

static void on_open_retry(void *context)
{
	struct worker *worker = context;
	struct error error;

	if (try_to_record(worker, &error) < 0) {
		log_error("%s", error.text);
		sd_event_exit(worker->event, -EIO);
		return;
	}
	if (worker->recording)
		log_info("the database can be written again");
	report_progress(worker);
}

static int start_loop(struct worker *worker, struct error *error)
{
	int r = sd_event_new(&worker->event);

	if (r >= 0)
		r = watch_start(&worker->channel, worker->event, WORKER_CHANNEL, on_message,
				worker);
	if (r < 0)
		return error_set(error, r, "cannot start the event loop: %s", strerror(-r));
	worker->drain = (struct drain){ .event = worker->event, .backlog = worker->backlog };
	return 0;
}

static int receive_start(struct worker *worker, struct message *start, pid_t *broker)
{
	struct ucred peer;

	if (read_peer(WORKER_CHANNEL, &peer) < 0 || message_receive(WORKER_CHANNEL, start, 0) < 0 ||
	    start->type != MESSAGE_START || !settings_decode(start, &worker->config))
		return -EBADMSG;
	*broker = peer.pid;
	worker->daemon_started = (int64_t)start->id;
	worker->rights = (struct rights){ geteuid(), getegid(), (unsigned)start->value };
	worker->database = xstrdup(worker->config.db);
	return 0;
}

static int start(struct worker *worker, struct error *error)
{
	AUTO_MESSAGE struct message message = { 0 };
	pid_t broker;

	if (receive_start(worker, &message, &broker) < 0)
		return error_set(error, -EINVAL, WORKER_ARGUMENT " is for the daemon's own use");
	AUTO_CLOSE int peer_lookup = web_open_peer_lookup();
	if (peer_lookup < 0)
		log_warning("cannot look up local users (%s): only the token gets in",
			    strerror(-peer_lookup));
	worker->web = (struct web_options){
		.listener = message_take_fd(&message, 1),
		.peer_lookup = peer_lookup < 0 ? -1 : take_fd(&peer_lookup),
		.database = worker->database,
		.own_uid = geteuid(),
		.is_group_member = ask_group_member,
		.has_database = has_database,
		.read_settings = read_settings,
		.read_environment = read_environment,
		.context = worker,
	};

	if (enter_sandbox(worker, broker, error) < 0 || start_loop(worker, error) < 0 ||
	    try_to_record(worker, error) < 0)
		return -EIO;
	return start_server(worker, error);
}

static void worker_free(struct worker *worker)
{
	drain_free(&worker->drain);
	web_server_stop(worker->server);
	announcer_stop(worker->announcer);
	record_thread_join(worker->recording);
	if (worker->store)
		store_close(worker->store);
	backlog_free(worker->backlog);
	watch_stop(&worker->channel);
	timer_stop(&worker->heartbeat);
	sd_event_unref(worker->event);
	config_free(&worker->config);
	free(worker->sampling_problem);
	free(worker->reach.visibility_problem);
	free(worker->reach.no_pod_names);
	free(worker->database);
}

int worker_run(void)
{
	CLEANUP(worker_free)
	struct worker worker = { .lock = PTHREAD_MUTEX_INITIALIZER, .backlog = backlog_new() };
	struct error error;

	prctl(PR_SET_NAME, "inlinewatchd");
	crash_report_install();
	mallopt(M_ARENA_MAX, MALLOC_ARENAS);
	mallopt(M_MMAP_THRESHOLD, MALLOC_MAPS_FROM);
	mallopt(M_TRIM_THRESHOLD, MALLOC_KEEPS);
	/* A limit on file size is then a failed write, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	if (start(&worker, &error) < 0) {
		log_error("%s", error.text);
		return DAEMON_EXIT_ERROR;
	}
	report_progress(&worker);
	return sd_event_loop(worker.event) < 0 ? DAEMON_EXIT_ERROR : EXIT_SUCCESS;
}
