#include "process/tracer.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"
#include "common/utf.h"

#define CHUNK_SIZE (256 << 10)
/* Without a byte, from a runtime that was asked to stop. A rundown pauses for seconds. */
#define STOP_PATIENCE (10 * SECOND)
#define RUNDOWN_PATIENCE (30 * SECOND)
/* For the last events of a runtime that cannot be asked. */
#define UNASKED_PATIENCE SECOND

static void ask(struct tracer *tracer);
static void be_patient(struct tracer *tracer);

static void advance(struct tracer *tracer, enum tracer_step step)
{
	tracer->step = step;
	if (tracer->advanced)
		tracer->advanced(tracer->context);
}

static void close_connection(struct tracer *tracer)
{
	watch_stop(&tracer->reply_watch);
	close_fd(&tracer->connection);
	buffer_free(&tracer->received);
}

void tracer_cut(struct tracer *tracer)
{
	if (tracer->step == TRACER_ENDED)
		return;
	tracer->needs_connection = false;
	close_connection(tracer);
	timer_stop(&tracer->timer);
	watch_stop(&tracer->stream_watch);
	/* Frees a runtime that is blocked in a write, whoever else holds the descriptor. */
	if (tracer->stream >= 0)
		shutdown(tracer->stream, SHUT_RDWR);
	close_fd(&tracer->stream);
	advance(tracer, TRACER_ENDED);
}

static void fail(struct tracer *tracer, int failure)
{
	tracer->failure = failure;
	tracer_cut(tracer);
}

static void on_timeout(void *context)
{
	struct tracer *tracer = context;

	if (tracer->step < TRACER_STREAMING)
		fail(tracer,
		     error_set(tracer->error, -ETIMEDOUT,
			       "it does not answer on its diagnostics socket: it is stopped or "
			       "hung, or another tool has blocked that socket"));
	else if (!tracer->data)
		tracer_cut(tracer);
	else if (!tracer->cannot_stop && await_readable(tracer->stream, 0) == 0)
		be_patient(tracer); /* it is we who were busy */
	else
		shutdown(tracer->stream, SHUT_RDWR); /* what the socket holds is still read */
}

static void be_patient(struct tracer *tracer)
{
	bool has_rundown = tracer->session.rundown != IPC_RUNDOWN_NONE;

	timer_start(&tracer->timer, tracer->event, has_rundown ? RUNDOWN_PATIENCE : STOP_PATIENCE,
		    on_timeout, tracer);
}

static void on_stream(void *context)
{
	static uint8_t chunk[CHUNK_SIZE];
	struct tracer *tracer = context;
	ssize_t size = recv(tracer->stream, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (size <= 0 || !tracer->data(tracer->context, span_of(chunk, (size_t)size)))
		tracer_cut(tracer);
	else if (tracer->step == TRACER_STOPPING && !tracer->cannot_stop)
		be_patient(tracer);
}

void tracer_adopt(struct tracer *tracer, int stream, uint64_t session_id)
{
	int r = 0;

	tracer->connection = -1;
	tracer->stream = stream;
	tracer->session_id = session_id;
	timer_stop(&tracer->timer);
	if (tracer->data)
		r = watch_start(&tracer->stream_watch, tracer->event, stream, on_stream, tracer);
	if (r < 0)
		fail(tracer,
		     error_set(tracer->error, r, "cannot read its trace: %s", strerror(-r)));
	else
		advance(tracer, TRACER_STREAMING);
}

static void note_runtime(struct tracer *tracer, const struct ipc_reply *reply)
{
	AUTO_BUFFER struct buffer version = { 0 };
	struct ipc_process_info info;

	if (ipc_reply_process_info(reply, &info))
		buffer_add_utf16(&version, info.runtime_version);
	size_t length = strspn(buffer_text(&version), "0123456789.-abcdefghijklmnopqrstuvwxyz");
	if (length <= RUNTIME_VERSION_LENGTH_MAX)
		memcpy(tracer->runtime, buffer_text(&version), length);
}

static enum ipc_collect_version newest_request(const char *runtime)
{
	long major = strtol(runtime, NULL, 10);

	if (major == 0 || major >= 10)
		return IPC_COLLECT_5;
	return major == 9 ? IPC_COLLECT_4 : IPC_COLLECT_2;
}

static void take_description(struct tracer *tracer, const struct ipc_reply *reply)
{
	note_runtime(tracer, reply);
	close_connection(tracer);
	tracer->version = newest_request(tracer->runtime);
	advance(tracer, TRACER_COLLECTING);
	if (tracer->step == TRACER_COLLECTING)
		ask(tracer);
}

/* Runtimes differ in how they refuse a request that they do not know, so any refusal counts. */
static void take_refusal(struct tracer *tracer, uint32_t code)
{
	const char *advice = code == IPC_ERROR_FAILED
				     ? "other tools may hold all its 64 trace sessions"
				     : ".NET 6 or later is needed";

	close_connection(tracer);
	if (tracer->must_stop)
		tracer_cut(tracer);
	else if (++tracer->version < IPC_COLLECT_VERSIONS)
		ask(tracer);
	else
		fail(tracer, error_set(tracer->error, -EPROTO,
				       "the runtime refused to trace: %s (0x%08x); %s",
				       ipc_error_text(code), code, advice));
}

/* The trace follows the reply, on the same connection. */
static void take_session(struct tracer *tracer, uint64_t session_id)
{
	int stream = take_fd(&tracer->connection);

	close_connection(tracer);
	tracer_adopt(tracer, stream, session_id);
	if (tracer->must_stop)
		tracer_stop(tracer);
}

/* -EAGAIN until the reply is whole. Reads not a byte beyond it. */
static int receive_reply(struct tracer *tracer, struct ipc_reply *reply)
{
	struct buffer *bytes = &tracer->received;
	int missing;

	while ((missing = ipc_reply_missing(buffer_span(bytes))) > 0) {
		ssize_t got = recv(tracer->connection, buffer_reserve(bytes, (size_t)missing),
				   (size_t)missing, MSG_DONTWAIT);

		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			return -EAGAIN;
		if (got <= 0)
			return error_set(tracer->error, -ECONNRESET,
					 "it closed its diagnostics connection without an answer");
		buffer_advance(bytes, (size_t)got);
	}
	struct span received = buffer_span(bytes);
	if (missing < 0 || ipc_reply_parse(&received, reply) < 0)
		return error_set(tracer->error, -EBADMSG,
				 "what answers on its diagnostics socket is not a .NET runtime");
	return 0;
}

static void on_reply(void *context)
{
	struct tracer *tracer = context;
	struct ipc_reply reply;
	uint64_t session_id;
	int r = receive_reply(tracer, &reply);

	if (r == -EAGAIN)
		return;
	/* A stop is answered once all is written, which a reader of the stream has yet to see. */
	if (tracer->step == TRACER_STOPPING && tracer->data)
		watch_stop(&tracer->reply_watch);
	else if (tracer->step == TRACER_STOPPING)
		tracer_cut(tracer);
	else if (r < 0)
		fail(tracer, r);
	else if (tracer->step == TRACER_DESCRIBING)
		take_description(tracer, &reply);
	else if (ipc_reply_session_id(&reply, &session_id))
		take_session(tracer, session_id);
	else
		take_refusal(tracer, reply.hresult);
}

static int build_request(const struct tracer *tracer, struct buffer *request)
{
	if (tracer->step == TRACER_COLLECTING)
		return ipc_request_collect(request, tracer->version, &tracer->session,
					   tracer->error);
	if (tracer->step == TRACER_DESCRIBING)
		ipc_request_process_info(request);
	else
		ipc_request_stop(request, tracer->session_id);
	return 0;
}

static int send_request(struct tracer *tracer)
{
	AUTO_BUFFER struct buffer request = { 0 };
	int r = build_request(tracer, &request);

	if (r < 0)
		return r;
	AUTO_CLOSE int fd = tracer->connect(tracer->context, tracer->error);
	if (fd < 0)
		return fd;
	/* The id of a session that has ended may be another tool's by now. */
	if (tracer->step == TRACER_STOPPING && has_hung_up(tracer->stream))
		return -EPIPE;
	/* A request is far smaller than an empty socket's buffer. */
	if (send(fd, request.data, request.size, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		return error_set(tracer->error, -ECONNRESET,
				 "cannot write to its diagnostics socket: %s", strerror(errno));
	r = watch_start(&tracer->reply_watch, tracer->event, fd, on_reply, tracer);
	if (r < 0)
		return error_set(tracer->error, r, "cannot await its answer: %s", strerror(-r));
	tracer->connection = take_fd(&fd);
	return 0;
}

static void ask(struct tracer *tracer)
{
	int r = send_request(tracer);

	tracer->needs_connection = r == -EAGAIN;
	if (r == 0 || r == -EAGAIN)
		return;
	if (tracer->step != TRACER_STOPPING) {
		fail(tracer, r);
		return;
	}
	tracer->cannot_stop = true;
	timer_start(&tracer->timer, tracer->event, tracer->data ? UNASKED_PATIENCE : 0, on_timeout,
		    tracer);
}

void tracer_start(struct tracer *tracer)
{
	tracer->connection = -1;
	tracer->stream = -1;
	if (tracer->answer_timeout > 0)
		timer_start(&tracer->timer, tracer->event, tracer->answer_timeout, on_timeout,
			    tracer);
	ask(tracer);
}

void tracer_retry(struct tracer *tracer)
{
	if (tracer->needs_connection)
		ask(tracer);
}

void tracer_run_until(struct tracer *tracer, enum tracer_step step)
{
	while (tracer->step < step) {
		int r = sd_event_run(tracer->event, UINT64_MAX);

		if (r < 0)
			fail(tracer, error_set(tracer->error, r, "the event loop failed: %s",
					       strerror(-r)));
	}
}

void tracer_stop(struct tracer *tracer)
{
	if (tracer->step == TRACER_STREAMING) {
		be_patient(tracer);
		advance(tracer, TRACER_STOPPING);
		ask(tracer);
	} else if (tracer->step == TRACER_COLLECTING && tracer->connection >= 0) {
		/* The runtime may have begun a session already, and only its reply has the id. */
		be_patient(tracer);
		tracer->must_stop = true;
	} else if (tracer->step < TRACER_STREAMING) {
		tracer_cut(tracer);
	}
}
