#include "daemon/broker/session.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/utf.h"
#include "daemon/broker/sampling.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define STOP_TIME_LIMIT (2 * SECOND)
/* A runtime ends its streams a little before its process exits. */
#define EXIT_GRACE (5 * SECOND)
/* Of files errands beyond their own life, for the request that they are on. */
#define LAST_REQUEST_TIME (10 * SECOND)
/* Closed sessions hold descriptors and mounts, so a worker cannot keep them for ever. */
#define RELEASE_TIME_LIMIT (10 * MINUTE)
#define CAUSE_LENGTH_MAX 400

static const char stream_ended[] = "it closed its trace stream; it is attached again if possible";

struct session {
	struct broker *broker;
	uint64_t id;
	struct session_owner owner;
	struct target_access access;
	uint64_t runtime_session;
	int stream; /* -1 once it is closed */
	struct watch hangup;
	bool worker_has_it;
	const char *stop_cause; /* NULL unless it is being stopped */
	struct errand *stopper;
	struct timer timer;
	struct perf_events *samples;
};

static void session_free(void *context)
{
	struct session *session = context;
	struct target_access *access = &session->access;

	timer_stop(&session->timer);
	watch_stop(&session->hangup);
	close_fd(&session->stream);
	close_fd(&access->root);
	close_fd(&access->mounts);
	close_fd(&access->maps);
	procfs_status_free(&access->status);
	free(access->root_path);
	free(access->socket_path);
	map_remove(&session->broker->sessions, session);
}

static void close_now(void *context)
{
	session_close(context, stream_ended);
}

static void on_hangup(void *context)
{
	struct session *session = context;

	watch_stop(&session->hangup);
	if (!session->stop_cause)
		timer_start(&session->timer, session->broker->event, EXIT_GRACE, close_now,
			    session);
}

static bool take_access(struct session *session, struct message *attached, bool *suspended)
{
	struct target_access *access = &session->access;
	struct credentials *credentials = &access->status.credentials;
	struct span payload = buffer_span(&attached->payload);
	uint8_t flag = 0;

	*access = (struct target_access){
		.pid = session->owner.facts->pid,
		.status = *session->owner.status,
		.root = message_take_fd(attached, ATTACHED_ROOT),
		.mounts = message_take_fd(attached, ATTACHED_MOUNTS),
		.maps = message_take_fd(attached, ATTACHED_MAPS),
	};
	if (credentials->groups)
		credentials->groups =
			xmemdup(credentials->groups, credentials->group_count * sizeof(gid_t));
	session->stream = message_take_fd(attached, ATTACHED_STREAM);
	session->runtime_session = attached->id;

	bool whole = attached->fd_count == ATTACHED_FD_COUNT && span_u8(&payload, &flag) &&
		     span_u64(&payload, &access->executable_device) &&
		     span_u64(&payload, &access->executable_inode) &&
		     payload_read_text(&payload, &access->root_path) &&
		     payload_read_text(&payload, &access->socket_path) && access->socket_path;
	*suspended = flag;
	return whole;
}

int session_open(struct broker *broker, const struct session_owner *owner, struct message *attached,
		 struct session **opened, struct error *error)
{
	uint64_t id = ++broker->last_id;
	struct session *session = map_ensure_id(&broker->sessions, id, sizeof(*session), NULL);
	AUTO_MESSAGE struct message begin = { .type = MESSAGE_BEGIN, .id = owner->id };
	bool suspended;

	*session = (struct session){ .broker = broker, .id = id, .owner = *owner };
	if (!take_access(session, attached, &suspended) ||
	    message_add_copy(&begin, session->stream) < 0 ||
	    watch_start(&session->hangup, broker->event, session->stream, on_hangup, session) < 0) {
		session_free(session);
		return error_set(error, -EMFILE,
				 "the daemon has run out of descriptors; raise its LimitNOFILE");
	}
	watch_only_hangup(&session->hangup);
	*opened = session;
	if (!supervisor_is_draining(broker->supervisor)) {
		session_stop(session, "the daemon's worker was not running");
		return 0;
	}

	message_add_fd(&begin, message_take_fd(attached, ATTACHED_FIRST_MAPS));
	buffer_add_u64(&begin.payload, id);
	buffer_add_char(&begin.payload,
			suspended && port_is_holding(broker->port, owner->facts->pid));
	process_facts_encode(owner->facts, &begin.payload);
	supervisor_send(broker->supervisor, &begin);
	session->worker_has_it = true;
	session->samples = sampling_start(broker, owner->id, session->access.pid);
	return 0;
}

/* Only a shutdown wakes a runtime that is blocked in a write: other copies may still be open. */
static void end_stream(struct session *session, bool exited, const char *cause)
{
	struct message end = { .type = MESSAGE_END, .id = session->owner.id };
	struct broker *broker = session->broker;

	errand_cancel(&session->stopper);
	watch_stop(&session->hangup);
	shutdown(session->stream, SHUT_RDWR);
	close_fd(&session->stream);
	sampling_stop(broker, TAKE(session->samples));
	if (!session->worker_has_it) {
		session_free(session);
		return;
	}
	buffer_add_char(&end.payload, exited);
	payload_add_text(&end.payload, cause);
	supervisor_send(broker->supervisor, &end);
	timer_start(&session->timer, broker->event, RELEASE_TIME_LIMIT, session_free, session);
}

void session_close(struct session *session, const char *cause)
{
	struct session_owner owner = session->owner;
	bool by_our_choice = session->stop_cause != NULL;

	if (by_our_choice)
		cause = session->stop_cause;
	end_stream(session, false, cause);
	owner.closed(owner.context, cause, by_our_choice);
}

bool session_close_exited(struct session *session)
{
	bool worker_has_it = session->worker_has_it;

	end_stream(session, true, NULL);
	return worker_has_it;
}

static bool has_ended(const struct session *session)
{
	struct pollfd watched = { .fd = session->stream, .events = POLLRDHUP };

	return poll(&watched, 1, 0) > 0;
}

bool session_close_if_ended(struct session *session)
{
	if (!has_ended(session))
		return false;
	session_close(session, stream_ended);
	return true;
}

void session_lend_connection(struct broker *broker, pid_t pid, const struct errand *errand)
{
	AUTO_MESSAGE struct message answer = { .type = MESSAGE_PORT_CONNECTION };
	int connection = port_take_connection(broker->port, pid);

	if (connection >= 0)
		message_add_fd(&answer, connection);
	errand_reply(errand, &answer);
}

static void on_stopper_message(void *context, struct message *message)
{
	struct session *session = context;

	if (message->type == MESSAGE_PORT_CONNECTION)
		session_lend_connection(session->broker, session->access.pid, session->stopper);
}

static void on_stopper_ended(void *context)
{
	struct session *session = context;

	session->stopper = NULL;
	close_now(session);
}

static void run_detach(const void *errand, int channel)
{
	errand_detach(errand, channel);
}

static void start_stopper(void *context)
{
	struct session *session = context;
	const struct detach_errand errand = {
		.access = &session->access,
		.stream = session->stream,
		.runtime_session = session->runtime_session,
		.must_drain = !session->worker_has_it,
	};
	const struct errand_plan plan = {
		.run = run_detach,
		.arguments = &errand,
		.keep = { session->stream, session->access.root },
		.user = session->access.status.credentials.uid,
		.time_limit = STOP_TIME_LIMIT,
		.is_urgent = true,
		.received = on_stopper_message,
		.ended = on_stopper_ended,
		.context = session,
	};

	if (has_ended(session) ||
	    errand_start(&session->broker->spawner, &plan, &session->stopper) < 0)
		close_now(session);
}

/* From the loop, so that the owner is never called back from within its own call. */
void session_stop(struct session *session, const char *cause)
{
	if (session->stop_cause)
		return;
	session->stop_cause = cause;
	timer_start(&session->timer, session->broker->event, 0, start_stopper, session);
}

static void run_files(const void *errand, int channel)
{
	(void)channel;
	errand_serve_files(errand);
}

/* If this fails, the worker finds its channel closed. */
static void serve_files(struct session *session, int worker)
{
	const struct files_errand errand = {
		.access = &session->access,
		.source_roots = &session->broker->config->source_roots,
		.worker = worker,
	};
	const struct errand_plan plan = {
		.run = run_files,
		.arguments = &errand,
		.keep = { worker, session->access.root, session->access.maps },
		.user = session->access.status.credentials.uid,
		.time_limit = FILES_ERRAND_LIFE + LAST_REQUEST_TIME,
		.is_urgent = true,
	};

	errand_start(&session->broker->spawner, &plan, NULL);
}

static void on_stream_dropped(struct session *session, const struct buffer *text)
{
	AUTO_BUFFER struct buffer cause = { 0 };

	buffer_add_valid_utf8(&cause, span_of_text(buffer_text(text)));
	buffer_truncate(&cause, utf8_prefix_length(buffer_text(&cause), CAUSE_LENGTH_MAX));
	session_close(session, buffer_text(&cause));
}

void sessions_receive(struct broker *broker, struct message *message)
{
	struct session *session = map_find_id(&broker->sessions, message->id);

	if (!session || !session->worker_has_it)
		return;
	bool is_open = session->stream >= 0;

	if (message->type == MESSAGE_SERVE_FILES && message->fd_count == 1)
		serve_files(session, message->fds[0]);
	else if (message->type == MESSAGE_RELEASED && !is_open)
		session_free(session);
	else if (message->type == MESSAGE_STREAM_DROPPED && is_open)
		on_stream_dropped(session, &message->payload);
}

void sessions_free_waiting_processes(struct broker *broker)
{
	MAP_FOREACH (struct session, session, &broker->sessions) {
		int unread = 0;

		if (session->stream >= 0 && ioctl(session->stream, FIONREAD, &unread) == 0 &&
		    unread)
			session_close(session, "the daemon's worker stalled; it is attached again "
					       "when that runs");
	}
}

/* A new worker could not take a stream up in the middle. */
void sessions_lose_worker(struct broker *broker)
{
	MAP_FOREACH (struct session, session, &broker->sessions) {
		session->worker_has_it = false;
		if (session->stream < 0)
			session_free(session);
		else
			session_stop(session, "the daemon's worker was restarted");
	}
}

void sessions_restart_sampling(struct broker *broker)
{
	MAP_FOREACH (struct session, session, &broker->sessions) {
		struct message stopped = { .type = MESSAGE_SAMPLING_STOPPED,
					   .id = session->owner.id };

		if (session->stream < 0 || !session->worker_has_it)
			continue;
		sampling_stop(broker, TAKE(session->samples));
		supervisor_send(broker->supervisor, &stopped);
		session->samples = sampling_start(broker, session->owner.id, session->access.pid);
	}
}

void sessions_free(struct broker *broker)
{
	MAP_FOREACH (struct session, session, &broker->sessions)
		session_free(session);
}
