#include "process/port.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/map.h"
#include "common/system.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>

/* With the way back to the port, well within the second that is promised. */
#define HOLD_LIMIT (700 * MILLISECOND)
#define SILENCE_LIMIT (5 * SECOND)
#define ACCEPT_PAUSE (50 * MILLISECOND)
#define CLOSING_PATIENCE (200 * MILLISECOND)
#define CONNECTIONS_MAX 4096
#define CONNECTIONS_OF_USER_MAX 1024

enum runtime_state {
	RUNTIME_HELD,
	RUNTIME_DUE, /* to be resumed on its next connection */
	RUNTIME_RESUMED,
};

struct runtime {
	struct port *port;
	struct port_caller caller;
	uid_t user;
	enum runtime_state state;
	struct connection *unused;
	struct timer timer; /* ends the hold; after that, forgets a runtime that stays away */
};

struct connection {
	struct port *port;
	int fd;
	struct ucred peer;
	struct watch watch;
	struct timer timer;
	uint8_t greeting[IPC_ADVERTISE_SIZE];
	size_t received;
	struct runtime *runtime; /* while this is its unused connection */
};

struct port {
	sd_event *event;
	struct port_hooks hooks;
	char *path; /* NULL unless it is public */
	struct stat file;
	int listener;
	struct watch watch;
	struct timer pause;
	struct map connections; /* by descriptor */
	struct map runtimes;	/* by caller, the oldest first */
};

static void send_resume(int fd)
{
	AUTO_BUFFER struct buffer request = { 0 };

	ipc_request_resume(&request);
	send(fd, request.data, request.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void forget_runtime(void *context)
{
	struct runtime *runtime = context;

	timer_stop(&runtime->timer);
	map_remove(&runtime->port->runtimes, runtime);
}

static void unlink_from_runtime(struct connection *connection)
{
	struct runtime *runtime = TAKE(connection->runtime);

	if (!runtime)
		return;
	runtime->unused = NULL;
	if (runtime->state != RUNTIME_HELD)
		timer_start(&runtime->timer, runtime->port->event, SILENCE_LIMIT, forget_runtime,
			    runtime);
}

static int release_connection(struct connection *connection)
{
	int fd = connection->fd;

	unlink_from_runtime(connection);
	watch_stop(&connection->watch);
	timer_stop(&connection->timer);
	map_remove(&connection->port->connections, connection);
	return fd;
}

static void close_connection(void *connection)
{
	close(release_connection(connection));
}

/* The connection stays open for the reply. */
static void resume(struct runtime *runtime)
{
	struct connection *connection = runtime->unused;
	sd_event *event = runtime->port->event;

	runtime->state = connection ? RUNTIME_RESUMED : RUNTIME_DUE;
	timer_start(&runtime->timer, event, SILENCE_LIMIT, forget_runtime, runtime);
	if (!connection)
		return;
	send_resume(connection->fd);
	unlink_from_runtime(connection);
	timer_start(&connection->timer, event, SILENCE_LIMIT, close_connection, connection);
}

static void on_overdue(void *context)
{
	struct runtime *runtime = context;
	const struct port_hooks *hooks = &runtime->port->hooks;

	resume(runtime);
	hooks->overdue(hooks->context, runtime->caller.pid);
}

static void on_arrival(struct runtime *runtime)
{
	const struct port_hooks *hooks = &runtime->port->hooks;

	if (hooks->overdue)
		timer_start(&runtime->timer, runtime->port->event, HOLD_LIMIT, on_overdue, runtime);
	bool holds = runtime->caller.pid && hooks->arrived &&
		     hooks->arrived(hooks->context, &runtime->caller, runtime->user);
	if (!holds && runtime->state == RUNTIME_HELD)
		resume(runtime);
}

static void on_greeted(struct connection *connection, const struct ipc_advertise *greeting)
{
	struct port *port = connection->port;
	struct port_caller caller = { .pid = connection->peer.pid };
	bool is_new;

	memcpy(caller.cookie, greeting->cookie, IPC_COOKIE_SIZE);
	struct runtime *runtime =
		map_ensure(&port->runtimes, &caller, sizeof(caller), sizeof(*runtime), &is_new);
	if (is_new)
		*runtime = (struct runtime){ .port = port,
					     .caller = caller,
					     .user = connection->peer.uid,
					     .state = RUNTIME_HELD };
	if (runtime->unused)
		close_connection(runtime->unused);
	runtime->unused = connection;
	connection->runtime = runtime;
	timer_stop(&connection->timer);

	if (runtime->state == RUNTIME_RESUMED)
		timer_stop(&runtime->timer);
	if (is_new)
		on_arrival(runtime);
	else if (runtime->state == RUNTIME_DUE)
		resume(runtime);
	else if (port->hooks.reconnected)
		port->hooks.reconnected(port->hooks.context, &caller);
}

static void on_readable(void *context)
{
	struct connection *connection = context;
	struct ipc_advertise greeting;
	uint8_t bytes[256];
	ssize_t got = recv(connection->fd, bytes, sizeof(bytes), 0);

	/* After its greeting a runtime sends only the reply to a resume, and then hangs up. */
	if (got <= 0 || (size_t)got > IPC_ADVERTISE_SIZE - connection->received) {
		close_connection(connection);
		return;
	}
	memcpy(connection->greeting + connection->received, bytes, (size_t)got);
	connection->received += (size_t)got;
	int r = ipc_advertise_parse(span_of(connection->greeting, connection->received), &greeting);
	if (r == 0)
		on_greeted(connection, &greeting);
	else if (r != -EAGAIN)
		close_connection(connection);
}

static bool has_room(const struct port *port, uid_t user)
{
	size_t of_user = 0;

	MAP_FOREACH (struct connection, connection, &port->connections)
		of_user += connection->peer.uid == user;
	MAP_FOREACH (struct runtime, runtime, &port->runtimes)
		of_user += runtime->user == user && !runtime->unused;
	return of_user < CONNECTIONS_OF_USER_MAX &&
	       map_count(&port->connections) < CONNECTIONS_MAX &&
	       map_count(&port->runtimes) < CONNECTIONS_MAX;
}

/* A runtime gives up a connection on which its greeting cannot be written. */
static void resume_and_close(int fd, int64_t patience)
{
	await_readable(fd, patience);
	send_resume(fd);
	close(fd);
}

static void accept_again(void *context)
{
	struct port *port = context;

	watch_pause(&port->watch, false);
}

static void on_connection(void *context)
{
	struct port *port = context;
	int fd = accept4(port->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct ucred peer;

	if (fd < 0) {
		watch_pause(&port->watch, true);
		timer_start(&port->pause, port->event, ACCEPT_PAUSE, accept_again, port);
		return;
	}
	if (read_peer(fd, &peer) < 0 || (port->path && !has_room(port, peer.uid))) {
		resume_and_close(fd, 0);
		return;
	}
	struct connection *connection =
		map_ensure_id(&port->connections, (uint64_t)fd, sizeof(*connection), NULL);
	*connection = (struct connection){ .port = port, .fd = fd, .peer = peer };
	timer_start(&connection->timer, port->event, SILENCE_LIMIT, close_connection, connection);
	if (watch_start(&connection->watch, port->event, fd, on_readable, connection) < 0)
		resume_and_close(release_connection(connection), 0);
}

static int remove_stale_socket(const struct sockaddr_un *address, struct error *error)
{
	const char *path = address->sun_path;
	struct stat status;

	if (lstat(path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return error_set(error, -EEXIST, "%s exists and is not a socket", path);
	AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0 ||
	    errno == EAGAIN)
		return error_set(error, -EADDRINUSE, "another program listens on %s", path);
	if (errno != ECONNREFUSED || unlink(path) < 0)
		return error_errno(error, "cannot replace %s", path);
	return 0;
}

int port_listen(const char *path, struct error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	int r = remove_stale_socket(&address, error);
	if (r < 0)
		return r;
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return error_errno(error, "cannot make a socket");

	/* Any user's program may connect: that offers its own events, and gives it nothing. */
	mode_t mask = umask(0111);
	r = bind(fd, (struct sockaddr *)&address, sizeof(address));
	umask(mask);
	if (r < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno(error, "cannot listen on %s", path);
	return take_fd(&fd);
}

int port_open(sd_event *event, int listener, const char *public_path,
	      const struct port_hooks *hooks, struct port **opened, struct error *error)
{
	struct port *port = xmalloc(sizeof(*port));

	*port = (struct port){
		.event = event, .hooks = *hooks, .path = xstrdup(public_path), .listener = listener
	};
	if (public_path)
		lstat(public_path, &port->file);
	int r = watch_start(&port->watch, event, listener, on_connection, port);
	if (r < 0) {
		port_close(port);
		return error_set(error, r, "diagnostic port: %s", strerror(-r));
	}
	*opened = port;
	return 0;
}

static bool expects_connection(const struct port *port)
{
	MAP_FOREACH (struct runtime, runtime, &port->runtimes)
		if (runtime->state != RUNTIME_RESUMED && !runtime->unused)
			return true;
	return false;
}

/* Also those that are between two connections, or that we have yet to accept. */
static void resume_all(struct port *port)
{
	int64_t end = clock_monotonic() + CLOSING_PATIENCE;
	int64_t accept_until = expects_connection(port) ? end : 0;

	MAP_FOREACH (struct connection, connection, &port->connections) {
		bool greeted = connection->received == IPC_ADVERTISE_SIZE;
		bool may_wait =
			connection->runtime && connection->runtime->state != RUNTIME_RESUMED;
		int fd = release_connection(connection);

		if (!greeted || may_wait)
			resume_and_close(fd, greeted ? 0 : end - clock_monotonic());
		else
			close(fd);
	}
	while (clock_monotonic() < end &&
	       await_readable(port->listener, accept_until - clock_monotonic()) == 0) {
		int fd = accept4(port->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd >= 0)
			resume_and_close(fd, end - clock_monotonic());
	}
}

void port_close(struct port *port)
{
	struct stat present;

	if (!port)
		return;
	resume_all(port);
	if (port->path && lstat(port->path, &present) == 0 && present.st_dev == port->file.st_dev &&
	    present.st_ino == port->file.st_ino)
		unlink(port->path);
	MAP_FOREACH (struct runtime, runtime, &port->runtimes)
		forget_runtime(runtime);
	watch_stop(&port->watch);
	timer_stop(&port->pause);
	close(port->listener);
	free(port->path);
	free(port);
}

/* The newest, as the others may be from before an exec, or of an earlier owner of the pid. */
static struct runtime *find_runtime(const struct port *port, pid_t pid, const uint8_t *cookie)
{
	struct runtime *found = NULL;

	if (!port)
		return NULL;
	MAP_FOREACH (struct runtime, runtime, &port->runtimes)
		if (runtime->caller.pid == pid &&
		    (!cookie || memcmp(runtime->caller.cookie, cookie, IPC_COOKIE_SIZE) == 0))
			found = runtime;
	return found;
}

bool port_is_holding(const struct port *port, pid_t pid)
{
	const struct runtime *runtime = find_runtime(port, pid, NULL);

	return runtime && runtime->state == RUNTIME_HELD;
}

size_t port_count_unseen(const struct port *port)
{
	size_t count = 0;

	if (!port)
		return 0;
	MAP_FOREACH (struct runtime, runtime, &port->runtimes)
		count += runtime->caller.pid == 0;
	return count;
}

void port_resume(struct port *port, pid_t pid, const uint8_t *cookie)
{
	struct runtime *runtime = find_runtime(port, pid, cookie);

	if (runtime && runtime->state == RUNTIME_HELD)
		resume(runtime);
}

int port_take_connection(struct port *port, pid_t pid, const uint8_t *cookie)
{
	struct runtime *runtime = find_runtime(port, pid, cookie);

	return runtime && runtime->unused ? release_connection(runtime->unused) : -EAGAIN;
}
