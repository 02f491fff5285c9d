#include "daemon/broker/target.h"

#include "collector/recorder/recorder.h"
#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "daemon/broker/lending.h"
#include "process/identify.h"

#include <sys/syscall.h>

#define TARGETS_MAX 8192
#define TARGETS_OF_USER_MAX 4096
#define ATTACH_TIME_LIMIT (10 * SECOND)
#define RETRY_DELAY_MIN SECOND
#define RETRY_DELAY_MAX (2 * MINUTE)
#define NO_ROOM_DELAY (50 * MILLISECOND)
/* A session that lasts this long is a success, and the delays start over. */
#define STEADY_SESSION MINUTE
/* How often a process can cut a delay short by making a socket. */
#define HASTENINGS_MAX 16

static const char inspection_hung[] =
	"inspecting it did not finish: one of its file systems may be hung";

struct target {
	struct targets *all;
	struct facilities *facilities;
	uint64_t id;
	struct process_view view; /* only errands open it */
	int pidfd;
	struct watch exit_watch;
	bool has_exited;
	bool has_runtime; /* as opposed to being named by --pid before it has started one */
	struct process_facts facts;

	/* At most one of these three is active. */
	struct timer retry;
	struct errand *attempt;
	struct session *session;
	bool attempt_is_outdated; /* it was started with earlier settings */
	int64_t attached;
	int64_t retry_delay;
	unsigned hastenings;

	/* What the worker was last told, apart from sessions. */
	bool is_stored;
	char *reported_detail;
};

static void attempt(void *context);

static void log_target(const struct target *target, int priority, const char *what,
		       const char *detail)
{
	const char *service = target->facts.service ? target->facts.service : "unknown service";
	AUTO_FREE char *pid_field = xasprintf("INLINEWATCH_PID=%d", target->view.pid);
	AUTO_FREE char *service_field = xasprintf("INLINEWATCH_SERVICE=%s", service);
	AUTO_FREE char *event_field = xasprintf("INLINEWATCH_EVENT=%s", what);
	const char *const fields[] = { pid_field, service_field, event_field, NULL };

	log_fields(priority, fields, "process %d (%s) %s%s%s", target->view.pid, service, what,
		   detail ? ": " : "", detail ? detail : "");
}

static void report(struct target *target, enum process_state state, const char *detail)
{
	struct message note = { .type = MESSAGE_NOTE, .id = target->id, .value = state };

	if (state != PROCESS_EXITED && text_equal(detail, target->reported_detail))
		return;
	if (state == PROCESS_UNREACHABLE)
		log_target(target, LOG_WARNING, "unreachable", detail);
	else if (state == PROCESS_EXCLUDED)
		log_target(target, LOG_DEBUG, "excluded", detail);

	process_facts_encode(&target->facts, &note.payload);
	payload_add_text(&note.payload, detail);
	supervisor_send(target->facilities->supervisor, &note);
	target->is_stored = true;
	if (state != PROCESS_EXITED) {
		free(target->reported_detail);
		target->reported_detail = xstrdup(detail);
	}
}

static bool is_selected(const struct target *target, struct error *why_not)
{
	return selection_takes(&target->facilities->selection, &target->facts, why_not);
}

static void target_free(struct target *target)
{
	errand_cancel(&target->attempt);
	inquiry_forget(&target->facilities->inquiry, target->view.pid);
	timer_stop(&target->retry);
	watch_stop(&target->exit_watch);
	close_fd(&target->pidfd);
	process_view_close(&target->view);
	process_facts_free(&target->facts);
	free(target->reported_detail);
	map_remove(&target->all->by_pid, target);
}

static void finish_exited(struct target *target)
{
	if (target->session && session_close_exited(TAKE(target->session))) {
		log_target(target, LOG_INFO, "exited", NULL);
	} else if (target->is_stored) {
		report(target, PROCESS_EXITED, target->reported_detail);
	} else if (target->facts.service && is_selected(target, NULL)) {
		report(target, PROCESS_EXITED,
		       "it exited before it could be attached; the diagnostic port and "
		       "`inlinewatch run` record short-lived programs");
	}
	target_free(target);
}

static void on_process_exit(void *context)
{
	struct target *target = context;

	watch_stop(&target->exit_watch);
	target->has_exited = true;
	/* An attempt may yet bring the stream of a short life. */
	if (!target->attempt)
		finish_exited(target);
}

static void attempt_in(struct target *target, int64_t delay)
{
	timer_start(&target->retry, target->facilities->event, delay, attempt, target);
}

static void retry_later(struct target *target)
{
	int64_t delay = target->retry_delay ? 2 * target->retry_delay : RETRY_DELAY_MIN;

	target->retry_delay = delay < RETRY_DELAY_MAX ? delay : RETRY_DELAY_MAX;
	attempt_in(target, target->retry_delay);
}

static void on_session_closed(void *context, const char *cause, bool by_our_choice)
{
	struct target *target = context;

	target->session = NULL;
	free(target->reported_detail);
	target->reported_detail = xstrdup(cause);
	if (!target->facilities->stopping)
		log_target(target, by_our_choice ? LOG_INFO : LOG_WARNING, "detached", cause);

	if (by_our_choice || clock_monotonic() - target->attached > STEADY_SESSION) {
		target->retry_delay = 0;
		target->hastenings = 0;
		attempt_in(target, 0);
	} else {
		retry_later(target);
	}
}

static void reconsider_session(struct target *target)
{
	if (target->facilities->stopping)
		session_stop(target->session, "the daemon was stopped");
	else if (!is_selected(target, NULL))
		session_stop(target->session, "the settings now leave it out");
}

static void on_attached(struct target *target, struct message *message)
{
	const struct session_owner owner = {
		.id = target->id,
		.facts = &target->facts,
		.view = &target->view,
		.closed = on_session_closed,
		.context = target,
	};
	struct error error;

	if (session_open(target->all->sessions, &owner, message, &target->session, &error) < 0) {
		report(target, PROCESS_UNREACHABLE, error.text);
		retry_later(target);
		return;
	}
	target->attached = clock_monotonic();
	target->has_runtime = true;
	target->is_stored = true;
	free(TAKE(target->reported_detail));
	AUTO_FREE char *runtime =
		target->facts.runtime ? xasprintf(".NET %s", target->facts.runtime) : NULL;
	log_target(target, LOG_INFO, "attached", runtime);
	reconsider_session(target);
}

static void on_not_attached(struct target *target, enum attach_failure failure, const char *detail)
{
	bool is_gone = target->has_exited || await_readable(target->pidfd, 0) == 0;

	if (target->attempt_is_outdated) {
		attempt_in(target, 0);
		return;
	}
	if (failure == ATTACH_EXCLUDED) {
		report(target, PROCESS_EXCLUDED, detail);
		return;
	}
	/* An exit takes a moment, and so does an exec: neither is worth a word. */
	if (!is_gone && (failure != ATTACH_GONE || target->retry_delay > RETRY_DELAY_MIN))
		report(target, PROCESS_UNREACHABLE, detail);
	if (failure != ATTACH_IMPOSSIBLE)
		retry_later(target);
}

static void conclude_attempt(struct target *target)
{
	port_resume(target->facilities->port, target->view.pid, NULL);
	if (target->has_exited)
		finish_exited(target);
}

static void on_attempt_message(void *context, struct message *message)
{
	struct target *target = context;
	struct facilities *facilities = target->facilities;

	switch (message->type) {
	case MESSAGE_IDENTIFIED:
		process_facts_amend(buffer_span(&message->payload), &target->facts);
		return;
	case MESSAGE_FOLDER_WATCHED:
		if (facilities->discovery)
			discovery_keep_watch(facilities->discovery, (int)message->id);
		return;
	case MESSAGE_PORT_CONNECTION:
	case MESSAGE_SOCKET_CONNECTION:
		lend_connection(facilities, &target->view, target->attempt, message);
		return;
	case MESSAGE_ATTACHED:
		errand_cancel(&target->attempt);
		on_attached(target, message);
		break;
	default:
		errand_cancel(&target->attempt);
		on_not_attached(target, message->id, buffer_text(&message->payload));
		break;
	}
	conclude_attempt(target);
}

static void on_attempt_ended(void *context)
{
	struct target *target = context;

	target->attempt = NULL;
	on_not_attached(target, ATTACH_FAILED, inspection_hung);
	conclude_attempt(target);
}

static int start_attempt(struct target *target)
{
	struct facilities *facilities = target->facilities;
	int inotify = discovery_inotify(facilities->discovery);
	const struct errand_plan plan = {
		.keep = { inotify },
		.user = target->view.status.credentials.uid,
		.process = target->view.pid,
		.time_limit = ATTACH_TIME_LIMIT,
		.received = on_attempt_message,
		.ended = on_attempt_ended,
		.context = target,
	};
	int channel = errand_fork(&facilities->spawner, &plan, &target->attempt);

	if (channel > 0)
		errand_attach(&target->view, &facilities->selection, inotify, channel);
	return channel;
}

/* Without a worker, it waits for targets_reconsider. */
static void attempt(void *context)
{
	struct target *target = context;
	const char *objection = inquiry_objection(&target->facilities->inquiry, target->view.pid);

	timer_stop(&target->retry);
	if (target->facilities->stopping || !supervisor_is_draining(target->facilities->supervisor))
		return;
	if (objection) {
		report(target, PROCESS_UNREACHABLE, objection);
		return;
	}
	/* It may have changed user since. */
	if (process_view_refresh(&target->view) == 0)
		identify_owner(&target->view, &target->facts);
	target->attempt_is_outdated = false;
	int r = start_attempt(target);
	if (r == -EAGAIN) {
		attempt_in(target, NO_ROOM_DELAY);
	} else if (r == -EBUSY) {
		report(target, PROCESS_UNREACHABLE, inspection_hung);
		retry_later(target);
	} else if (r < 0) {
		AUTO_FREE char *detail = xasprintf("the daemon cannot fork: %s", strerror(-r));

		report(target, PROCESS_UNREACHABLE, detail);
		retry_later(target);
	}
}

static bool has_room(const struct targets *targets, uid_t user)
{
	size_t of_user = 0;

	if (map_count(&targets->by_pid) < TARGETS_OF_USER_MAX)
		return true;
	MAP_FOREACH (struct target, target, &targets->by_pid)
		of_user += target->view.status.credentials.uid == user;
	return of_user < TARGETS_OF_USER_MAX && map_count(&targets->by_pid) < TARGETS_MAX;
}

static void warn_ignored(pid_t pid, const char *cause)
{
	static int64_t quiet_until;

	if (clock_monotonic() < quiet_until)
		return;
	quiet_until = clock_monotonic() + MINUTE;
	log_warning("ignoring process %d, and perhaps more: %s", pid, cause);
}

static struct target *target_new(struct targets *targets, pid_t pid)
{
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (pidfd < 0 && errno != ESRCH && errno != EINVAL && errno != ENOENT)
		warn_ignored(pid, strerror(errno));
	AUTO_PROCESS_VIEW struct process_view view;
	/* If it is alive after it was found, that was this process. */
	if (process_view_find(&view, pid) < 0 || pidfd < 0 || await_readable(pidfd, 0) == 0)
		return NULL;
	if (!has_room(targets, view.status.credentials.uid)) {
		warn_ignored(pid, "there are too many .NET processes");
		return NULL;
	}

	struct target *target = map_ensure_id(&targets->by_pid, pid, sizeof(*target), NULL);
	*target = (struct target){
		.all = targets,
		.facilities = targets->facilities,
		.id = ++targets->last_id,
		.view = view,
		.pidfd = take_fd(&pidfd),
	};
	view.status.credentials.groups = NULL;
	identify_briefly(&target->view, &target->facts);
	if (watch_start(&target->exit_watch, target->facilities->event, target->pidfd,
			on_process_exit, target) < 0) {
		target_free(target);
		return NULL;
	}
	return target;
}

/* A new socket or a first runtime thread is worth an attempt ahead of time. */
static bool hasten(struct target *target, enum sighting how)
{
	bool is_news = how == SIGHTING_SOCKET || (how == SIGHTING_THREAD && !target->has_runtime);

	if (target->attempt || how == SIGHTING_NAMED)
		return true;
	target->has_runtime = target->has_runtime || is_news;
	if (!is_news || target->hastenings >= HASTENINGS_MAX)
		return false;
	/* After an exec the old stream has ended, though the process has not. */
	if (target->session && !session_close_if_ended(target->session))
		return false;
	target->hastenings++;
	attempt(target);
	return true;
}

bool target_sighted(struct targets *targets, pid_t pid, enum sighting how)
{
	if (targets->facilities->stopping ||
	    !selection_may_take(&targets->facilities->selection, pid))
		return false;
	struct target *target = map_find_id(&targets->by_pid, pid);
	if (target && await_readable(target->pidfd, 0) < 0)
		return hasten(target, how);

	uint64_t start;
	if (target && (procfs_read_start(pid, &start) < 0 || start == target->view.start))
		return false;
	/* The pid has been reused before we dealt with the exit. */
	if (target)
		finish_exited(target);
	target = target_new(targets, pid);
	if (!target)
		return false;
	target->has_runtime = how != SIGHTING_NAMED;
	attempt(target);
	return true;
}

void target_interrupt(struct targets *targets, pid_t pid)
{
	struct target *target = map_find_id(&targets->by_pid, pid);

	if (!target || !target->attempt)
		return;
	errand_cancel(&target->attempt);
	attempt_in(target, 0);
	conclude_attempt(target);
}

void target_retry(struct targets *targets, pid_t pid)
{
	struct target *target = map_find_id(&targets->by_pid, pid);

	if (target && !target->session && !target->attempt)
		attempt_in(target, 0);
}

static bool suspect_the_recently_attached(struct targets *targets)
{
	AUTO_FREE pid_t *recent = xcalloc(map_count(&targets->by_pid), sizeof(*recent));
	size_t count = 0;

	MAP_FOREACH (struct target, target, &targets->by_pid)
		if (target->attached && clock_monotonic() - target->attached < INQUIRY_TRIAL_TIME)
			recent[count++] = target->view.pid;
	return inquiry_suspect(&targets->facilities->inquiry, recent, count);
}

bool targets_answer_for_crash(struct targets *targets, pid_t named)
{
	struct target *target = map_find_id(&targets->by_pid, named);

	if (!named)
		return suspect_the_recently_attached(targets);
	/* One that has exited can do no more harm. */
	if (!target)
		return true;
	log_target(target, LOG_ERR, "suspected", "the worker crashed on its events");
	/* Once it is set aside, all that the worker gets of it is what it says about itself. */
	if (inquiry_blame(&targets->facilities->inquiry, named))
		identify_briefly(&target->view, &target->facts);
	return true;
}

void targets_reconsider(struct targets *targets)
{
	MAP_FOREACH (struct target, target, &targets->by_pid) {
		target->retry_delay = 0;
		if (target->session)
			reconsider_session(target);
		else if (target->attempt)
			target->attempt_is_outdated = true;
		else
			attempt_in(target, 0);
	}
}

void targets_forget_reports(struct targets *targets)
{
	MAP_FOREACH (struct target, target, &targets->by_pid)
		free(TAKE(target->reported_detail));
}

bool targets_are_busy(const struct targets *targets)
{
	MAP_FOREACH (struct target, target, &targets->by_pid)
		if (target->attempt || target->session)
			return true;
	return false;
}

void targets_free(struct targets *targets)
{
	MAP_FOREACH (struct target, target, &targets->by_pid) {
		if (target->session)
			session_close(target->session, "the daemon was stopped");
		target_free(target);
	}
}
