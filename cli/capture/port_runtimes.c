#include "cli/capture/port_runtimes.h"

#include "cli/capture/inspect.h"
#include "cli/command.h"
#include "common/io.h"
#include "common/utf.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#define CHUNK_SIZE (256 << 10)
#define EVENTS_PER_ROUND 16

/* The next request. Each takes a connection of its own, which the runtime opens in turn. */
enum step {
	STEP_DESCRIBE,
	STEP_COLLECT,
	STEP_RESUME,
	STEP_STOP,
	STEP_NONE,
};

struct runtime {
	pid_t pid;
	enum step step;
	enum ipc_collect_version version;
	uint64_t session_id;
	void *stream;		   /* the handler's */
	struct connection *idle;   /* awaits our next request */
	struct connection *asking; /* awaits a reply */
	struct connection *trace;
};

struct connection {
	int fd;
	struct runtime *runtime; /* NULL until it has advertised itself */
	struct buffer received;
};

int port_runtimes_open(struct port_runtimes *port, int listener, struct error *error)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = listener };

	port->listener = listener;
	port->poller = epoll_create1(EPOLL_CLOEXEC);
	if (port->poller < 0 || epoll_ctl(port->poller, EPOLL_CTL_ADD, listener, &event) < 0)
		return error_errno(error, "cannot watch the diagnostic port");
	return 0;
}

static void end_stream(struct port_runtimes *port, struct runtime *runtime)
{
	if (!runtime->stream)
		return;
	port->tracing--;
	port->handler->ended(port->handler, TAKE(runtime->stream));
}

static void close_connection(struct port_runtimes *port, struct connection *connection)
{
	struct runtime *runtime = connection->runtime;

	/* Frees a runtime that is blocked on a write, whoever else holds the descriptor. */
	shutdown(connection->fd, SHUT_RDWR);
	epoll_ctl(port->poller, EPOLL_CTL_DEL, connection->fd, NULL);
	close(connection->fd);
	if (runtime && runtime->idle == connection)
		runtime->idle = NULL;
	if (runtime && runtime->asking == connection)
		runtime->asking = NULL;
	if (runtime && runtime->trace == connection) {
		runtime->trace = NULL;
		end_stream(port, runtime);
	}
	buffer_free(&connection->received);
	map_remove(&port->connections, connection);
}

/* Returns false if there is nothing to ask at present. */
static bool build_request(struct port_runtimes *port, struct runtime *runtime,
			  struct buffer *request)
{
	const struct ipc_session *session = port->options->session;

	if (port->is_stopping && runtime->step < STEP_RESUME) {
		end_stream(port, runtime);
		runtime->step = STEP_RESUME;
	}
	if (runtime->step == STEP_DESCRIBE)
		ipc_request_process_info(request);
	else if (runtime->step == STEP_COLLECT && session)
		ipc_request_collect(request, runtime->version, session, NULL);
	else if (runtime->step == STEP_COLLECT)
		ipc_request_inlining(request, runtime->version, LAUNCH_BUFFER_MB);
	else if (runtime->step == STEP_RESUME)
		ipc_request_resume(request);
	else if (runtime->step == STEP_STOP && port->is_stopping && runtime->trace)
		ipc_request_stop(request, runtime->session_id);
	return request->size > 0;
}

static void ask_next(struct port_runtimes *port, struct runtime *runtime)
{
	AUTO_BUFFER struct buffer request = { 0 };

	if (!runtime->idle || runtime->asking || !build_request(port, runtime, &request))
		return;
	runtime->asking = TAKE(runtime->idle);
	/* An empty socket has room for any request. A failure shows as the connection's end. */
	send(runtime->asking->fd, request.data, request.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void offer_process(struct port_runtimes *port, struct runtime *runtime,
			  const struct ipc_reply *reply)
{
	CLEANUP(inspected_process_free)
	struct inspected_process inspected = INSPECTED_PROCESS_EMPTY;
	struct launched_process process = { .pid = runtime->pid };
	AUTO_BUFFER struct buffer version = { 0 };
	struct ipc_process_info info;

	process.is_command = runtime->pid == port->command;
	if (inspect_process(runtime->pid, &inspected, NULL) < 0)
		return;
	if (!port->options->sdk_tools && (process_is_sdk_command(&inspected) ||
					  (process_is_in_sdk(&inspected) && !process.is_command))) {
		port->skipped_tools++;
		return;
	}

	process.facts = inspected.facts;
	process.facts.from_start = true;
	if (reply && ipc_reply_process_info(reply, &info) && info.runtime_version.size > 0) {
		buffer_add_utf16(&version, info.runtime_version);
		buffer_truncate(&version, strcspn(buffer_text(&version), "+"));
		process.facts.runtime = buffer_text(&version);
	}
	runtime->stream = port->handler->started(port->handler, &process);
	port->tracing += runtime->stream != NULL;
}

/* Returns whether the trace follows. */
static bool take_collect_reply(struct port_runtimes *port, struct runtime *runtime,
			       const struct ipc_reply *reply)
{
	if (reply && reply->hresult == IPC_ERROR_UNKNOWN_COMMAND &&
	    runtime->version + 1 < IPC_COLLECT_VERSIONS) {
		runtime->version++;
		return false;
	}
	runtime->step = STEP_RESUME;
	if (reply && ipc_reply_session_id(reply, &runtime->session_id)) {
		port->traced++;
		return true;
	}
	if (reply)
		command_note("process %d refused to be traced: %s", runtime->pid,
			     ipc_error_text(reply->hresult));
	end_stream(port, runtime);
	return false;
}

/* `reply` is NULL if none came. Whatever fails, the steps lead on to the resumption. */
static void take_reply(struct port_runtimes *port, struct connection *connection,
		       const struct ipc_reply *reply)
{
	struct runtime *runtime = connection->runtime;

	runtime->asking = NULL;
	if (runtime->step == STEP_DESCRIBE) {
		offer_process(port, runtime, reply);
		runtime->step = runtime->stream ? STEP_COLLECT : STEP_RESUME;
	} else if (runtime->step == STEP_COLLECT) {
		if (take_collect_reply(port, runtime, reply))
			runtime->trace = connection;
	} else {
		runtime->step = runtime->step == STEP_RESUME ? STEP_STOP : STEP_NONE;
	}
	if (runtime->trace != connection)
		close_connection(port, connection);
	ask_next(port, runtime);
}

/* Returns false at the connection's end. */
static bool receive(struct connection *connection, size_t wanted)
{
	ssize_t size = recv(connection->fd, buffer_reserve(&connection->received, wanted), wanted,
			    MSG_DONTWAIT);

	if (size > 0)
		buffer_advance(&connection->received, (size_t)size);
	return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

static void read_reply(struct port_runtimes *port, struct connection *connection)
{
	int missing = ipc_reply_missing(buffer_span(&connection->received));
	bool is_open = missing > 0 && receive(connection, (size_t)missing);
	struct span received = buffer_span(&connection->received);
	struct ipc_reply reply;
	int result = ipc_reply_parse(&received, &reply);

	if (result == 0)
		take_reply(port, connection, &reply);
	else if (result != -EAGAIN || !is_open)
		take_reply(port, connection, NULL);
}

static void introduce(struct port_runtimes *port, struct connection *connection,
		      struct runtime *runtime)
{
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);

	getsockopt(connection->fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	runtime->pid = peer.pid;
	if (peer.pid <= 0 || (peer.uid != geteuid() && !process_descends(peer.pid, port->keeper)))
		runtime->step = STEP_RESUME;
}

static void read_advertisement(struct port_runtimes *port, struct connection *connection)
{
	bool is_open = receive(connection, IPC_ADVERTISE_SIZE - connection->received.size);
	struct ipc_advertise advertise;
	int result = ipc_advertise_parse(buffer_span(&connection->received), &advertise);
	struct runtime *runtime;
	bool is_new;

	if (result < 0) {
		if (result != -EAGAIN || !is_open)
			close_connection(port, connection);
		return;
	}
	buffer_clear(&connection->received);
	runtime = map_ensure(&port->runtimes, advertise.cookie, sizeof(advertise.cookie),
			     sizeof(*runtime), &is_new);
	if (is_new)
		introduce(port, connection, runtime);
	if (runtime->idle)
		close_connection(port, runtime->idle);
	connection->runtime = runtime;
	runtime->idle = connection;
	ask_next(port, runtime);
}

static void read_trace(struct port_runtimes *port, struct connection *connection)
{
	static uint8_t chunk[CHUNK_SIZE];
	ssize_t size = recv(connection->fd, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (size > 0)
		port->bytes += (uint64_t)size;
	if (size <= 0 || port->handler->data(port->handler, connection->runtime->stream,
					     span_of(chunk, (size_t)size)) < 0)
		close_connection(port, connection);
}

static void accept_connection(struct port_runtimes *port)
{
	AUTO_CLOSE int fd = accept4(port->listener, NULL, NULL, SOCK_CLOEXEC);
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	struct connection *connection;

	if (fd < 0 || epoll_ctl(port->poller, EPOLL_CTL_ADD, fd, &event) < 0)
		return;
	connection = map_ensure_id(&port->connections, (uint64_t)fd, sizeof(*connection), NULL);
	connection->fd = take_fd(&fd);
}

static void serve_connection(struct port_runtimes *port, struct connection *connection)
{
	struct runtime *runtime = connection->runtime;

	if (!runtime)
		read_advertisement(port, connection);
	else if (runtime->trace == connection)
		read_trace(port, connection);
	else if (runtime->asking == connection)
		read_reply(port, connection);
	else
		close_connection(port, connection);
}

void port_runtimes_serve(struct port_runtimes *port)
{
	struct epoll_event events[EVENTS_PER_ROUND];
	int count = epoll_wait(port->poller, events, EVENTS_PER_ROUND, 0);
	bool has_caller = false;

	for (int i = 0; i < count; i++) {
		struct connection *connection =
			map_find_id(&port->connections, (uint64_t)events[i].data.fd);

		if (connection)
			serve_connection(port, connection);
		has_caller |= events[i].data.fd == port->listener;
	}
	/* Last, so that no event of this round meets a reused descriptor. */
	if (has_caller)
		accept_connection(port);
}

void port_runtimes_stop(struct port_runtimes *port)
{
	port->is_stopping = true;
	MAP_FOREACH (struct runtime, runtime, &port->runtimes) {
		if (runtime->step == STEP_COLLECT && !runtime->asking)
			end_stream(port, runtime);
		ask_next(port, runtime);
	}
}

void port_runtimes_close(struct port_runtimes *port)
{
	MAP_FOREACH (struct connection, connection, &port->connections)
		close_connection(port, connection);
	MAP_FOREACH (struct runtime, runtime, &port->runtimes)
		end_stream(port, runtime);
	map_free(&port->connections);
	map_free(&port->runtimes);
	close_fd(&port->poller);
}
