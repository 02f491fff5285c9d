#include "daemon/broker/requests.h"

#include "common/clock.h"
#include "common/utf.h"

#define CAUSE_LENGTH_MAX 400
/* Of files errands beyond their own life, for the request that they are on. */
#define LAST_REQUEST_TIME (10 * SECOND)
#define GROUP_TIME_LIMIT (5 * SECOND)
/* The share of errands that look-ups use, apart from any user's. */
#define GROUP_ERRANDS ((uid_t)-1)
/* The same for the files that queries read, so that those cannot use up a recording's. */
#define QUERY_ERRANDS ((uid_t)-2)
#define QUERY_ERRAND_LIFE (5 * SECOND)

/* What holds when a request comes. A session counts only if it was handed to this worker. */
enum condition {
	IS_STARTING = 1 << 0,
	IS_READY = 1 << 1,
	NAMES_SESSION = 1 << 2,
	NAMES_OPEN_SESSION = 1 << 3,
	NAMES_CLOSED_SESSION = 1 << 4,
	BRINGS_CHANNEL = 1 << 5,
};

struct request {
	struct facilities *facilities;
	struct sessions *sessions;
	const struct message *message;
	struct session *session; /* the one that its id names, or NULL */
};

static void note_waiting(const struct request *request)
{
	supervisor_note_waiting(request->facilities->supervisor);
}

static void note_ready(const struct request *request)
{
	supervisor_note_ready(request->facilities->supervisor);
}

static void note_heartbeat(const struct request *request)
{
	supervisor_note_heartbeat(request->facilities->supervisor);
}

static void note_crash(const struct request *request)
{
	supervisor_note_crash(request->facilities->supervisor, (pid_t)request->message->id);
}

static void close_session(const struct request *request)
{
	AUTO_BUFFER struct buffer cause = { 0 };

	buffer_add_valid_utf8(&cause, span_of_text(buffer_text(&request->message->payload)));
	buffer_truncate(&cause, utf8_prefix_length(buffer_text(&cause), CAUSE_LENGTH_MAX));
	session_close(request->session, buffer_text(&cause));
}

static void release_session(const struct request *request)
{
	session_release(request->session);
}

/* The errand checks each file. If it cannot be started, the worker finds its channel closed. */
static void serve_files(const struct request *request)
{
	struct process_view *view = session_view(request->session);
	struct facilities *facilities = request->facilities;
	int worker = request->message->fds[0];
	const struct errand_plan plan = {
		.keep = { worker, view->root, view->maps },
		.user = view->status.credentials.uid,
		.process = view->pid,
		.time_limit = FILES_ERRAND_LIFE + LAST_REQUEST_TIME,
		.is_urgent = true,
	};

	if (errand_fork(&facilities->spawner, &plan, NULL) > 0)
		errand_serve_files(view, &facilities->selection.config->source_roots, worker);
}

static void serve_assembly(const struct request *request)
{
	struct session *session = sessions_find_pid(request->sessions, request->message->id);
	struct process_view *view = session ? session_view(session) : NULL;
	int worker = request->message->fds[0];
	const struct errand_plan plan = {
		.keep = { worker, view ? view->root : 0, view ? view->maps : 0 },
		.user = QUERY_ERRANDS,
		.time_limit = QUERY_ERRAND_LIFE,
		.is_urgent = true,
	};

	if ((!view && request->message->id != 0) ||
	    errand_fork(&request->facilities->spawner, &plan, NULL) <= 0)
		return;
	if (view)
		errand_serve_files(view, NULL, worker);
	errand_serve_framework(worker);
}

static void check_group(const struct request *request)
{
	int worker = request->message->fds[0];
	const struct errand_plan plan = {
		.keep = { worker },
		.user = GROUP_ERRANDS,
		.time_limit = GROUP_TIME_LIMIT,
	};

	if (errand_fork(&request->facilities->spawner, &plan, NULL) > 0)
		errand_check_group((uid_t)request->message->id, worker);
}

static const struct {
	enum message_type type;
	unsigned needs; /* each of these conditions */
	void (*serve)(const struct request *request);
} allowed_requests[] = {
	{ MESSAGE_WAITING, IS_STARTING, note_waiting },
	{ MESSAGE_READY, IS_STARTING, note_ready },
	{ MESSAGE_HEARTBEAT, IS_READY, note_heartbeat },
	{ MESSAGE_CRASHED, IS_READY, note_crash },
	{ MESSAGE_STREAM_DROPPED, NAMES_OPEN_SESSION, close_session },
	{ MESSAGE_RELEASED, NAMES_CLOSED_SESSION, release_session },
	{ MESSAGE_SERVE_FILES, NAMES_SESSION | BRINGS_CHANNEL, serve_files },
	{ MESSAGE_SERVE_ASSEMBLY, IS_READY | BRINGS_CHANNEL, serve_assembly },
	{ MESSAGE_CHECK_GROUP, BRINGS_CHANNEL, check_group },
};

void request_serve(struct facilities *facilities, struct sessions *sessions,
		   const struct message *message)
{
	struct session *session = sessions_find_workers(sessions, message->id);
	unsigned holds = supervisor_is_ready(facilities->supervisor) ? IS_READY : IS_STARTING;

	if (session)
		holds |= NAMES_SESSION |
			 (session_is_open(session) ? NAMES_OPEN_SESSION : NAMES_CLOSED_SESSION);
	if (message->fd_count == 1)
		holds |= BRINGS_CHANNEL;
	for (size_t i = 0; i < ARRAY_LENGTH(allowed_requests); i++)
		if (allowed_requests[i].type == message->type &&
		    (allowed_requests[i].needs & ~holds) == 0)
			allowed_requests[i].serve(
				&(struct request){ facilities, sessions, message, session });
}
