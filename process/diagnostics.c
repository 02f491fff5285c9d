#include "process/diagnostics.h"

#include "common/io.h"
#include "common/system.h"
#include "common/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/un.h>

#define SOCKET_PATH_MAX (sizeof(((struct sockaddr_un *)NULL)->sun_path) - 1)

static const char *temporary_folder(const struct process_view *view)
{
	const char *folder = process_view_variable(view, "TMPDIR");

	return folder ? folder : "/tmp";
}

char *diagnostics_folder(const struct process_view *view)
{
	return process_view_absolute(view, temporary_folder(view));
}

static char *socket_name(const struct process_view *view)
{
	return xasprintf(DIAGNOSTICS_SOCKET_PREFIX "%d-%" PRIu64 "-socket", view->status.inner_pid,
			 view->start);
}

bool diagnostics_read_name(const char *name, struct socket_owner *owner)
{
	char *end;

	if (!text_starts_with(name, DIAGNOSTICS_SOCKET_PREFIX))
		return false;
	long inner_pid = strtol(name + strlen(DIAGNOSTICS_SOCKET_PREFIX), &end, 10);
	if (*end != '-' || inner_pid <= 0 || inner_pid > INT_MAX)
		return false;
	*owner = (struct socket_owner){ (pid_t)inner_pid, strtoull(end + 1, NULL, 10) };
	return true;
}

bool diagnostics_is_owner(const struct socket_owner *owner, pid_t id)
{
	AUTO_PROCFS_STATUS struct procfs_status status = { 0 };
	uint64_t start;

	return procfs_read_start(id, &start) == 0 && start == owner->start &&
	       procfs_read_status(id, &status) == 0 && status.process == id &&
	       status.inner_pid == owner->inner_pid;
}

void diagnostics_locate(struct process_view *view)
{
	const char *folder = temporary_folder(view);
	AUTO_FREE char *name = socket_name(view);
	AUTO_FREE char *path =
		xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);

	/* The runtime cuts the name to fit, without a word. */
	if (strlen(path) > SOCKET_PATH_MAX)
		path[SOCKET_PATH_MAX] = '\0';
	view->socket_path = process_view_absolute(view, path);
}

const char *diagnostics_disabled_by(const struct process_view *view)
{
	static const char *const switches[] = {
		"DOTNET_EnableDiagnostics",
		"COMPlus_EnableDiagnostics",
		"DOTNET_EnableDiagnostics_IPC",
		"COMPlus_EnableDiagnostics_IPC",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(switches); i++)
		if (text_equal(process_view_variable(view, switches[i]), "0"))
			return switches[i];
	return NULL;
}

bool diagnostics_explain_absence(const struct process_view *view, struct error *error)
{
	const char *variable = diagnostics_disabled_by(view);
	const char *folder = temporary_folder(view);

	if (variable) {
		error_format(error, "diagnostics are turned off by %s=0; restart it without that",
			     variable);
		return true;
	}
	if (!procfs_is_dotnet(view->pid)) {
		error_format(error, "it has no diagnostics socket and no .NET runtime at present; "
				    "it is attached if it starts one (Mono is not supported)");
		return false;
	}
	/* With no room for the pid in the name, all runtimes in that folder want the same one. */
	if (strlen(folder) + strlen("/" DIAGNOSTICS_SOCKET_PREFIX) >= SOCKET_PATH_MAX) {
		error_format(
			error,
			"it has no diagnostics socket, as its TMPDIR of %zu bytes leaves no room "
			"for the name; restart it with a shorter one, or use the diagnostic port",
			strlen(folder));
		return false;
	}
	error_format(
		error,
		"it has no diagnostics socket in %.400s: the socket was removed, the folder is "
		"read-only, or it is a Native AOT program, which has no JIT; restart it, with "
		"a writable TMPDIR or the diagnostic port",
		folder);
	return false;
}

int diagnostics_check_peer(const struct process_view *view, int connection, struct error *error)
{
	uid_t uid = view->status.credentials.uid;
	struct ucred peer;

	if (read_peer(connection, &peer) < 0)
		return error_errno(error, "cannot tell who owns the diagnostics socket");
	if (peer.pid != view->pid)
		return error_set(
			error, -EPERM,
			"the diagnostics socket belongs to another process (%d); give each "
			"program a short TMPDIR that others cannot replace files in",
			peer.pid);
	/* Anyone but root could have handed the socket on, and then run a setuid program. */
	if (peer.uid != uid && !process_view_is_root(view, peer.uid))
		return error_set(error, -EPERM,
				 "it has changed from user %u to %u since it made its diagnostics "
				 "socket; start it as the user that it runs as",
				 peer.uid, uid);
	return 0;
}

static int refuse(const char *path, int code, struct error *error)
{
	switch (-code) {
	case ENOENT:
	case ENOTDIR:
	case ECONNREFUSED:
		return error_set(error, -ENOENT, "no diagnostics socket at %s", path);
	case EAGAIN:
		return error_set(error, -ETIMEDOUT,
				 "its diagnostics socket takes no more connections: it is stopped "
				 "or hung, or other tools flood it");
	case ENOSYS:
		return error_set(
			error, code,
			"openat2 is not available: it needs Linux 5.6 or later, and a unit "
			"without RestrictSUIDSGID= or DynamicUser=");
	default:
		return error_set(error, code, "cannot connect to %s: %s", path, strerror(-code));
	}
}

bool diagnostics_is_own_socket(const struct process_view *view, int file)
{
	AUTO_FREE char *link = path_of_fd(file);
	AUTO_FREE char *path = read_link(AT_FDCWD, link);
	AUTO_FREE char *name = socket_name(view);

	return path && text_equal(path_file_name(path), name);
}

int diagnostics_connect_to_file(const struct process_view *view, int file, struct error *error)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	/* Short, however long the real path is. */
	AUTO_FREE char *path = path_of_fd(file);

	snprintf(name.sun_path, sizeof(name.sun_path), "%s", path);
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&name, sizeof(name)) < 0)
		return refuse(view->socket_path ?: path, -errno, error);
	int r = diagnostics_check_peer(view, fd, error);
	return r < 0 ? r : take_fd(&fd);
}

int diagnostics_connect(const struct process_view *view, struct error *error)
{
	AUTO_CLOSE int file = locate_in_root(view->root, view->socket_path);

	if (file < 0)
		return refuse(view->socket_path, file, error);
	return diagnostics_connect_to_file(view, file, error);
}
