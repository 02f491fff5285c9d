#include "cli/capture/keeper.h"

#include "common/io.h"
#include "common/map.h"
#include "common/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#define PORTS_VARIABLE "DOTNET_DiagnosticPorts"
#define FOLDER_TEMPLATE "/inlinewatch-XXXXXX"
#define FIRST_SPARE_FD 10
#define EXIT_CANNOT_RUN 127

/* From the keeper: one when the command has started, and one when it has exited. */
struct keeper_message {
	pid_t command;
	int start_errno;
	int wait_status;
	int has_descendants;
};

/* The keeper's descriptors. Connections of runtimes follow them. */
enum {
	WATCH_SIGNALS,
	WATCH_CONTROL,
	WATCH_LISTENER,
	WATCH_CONNECTIONS,
};

struct keeping {
	const struct diagnostic_port *port;
	pid_t command; /* 0 once it has exited */
	struct pollfd *watched;
	size_t n_watched;
	size_t capacity;
	struct map resumed; /* by cookie */
	bool has_children;
};

/* The runtime splits the variable at commas and semicolons. */
static const char *port_parent(const struct diagnostic_port *port)
{
	const char *folder = getenv("TMPDIR");

	if (!folder || folder[0] != '/' || strpbrk(folder, ",;") ||
	    strlen(folder) + sizeof(FOLDER_TEMPLATE) > sizeof(port->folder) ||
	    access(folder, W_OK | X_OK) < 0)
		return "/tmp";
	return folder;
}

static void port_remove(const struct diagnostic_port *port)
{
	unlink(port->path);
	rmdir(port->folder);
}

/* A descendant that changes its user must still get in to be resumed. So the socket is open to all,
 * under a name that only the command's environment reveals. */
static int port_listen(struct diagnostic_port *port, struct error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	uint64_t secret;

	if (listener < 0 || getrandom(&secret, sizeof(secret), 0) < 0)
		return error_errno(error, "cannot make a diagnostic port");
	snprintf(port->path, sizeof(port->path), "%s/%016" PRIx64, port->folder, secret);
	memcpy(address.sun_path, port->path, sizeof(address.sun_path));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(port->path, 0666) < 0 || chmod(port->folder, 0711) < 0 ||
	    listen(listener, SOMAXCONN) < 0)
		return error_errno(error, "cannot listen on %s", port->path);
	port->listener = take_fd(&listener);
	return 0;
}

static int port_open(struct diagnostic_port *port, struct error *error)
{
	const char *parent = port_parent(port);
	int result;

	snprintf(port->folder, sizeof(port->folder), "%s" FOLDER_TEMPLATE, parent);
	if (!mkdtemp(port->folder))
		return error_errno(error, "cannot make a folder in %s", parent);
	result = port_listen(port, error);
	if (result < 0)
		port_remove(port);
	return result;
}

static void set_environment(const struct launch_options *options, const char *port_path)
{
	AUTO_FREE char *ports = NULL;
	const char *others;

	for (size_t i = 0; options->environment && i < options->environment->count; i++)
		putenv(options->environment->items[i]);
	others = getenv(PORTS_VARIABLE);
	if (others && *others)
		ports = xasprintf("%s;%s,suspend", others, port_path);
	else
		ports = xasprintf("%s,suspend", port_path);
	setenv(PORTS_VARIABLE, ports, 1);
}

/* In two steps, since one's `to` may be another's `from`. */
static int place_descriptors(const struct launch_options *options)
{
	int moved[FIRST_SPARE_FD];
	size_t count = MIN(options->n_descriptors, ARRAY_LENGTH(moved));

	for (size_t i = 0; i < count; i++)
		moved[i] = fcntl(options->descriptors[i].from, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	for (size_t i = 0; i < count; i++) {
		if (moved[i] < 0 || dup2(moved[i], options->descriptors[i].to) < 0)
			return -1;
	}
	return 0;
}

static _Noreturn void become_command(const struct launch_options *options, const char *port_path,
				     const sigset_t *signal_mask, int failure_pipe)
{
	int report = fcntl(failure_pipe, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int cause;

	set_environment(options, port_path);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	if (place_descriptors(options) == 0)
		execvp(options->command[0], options->command);
	cause = errno;
	io_write_all(report, span_of(&cause, sizeof(cause)));
	_exit(EXIT_CANNOT_RUN);
}

static struct keeper_message start_command(const struct launch_options *options,
					   const char *port_path, const sigset_t *signal_mask)
{
	struct keeper_message started = { 0 };
	int failure_pipe[2];

	if (pipe2(failure_pipe, O_CLOEXEC) < 0)
		return (struct keeper_message){ .start_errno = errno };
	started.command = fork();
	if (started.command == 0)
		become_command(options, port_path, signal_mask, failure_pipe[1]);
	if (started.command < 0)
		started.start_errno = errno;
	close(failure_pipe[1]);
	if (read(failure_pipe[0], &started.start_errno, sizeof(started.start_errno)) < 0)
		started.start_errno = errno;
	close(failure_pipe[0]);
	return started;
}

/* The keeper may outlive us, and must hold open neither our output nor the database's lock. */
static void close_all_but(int first, int second)
{
	close_other_fds((const int[]){ first, second }, 2);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fd != first && fd != second)
			close(fd);
	}
}

static void watch(struct keeping *keeping, int fd, short events)
{
	ARRAY_APPEND(keeping->watched, keeping->n_watched, keeping->capacity,
		     (struct pollfd){ .fd = fd, .events = events });
}

static void reap_children(struct keeping *keeping)
{
	struct keeper_message exited = { 0 };
	int status;
	pid_t child;

	while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
		if (child == keeping->command)
			exited = (struct keeper_message){ .command = child, .wait_status = status };
	}
	keeping->has_children = child == 0;
	if (exited.command == 0)
		return;
	keeping->command = 0;
	exited.has_descendants = keeping->has_children;
	send(keeping->watched[WATCH_CONTROL].fd, &exited, sizeof(exited), MSG_NOSIGNAL);
}

static bool is_released(const struct keeping *keeping)
{
	return keeping->watched[WATCH_CONTROL].fd < 0;
}

static void read_signal(struct keeping *keeping)
{
	struct signalfd_siginfo info;

	if (read(keeping->watched[WATCH_SIGNALS].fd, &info, sizeof(info)) != sizeof(info))
		return;
	reap_children(keeping);
	if (info.ssi_signo == SIGTERM && is_released(keeping))
		keeping->has_children = false;
}

static void read_control(struct keeping *keeping)
{
	int *control = &keeping->watched[WATCH_CONTROL].fd;
	int signal_number;

	if (recv(*control, &signal_number, sizeof(signal_number), 0) != sizeof(signal_number)) {
		close_fd(control);
		keeping->watched[WATCH_LISTENER].fd = keeping->port->listener;
	} else if (keeping->command > 0) {
		kill(keeping->command, signal_number);
	}
}

/* Returns false at its end. A runtime calls again as soon as a connection closes, so the one after
 * its resumption is held. */
static bool serve_runtime(struct keeping *keeping, int connection)
{
	AUTO_BUFFER struct buffer request = { 0 };
	struct ipc_advertise advertise;
	uint8_t bytes[IPC_ADVERTISE_SIZE];
	ssize_t size = recv(connection, bytes, sizeof(bytes), MSG_DONTWAIT);
	bool is_new;

	if (size <= 0)
		return false;
	if (ipc_advertise_parse(span_of(bytes, (size_t)size), &advertise) < 0)
		return true;
	map_ensure(&keeping->resumed, advertise.cookie, sizeof(advertise.cookie), 1, &is_new);
	if (is_new) {
		ipc_request_resume(&request);
		send(connection, request.data, request.size, MSG_NOSIGNAL);
	}
	return true;
}

static void keep_one_round(struct keeping *keeping)
{
	if (poll(keeping->watched, keeping->n_watched, -1) < 0)
		return;
	for (size_t i = keeping->n_watched; i-- > WATCH_CONNECTIONS;) {
		struct pollfd *connection = &keeping->watched[i];

		if (connection->revents && !serve_runtime(keeping, connection->fd)) {
			close(connection->fd);
			*connection = keeping->watched[--keeping->n_watched];
		}
	}
	if (keeping->watched[WATCH_SIGNALS].revents)
		read_signal(keeping);
	if (keeping->watched[WATCH_CONTROL].revents)
		read_control(keeping);
	if (keeping->watched[WATCH_LISTENER].revents) {
		int connection = accept4(keeping->port->listener, NULL, NULL, SOCK_CLOEXEC);

		if (connection >= 0)
			watch(keeping, connection, POLLIN);
	}
}

static _Noreturn void become_keeper(const struct diagnostic_port *port, int control,
				    const struct launch_options *options,
				    const sigset_t *signal_mask)
{
	struct keeping keeping = { .port = port };
	struct keeper_message started;
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_NAME, "inlinewatch-run");

	started = start_command(options, port->path, signal_mask);
	close_all_but(control, port->listener);
	send(control, &started, sizeof(started), MSG_NOSIGNAL);
	keeping.command = MAX(started.command, 0);
	keeping.has_children = started.start_errno == 0;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGTERM);
	watch(&keeping, signalfd(-1, &signals, SFD_CLOEXEC), POLLIN);
	watch(&keeping, control, POLLIN);
	watch(&keeping, -1, POLLIN);
	while (keeping.has_children || !is_released(&keeping))
		keep_one_round(&keeping);
	port_remove(port);
	_exit(0);
}

static bool receive_message(struct keeper *keeper, struct keeper_message *message)
{
	return TEMP_FAILURE_RETRY(recv(keeper->control, message, sizeof(*message), 0)) ==
	       sizeof(*message);
}

static int fork_keeper(struct keeper *keeper, const struct launch_options *options,
		       const sigset_t *signal_mask, struct error *error)
{
	const char *name = options->command[0];
	struct keeper_message started;
	int control[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0)
		return error_errno(error, "cannot start %s", name);
	fflush(NULL);
	keeper->control = control[0];
	keeper->pid = fork();
	if (keeper->pid == 0)
		become_keeper(&keeper->port, control[1], options, signal_mask);
	close_fd(&control[1]);
	if (keeper->pid < 0 || !receive_message(keeper, &started))
		return error_errno(error, "cannot start %s", name);
	if (started.start_errno != 0)
		return error_set(error, started.start_errno == ENOENT ? -ENOENT : -ENOEXEC,
				 "cannot run %s: %s", name, strerror(started.start_errno));
	keeper->command = started.command;
	keeper->is_running = true;
	return 0;
}

int keeper_start(struct keeper *keeper, const struct launch_options *options,
		 const sigset_t *signal_mask, struct error *error)
{
	int result;

	*keeper = (struct keeper){ .control = -1 };
	if (port_open(&keeper->port, error) < 0)
		return -EIO;
	result = fork_keeper(keeper, options, signal_mask, error);
	if (result < 0)
		keeper_release(keeper);
	return result;
}

void keeper_signal(struct keeper *keeper, int signal_number)
{
	if (keeper->is_running)
		send(keeper->control, &signal_number, sizeof(signal_number), MSG_NOSIGNAL);
}

void keeper_collect(struct keeper *keeper)
{
	struct keeper_message exited;

	/* Only SIGKILL ends the keeper early, and that usually hits the whole group. */
	if (!receive_message(keeper, &exited))
		exited = (struct keeper_message){ .wait_status = SIGKILL };
	keeper->is_running = false;
	keeper->wait_status = exited.wait_status;
	keeper->has_descendants = exited.has_descendants;
}

void keeper_release(struct keeper *keeper)
{
	close_fd(&keeper->control);
	close_fd(&keeper->port.listener);
	if (keeper->is_running || keeper->has_descendants)
		return;
	if (keeper->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
	port_remove(&keeper->port);
}
