#include "cli/capture/record_attach.h"

#include "cli/capture/inspect.h"
#include "common/io.h"
#include "process/diagnostics.h"
#include "process/other_runtimes.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#define CHUNK_SIZE (256 << 10)
#define ANSWER_TIMEOUT (10 * SECOND)
#define STOP_PATIENCE (30 * SECOND) /* without a byte; a rundown pauses for seconds */
#define REDRAW_MILLISECONDS 200

struct attachment {
	struct diagnostics_address address;
	struct trace_writer *writer;
	uint64_t session_id;
	int stream;
	int signals;
	int stopper; /* the connection that asked for the stop, while its reply is due */
	bool is_stopping;
	int64_t stop_time;
	int64_t deadline; /* for asking to stop, and then for giving up */
};

static int try_request(struct attachment *attachment, const struct buffer *request,
		       uint32_t *refusal, struct error *error)
{
	AUTO_CLOSE int fd = diagnostics_connect(&attachment->address, error);
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct ipc_reply reply;
	int result = fd;

	if (result >= 0)
		result = diagnostics_exchange(fd, buffer_span(request),
					      clock_monotonic() + ANSWER_TIMEOUT, &bytes, &reply,
					      error);
	if (result < 0)
		return result;
	*refusal = reply.hresult;
	if (!ipc_reply_session_id(&reply, &attachment->session_id))
		return error_set(error, -EPROTO, "it refuses to be traced: %s",
				 ipc_error_text(reply.hresult));
	attachment->stream = take_fd(&fd);
	return 0;
}

static int begin_trace(struct attachment *attachment, const struct ipc_session *session,
		       struct error *error)
{
	uint32_t refusal = IPC_ERROR_UNKNOWN_COMMAND;
	int result = -EPROTO;

	for (int version = 0;
	     version < IPC_COLLECT_VERSIONS && refusal == IPC_ERROR_UNKNOWN_COMMAND; version++) {
		AUTO_BUFFER struct buffer request = { 0 };

		refusal = 0;
		result = ipc_request_collect(&request, version, session, error);
		if (result >= 0)
			result = try_request(attachment, &request, &refusal, error);
	}
	return result;
}

/* The reply comes only once the stream has been drained, so it is not awaited. */
static void ask_to_stop(struct attachment *attachment)
{
	AUTO_BUFFER struct buffer request = { 0 };

	attachment->is_stopping = true;
	attachment->stop_time = clock_monotonic();
	attachment->deadline = attachment->stop_time + STOP_PATIENCE;
	attachment->stopper = diagnostics_connect(&attachment->address, NULL);
	ipc_request_stop(&request, attachment->session_id);
	if (attachment->stopper < 0 ||
	    send(attachment->stopper, request.data, request.size, MSG_NOSIGNAL) < 0)
		attachment->deadline = clock_monotonic() + SECOND;
}

/* Returns false at the stream's end. */
static bool read_stream(struct attachment *attachment)
{
	static uint8_t chunk[CHUNK_SIZE];
	struct trace_writer *writer = attachment->writer;
	ssize_t size = recv(attachment->stream, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (size <= 0)
		return size < 0 && (errno == EAGAIN || errno == EINTR);
	if (writer->failure == 0)
		trace_writer_add(writer, span_of(chunk, (size_t)size));
	if (attachment->is_stopping && attachment->stopper >= 0)
		attachment->deadline = clock_monotonic() + STOP_PATIENCE;
	return !trace_writer_has_ended(writer);
}

/* A first signal stops the trace, and a later one stops the waiting. */
static bool serve(struct attachment *attachment)
{
	struct pollfd watched[] = { { attachment->stream, POLLIN, 0 },
				    { attachment->signals, POLLIN, 0 } };
	int64_t left = MAX(attachment->deadline - clock_monotonic(), 0) / MILLISECOND;
	struct signalfd_siginfo info;
	bool is_time;

	poll(watched, ARRAY_LENGTH(watched), (int)MIN(left + 1, REDRAW_MILLISECONDS));
	if (watched[0].revents && !read_stream(attachment))
		return false;
	trace_writer_show_progress(attachment->writer);

	is_time = clock_monotonic() >= attachment->deadline;
	if (read(attachment->signals, &info, sizeof(info)) == sizeof(info)) {
		/* timeout(1) signals twice at once. */
		if (attachment->is_stopping && clock_monotonic() < attachment->stop_time + SECOND)
			return true;
		is_time = true;
	}
	if (attachment->is_stopping)
		return !is_time;
	if (is_time || attachment->writer->failure < 0)
		ask_to_stop(attachment);
	return true;
}

/* They stay blocked, so that a late one cannot end us before the file is whole. */
static int watch_signals(struct error *error)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return fd < 0 ? error_errno(error, "cannot watch for signals") : fd;
}

static int record_from(struct attachment *attachment, const struct ipc_session *session,
		       int64_t duration, struct error *error)
{
	AUTO_CLOSE int signals = watch_signals(error);
	int result = signals < 0 ? signals : begin_trace(attachment, session, error);

	if (result < 0)
		return result;
	attachment->signals = signals;
	attachment->stopper = -1;
	attachment->deadline = duration > 0 ? clock_monotonic() + duration : INT64_MAX;
	while (serve(attachment))
		continue;
	close_fd(&attachment->stream);
	close_fd(&attachment->stopper);
	return 0;
}

static void explain_absence(const struct inspected_process *process, struct error *error)
{
	const struct process_view *view = &process->view;
	const char *advice = other_runtime_of_process(view->pid);

	if (advice)
		error_format(error, "%s", advice);
	else if (!diagnostics_disabled_by(view) && !procfs_is_dotnet(view->pid))
		error_format(error,
			     "%s is not a .NET program; `inlinewatch ps` lists those that are",
			     process->facts.program);
	else
		diagnostics_explain_absence(view, error);
}

int record_attached(pid_t pid, const struct ipc_session *session, int64_t duration,
		    struct trace_writer *writer, struct error *error)
{
	CLEANUP(inspected_process_free) struct inspected_process process = INSPECTED_PROCESS_EMPTY;
	struct attachment attachment = { .writer = writer };
	AUTO_FREE char *path = NULL;
	int result = inspect_process(pid, &process, error);
	uid_t uid = process.status.credentials.uid;

	if (result >= 0)
		result = process_view_check_access(&process.view, uid, error);
	if (result < 0)
		return result;

	path = diagnostics_socket_path(&process.view, process.status.inner_pid);
	attachment.address = (struct diagnostics_address){ process.view.root, path, pid, uid };
	result = record_from(&attachment, session, duration, error);
	if (result == -ENOENT || result == -ECONNREFUSED)
		explain_absence(&process, error);
	return result;
}
