#include "daemon/broker/session.h"

#include "collector/cpu/perf_events.h"
#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "daemon/broker/lending.h"
#include "daemon/broker/stream_guard.h"

#include <sys/param.h>

#define STOP_TIME_LIMIT (2 * SECOND)
/* A runtime ends its streams a little before its process exits. */
#define EXIT_GRACE (5 * SECOND)
/* Closed sessions hold descriptors and mounts, so a worker cannot keep them for ever. */
#define RELEASE_TIME_LIMIT (10 * MINUTE)
#define SAMPLING_DESCRIPTORS_MAX 8192

static const char stream_ended[] = "it closed its trace stream; it is attached again if possible";

struct session {
	struct sessions *all;
	struct facilities *facilities;
	struct session_owner owner;
	struct process_view view;
	uint64_t runtime_session;
	int stream; /* -1 once it is closed */
	struct stream_guard guard;
	bool worker_has_it;
	struct buffer facts;	/* encoded, as the session may outlive its target */
	const char *stop_cause; /* NULL unless it is being stopped */
	struct errand *stopper;
	struct timer timer;
	struct perf_events *samples;
};

static void report_sampling_problem(struct sessions *sessions, const char *problem)
{
	struct message message = { .type = MESSAGE_SAMPLING_PROBLEM };

	if (problem && !text_equal(problem, sessions->sampling_problem))
		log_warning("no CPU samples: %s", problem);
	free(sessions->sampling_problem);
	sessions->sampling_problem = xstrdup(problem);
	payload_add_text(&message.payload, problem);
	supervisor_send(sessions->facilities->supervisor, &message);
}

static void start_sampling(struct session *session)
{
	struct sessions *all = session->all;
	unsigned rate = (unsigned)session->facilities->selection.config->sample_hz;
	/* Never more than half of what we may open: recording comes first. */
	size_t budget = MIN((size_t)sysconf(_SC_OPEN_MAX) / 2, SAMPLING_DESCRIPTORS_MAX);
	size_t left = budget - MIN(budget, all->sampling_descriptors);
	struct error error;

	if (rate == 0)
		return;
	int r = perf_events_open(session->view.pid, rate, left, &session->samples, &error);
	if (r < 0) {
		if (r != -ESRCH && procfs_is_dotnet(session->view.pid))
			report_sampling_problem(all, error.text);
		return;
	}
	if (all->sampling_problem)
		report_sampling_problem(all, NULL);
	all->sampling_descriptors += perf_events_descriptors(session->samples);

	for (size_t i = 0; i < session->samples->ring_count; i++) {
		struct message ring = { .type = MESSAGE_SAMPLE_RING,
					.id = session->owner.id,
					.value = session->samples->ring_size };

		if (message_add_copy(&ring, session->samples->rings[i].fd) == 0)
			supervisor_send(session->facilities->supervisor, &ring);
	}
}

static void stop_sampling(struct session *session)
{
	if (!session->samples)
		return;
	session->all->sampling_descriptors -= perf_events_descriptors(session->samples);
	perf_events_close(TAKE(session->samples));
}

static void consider_rundown(struct session *session, enum rundown_occasion occasion)
{
	rundowns_consider(&session->all->rundowns, session->owner.id, &session->view,
			  session->samples != NULL, occasion);
}

void session_release(struct session *session)
{
	timer_stop(&session->timer);
	stream_guard_stop(&session->guard);
	close_fd(&session->stream);
	process_view_close(&session->view);
	buffer_free(&session->facts);
	map_remove(&session->all->by_id, session);
}

static void release_now(void *session)
{
	session_release(session);
}

static void close_now(void *context)
{
	session_close(context, stream_ended);
}

static void on_stream_news(void *context, enum stream_news news)
{
	struct session *session = context;

	/* Its files may be asked for after its exit, when its credentials can no longer be read. */
	if (process_view_follow_credentials(&session->view) < 0)
		session_close(session, "it has changed its user or groups; it is attached again if "
				       "possible");
	else if (news == STREAM_OVERDUE)
		session_close(session, "the daemon's worker stalled or fell behind, so its events "
				       "were cut off; it is attached again if it still runs");
	else if (news == STREAM_ENDED && !session->stop_cause)
		timer_start(&session->timer, session->facilities->event, EXIT_GRACE, close_now,
			    session);
}

static int start_guard(struct session *session)
{
	session->guard = (struct stream_guard){
		.event = session->facilities->event,
		.stream = session->stream,
		.tell = on_stream_news,
		.context = session,
	};
	return stream_guard_start(&session->guard);
}

static bool take_view(struct session *session, struct message *attached)
{
	struct credentials *credentials = &session->view.status.credentials;

	session->view = *session->owner.view;
	if (credentials->groups)
		credentials->groups =
			xmemdup(credentials->groups, credentials->group_count * sizeof(gid_t));
	return process_view_decode(attached, ATTACHED_VIEW, &session->view);
}

int session_open(struct sessions *sessions, const struct session_owner *owner,
		 struct message *attached, struct session **opened, struct error *error)
{
	struct facilities *facilities = sessions->facilities;
	uint64_t id = ++sessions->last_id;
	struct session *session = map_ensure_id(&sessions->by_id, id, sizeof(*session), NULL);
	AUTO_MESSAGE struct message begin = { .type = MESSAGE_BEGIN, .id = owner->id, .value = id };

	*session = (struct session){
		.all = sessions,
		.facilities = facilities,
		.owner = *owner,
		.runtime_session = attached->id,
		.stream = message_take_fd(attached, ATTACHED_STREAM),
	};
	if (!take_view(session, attached) || message_add_copy(&begin, session->stream) < 0 ||
	    start_guard(session) < 0) {
		session_release(session);
		return error_set(error, -EMFILE,
				 "the daemon has run out of descriptors; raise its LimitNOFILE");
	}
	*opened = session;
	if (!supervisor_is_draining(facilities->supervisor)) {
		session_stop(session, "the daemon's worker was not running");
		return 0;
	}

	bool from_start = attached->value && port_is_holding(facilities->port, session->view.pid);
	message_add_fd(&begin, message_take_fd(attached, ATTACHED_FIRST_MAPS));
	buffer_add_char(&begin.payload, from_start);
	process_facts_encode(owner->facts, &session->facts);
	buffer_add(&begin.payload, session->facts.data, session->facts.size);
	supervisor_send(facilities->supervisor, &begin);
	session->worker_has_it = true;
	start_sampling(session);
	if (!from_start)
		consider_rundown(session, RUNDOWN_AT_ATTACH);
	return 0;
}

/* Only a shutdown wakes a runtime that is blocked in a write: other copies may still be open. */
static void end_stream(struct session *session, bool exited, const char *cause)
{
	struct message end = { .type = MESSAGE_END, .id = session->owner.id, .value = exited };
	struct facilities *facilities = session->facilities;

	errand_cancel(&session->stopper);
	rundowns_withdraw(&session->all->rundowns, session->owner.id);
	stream_guard_stop(&session->guard);
	shutdown(session->stream, SHUT_RDWR);
	close_fd(&session->stream);
	stop_sampling(session);
	if (!session->worker_has_it) {
		session_release(session);
		return;
	}
	payload_add_text(&end.payload, cause);
	supervisor_send(facilities->supervisor, &end);
	timer_start(&session->timer, facilities->event, RELEASE_TIME_LIMIT, release_now, session);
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

	process_view_follow_credentials(&session->view);
	end_stream(session, true, NULL);
	return worker_has_it;
}

bool session_close_if_ended(struct session *session)
{
	if (!has_hung_up(session->stream))
		return false;
	session_close(session, stream_ended);
	return true;
}

static void on_stopper_message(void *context, struct message *message)
{
	struct session *session = context;

	lend_connection(session->facilities, &session->view, session->stopper, message);
}

static void on_stopper_ended(void *context)
{
	struct session *session = context;

	session->stopper = NULL;
	close_now(session);
}

static void start_stopper(void *context)
{
	struct session *session = context;
	const struct errand_plan plan = {
		.keep = { session->stream, session->view.root },
		.user = session_view(session)->status.credentials.uid,
		.time_limit = STOP_TIME_LIMIT,
		.is_urgent = true,
		.received = on_stopper_message,
		.ended = on_stopper_ended,
		.context = session,
	};
	int channel = has_hung_up(session->stream) ? -EPIPE
						   : errand_fork(&session->facilities->spawner,
								 &plan, &session->stopper);

	if (channel > 0)
		errand_detach(&session->view, session->stream, session->runtime_session,
			      !session->worker_has_it, channel);
	if (channel < 0)
		close_now(session);
}

/* From the loop, so that the owner is never called back from within its own call. */
void session_stop(struct session *session, const char *cause)
{
	if (session->stop_cause)
		return;
	session->stop_cause = cause;
	rundowns_withdraw(&session->all->rundowns, session->owner.id);
	timer_start(&session->timer, session->facilities->event, 0, start_stopper, session);
}

struct session *sessions_find_workers(const struct sessions *sessions, uint64_t id)
{
	struct session *session = map_find_id(&sessions->by_id, id);

	return session && session->worker_has_it ? session : NULL;
}

struct session *sessions_find_pid(const struct sessions *sessions, uint64_t pid)
{
	MAP_FOREACH (struct session, session, &sessions->by_id) {
		if ((uint64_t)session->view.pid == pid && session->worker_has_it &&
		    session_is_open(session))
			return session;
	}
	return NULL;
}

bool session_is_open(const struct session *session)
{
	return session->stream >= 0;
}

struct process_view *session_view(struct session *session)
{
	process_view_follow_credentials(&session->view);
	return &session->view;
}

static void keep_as_lost(struct session *session)
{
	uint64_t target = session->owner.id;
	struct message *lost = map_ensure_id(&session->all->lost, target, sizeof(*lost), NULL);

	message_free(lost);
	*lost = (struct message){ .type = MESSAGE_STREAM_LOST,
				  .id = target,
				  .payload = session->facts };
	session->facts = (struct buffer){ 0 };
}

void sessions_report_lost(struct sessions *sessions)
{
	MAP_FOREACH (struct message, lost, &sessions->lost)
		supervisor_send(sessions->facilities->supervisor, lost);
	map_free(&sessions->lost);
}

/* A new worker could not take a stream up in the middle. */
void sessions_lose_worker(struct sessions *sessions)
{
	MAP_FOREACH (struct session, session, &sessions->by_id) {
		if (session->worker_has_it)
			keep_as_lost(session);
		session->worker_has_it = false;
		if (session->stream < 0)
			session_release(session);
		else
			session_stop(session, "the daemon's worker was restarted");
	}
}

static void restart_sampling(struct session *session)
{
	struct message stopped = { .type = MESSAGE_SAMPLING_STOPPED, .id = session->owner.id };

	stop_sampling(session);
	supervisor_send(session->facilities->supervisor, &stopped);
	start_sampling(session);
}

void sessions_reconfigure(struct sessions *sessions, const struct config *old)
{
	const struct config *config = sessions->facilities->selection.config;
	bool has_new_rate = config->sample_hz != old->sample_hz;

	MAP_FOREACH (struct session, session, &sessions->by_id) {
		if (session->stream < 0 || !session->worker_has_it)
			continue;
		if (has_new_rate)
			restart_sampling(session);
		if (config->rundown == SETTING_NO)
			rundowns_withdraw(&sessions->rundowns, session->owner.id);
		/* A new sampler knows no code. */
		if (!session->stop_cause &&
		    ((has_new_rate && session->samples) || config->rundown > old->rundown))
			consider_rundown(session, RUNDOWN_AT_RELOAD);
	}
}

void sessions_free(struct sessions *sessions)
{
	MAP_FOREACH (struct session, session, &sessions->by_id)
		session_release(session);
	MAP_FOREACH (struct message, lost, &sessions->lost)
		message_free(lost);
	map_free(&sessions->lost);
	free(sessions->sampling_problem);
	rundowns_free(&sessions->rundowns);
}
