#include "cli/capture/keeper.h"

#include "common/io.h"
#include "common/system.h"
#include "process/descendants.h"
#include "process/port.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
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

/* In the keeper's own process. */
struct keeping {
	sd_event *event;
	int listener;
	int control; /* -1 once it is released */
	struct watch control_watch;
	pid_t command; /* 0 once it has exited */
	bool has_children;
};

/* The runtime splits the variable at commas and semicolons. */
static const char *port_parent(const struct keeper *keeper)
{
	const char *folder = getenv("TMPDIR");

	if (!folder || folder[0] != '/' || strpbrk(folder, ",;") ||
	    strlen(folder) + sizeof(FOLDER_TEMPLATE) > sizeof(keeper->port_folder) ||
	    access(folder, W_OK | X_OK) < 0)
		return "/tmp";
	return folder;
}

static void remove_port(const struct keeper *keeper)
{
	unlink(keeper->port_path);
	rmdir(keeper->port_folder);
}

/* A descendant that changes its user must still get in to be resumed. So the socket is open to all,
 * under a name that only the command's environment reveals. */
static int make_port(struct keeper *keeper, struct error *error)
{
	const char *parent = port_parent(keeper);
	uint64_t secret;

	snprintf(keeper->port_folder, sizeof(keeper->port_folder), "%s" FOLDER_TEMPLATE, parent);
	if (getrandom(&secret, sizeof(secret), 0) < 0 || !mkdtemp(keeper->port_folder))
		return error_errno(error, "cannot make a folder in %s", parent);
	snprintf(keeper->port_path, sizeof(keeper->port_path), "%s/%016" PRIx64,
		 keeper->port_folder, secret);

	AUTO_CLOSE int listener = port_listen(keeper->port_path, error);
	/* A default ACL on the folder takes the place of the umask. */
	if (listener >= 0 &&
	    (chmod(keeper->port_path, 0666) < 0 || chmod(keeper->port_folder, 0711) < 0))
		return error_errno(error, "cannot listen on %s", keeper->port_path);
	return take_fd(&listener);
}

static void set_environment(const struct launch_command *command, const char *port_path)
{
	AUTO_FREE char *ports = NULL;
	const char *others;

	for (size_t i = 0; command->environment && i < command->environment->count; i++)
		putenv(command->environment->items[i]);
	if (!port_path)
		return;
	others = getenv(PORTS_VARIABLE);
	if (others && *others)
		ports = xasprintf("%s;%s,suspend", others, port_path);
	else
		ports = xasprintf("%s,suspend", port_path);
	setenv(PORTS_VARIABLE, ports, 1);
}

/* In two steps, since one's `to` may be another's `from`. */
static int place_descriptors(const struct launch_command *command)
{
	int moved[FIRST_SPARE_FD];
	size_t count = MIN(command->n_descriptors, ARRAY_LENGTH(moved));

	for (size_t i = 0; i < count; i++)
		moved[i] = fcntl(command->descriptors[i].from, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	for (size_t i = 0; i < count; i++) {
		if (moved[i] < 0 || dup2(moved[i], command->descriptors[i].to) < 0)
			return -1;
	}
	return 0;
}

static _Noreturn void become_command(const struct launch_command *command, const char *port_path,
				     const sigset_t *signal_mask, int failure_pipe)
{
	int report = fcntl(failure_pipe, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int cause;

	set_environment(command, port_path);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	if (command->has_own_group)
		setpgid(0, 0);
	if (place_descriptors(command) == 0 &&
	    (!command->prepare || command->prepare(command->context) == 0))
		execvp(command->words[0], command->words);
	cause = errno;
	io_write_all(report, span_of(&cause, sizeof(cause)));
	_exit(EXIT_CANNOT_RUN);
}

pid_t launch_command_start(const struct launch_command *command, const char *port_path,
			   const sigset_t *signal_mask, int *start_errno)
{
	int failure_pipe[2];

	if (pipe2(failure_pipe, O_CLOEXEC) < 0) {
		*start_errno = errno;
		return -1;
	}

	pid_t child = fork();
	if (child == 0)
		become_command(command, port_path, signal_mask, failure_pipe[1]);
	*start_errno = child < 0 ? errno : 0;
	close(failure_pipe[1]);
	if (read(failure_pipe[0], start_errno, sizeof(*start_errno)) < 0)
		*start_errno = errno;
	close(failure_pipe[0]);
	return child;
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
	send(keeping->control, &exited, sizeof(exited), MSG_NOSIGNAL);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *context)
{
	struct keeping *keeping = context;

	(void)source;
	reap_children(keeping);
	if (signal->ssi_signo == SIGTERM && keeping->control < 0)
		keeping->has_children = false;
	return 0;
}

static void on_control(void *context)
{
	static const struct port_hooks resume_all;
	struct keeping *keeping = context;
	struct port *port;
	int signal_number;

	if (recv(keeping->control, &signal_number, sizeof(signal_number), 0) != sizeof(int)) {
		watch_stop(&keeping->control_watch);
		close_fd(&keeping->control);
		port_open(keeping->event, keeping->listener, NULL, &resume_all, &port, NULL);
	} else if (keeping->command > 0) {
		kill(keeping->command, signal_number);
	}
}

static _Noreturn void become_keeper(const struct keeper *keeper, struct keeping *keeping,
				    const struct launch_command *command,
				    const sigset_t *signal_mask)
{
	static const int handled[] = { SIGCHLD, SIGTERM, 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_NAME, "inlinewatch-run");

	struct keeper_message started = { 0 };
	started.command =
		launch_command_start(command, keeper->port_path, signal_mask, &started.start_errno);
	/* It must outlive a SIGKILL to our whole group, to end those that have left that. */
	if (command->is_disposable)
		setpgid(0, 0);
	close_all_but(keeping->control, keeping->listener);
	send(keeping->control, &started, sizeof(started), MSG_NOSIGNAL);
	keeping->command = MAX(started.command, 0);
	keeping->has_children = started.start_errno == 0;

	int r = loop_open(&keeping->event, handled, on_signal, keeping, NULL);
	if (r >= 0)
		r = watch_start(&keeping->control_watch, keeping->event, keeping->control,
				on_control, keeping);
	while (r >= 0 &&
	       (keeping->control >= 0 || (keeping->has_children && !command->is_disposable)))
		r = sd_event_run(keeping->event, UINT64_MAX);
	if (command->is_disposable)
		end_descendants();
	remove_port(keeper);
	_exit(0);
}

static bool receive_message(struct keeper *keeper, struct keeper_message *message)
{
	return TEMP_FAILURE_RETRY(recv(keeper->control, message, sizeof(*message), 0)) ==
	       sizeof(*message);
}

static int fork_keeper(struct keeper *keeper, int listener, const struct launch_command *command,
		       const sigset_t *signal_mask, struct error *error)
{
	const char *name = command->words[0];
	struct keeper_message started;
	int control[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0)
		return error_errno(error, "cannot start %s", name);
	fflush(NULL);
	keeper->control = control[0];
	keeper->pid = fork();
	if (keeper->pid == 0)
		become_keeper(keeper,
			      &(struct keeping){ .listener = listener, .control = control[1] },
			      command, signal_mask);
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

int keeper_start(struct keeper *keeper, const struct launch_command *command,
		 const sigset_t *signal_mask, struct error *error)
{
	*keeper = (struct keeper){ .control = -1, .is_disposable = command->is_disposable };

	AUTO_CLOSE int listener = make_port(keeper, error);
	int result =
		listener < 0 ? -EIO : fork_keeper(keeper, listener, command, signal_mask, error);
	if (result < 0)
		keeper_release(keeper);
	return result < 0 ? result : take_fd(&listener);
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
	if (!keeper->is_disposable && (keeper->is_running || keeper->has_descendants))
		return;
	if (keeper->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
	remove_port(keeper);
}
