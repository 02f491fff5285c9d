#include "process/view.h"

#include "common/io.h"
#include "common/system.h"
#include "common/text.h"
#include "process/file_source.h"

#include <fcntl.h>
#include <sys/stat.h>

/* More than exec allows for both together, by default. */
#define ARGUMENTS_SIZE_MAX (8 << 20)
/* Of the raw file, most of which is the runtime's anonymous memory. */
#define RAW_MAPS_SIZE_MAX (64 << 20)
#define MOUNT_TABLE_SIZE_MAX (16 << 20)

/* The kernel prints paths from our root, or from the process's own if it lies outside ours. */
static const char *within_root(const char *path, const char *root_path)
{
	if (!root_path || !text_starts_with(path, root_path))
		return path;
	const char *rest = path + strlen(root_path);
	if (!*rest)
		return "/";
	return *rest == '/' ? rest : path;
}

static char *read_path(const struct process_view *view, int folder, const char *link)
{
	static const char deleted[] = " (deleted)";
	AUTO_FREE char *path = read_link(folder, link);

	if (!path)
		return NULL;
	if (text_ends_with(path, deleted))
		path[strlen(path) - strlen(deleted)] = '\0';
	return xstrdup(within_root(path, view->root_path));
}

int process_view_find(struct process_view *view, pid_t pid)
{
	*view = (struct process_view){ .pid = pid, .root = -1, .mounts = -1, .maps = -1 };
	if (procfs_read_start(pid, &view->start) < 0 || procfs_read_status(pid, &view->status) < 0)
		return -ESRCH;
	view->root_user = procfs_root_user(pid);
	pod_locate(pid, &view->pod);
	return 0;
}

/* If so, what was read under its pid until now was its own. */
static bool still_has_pid(const struct process_view *view)
{
	uint64_t start;

	return procfs_read_start(view->pid, &start) == 0 && start == view->start;
}

static int replace_status(struct process_view *view, bool allows_other_ids)
{
	AUTO_PROCFS_STATUS struct procfs_status now = { 0 };

	if (procfs_read_status(view->pid, &now) < 0 || !still_has_pid(view))
		return -ESRCH;
	if (!allows_other_ids &&
	    !credentials_have_same_ids(&now.credentials, &view->status.credentials))
		return -EPERM;
	procfs_status_free(&view->status);
	view->status = now;
	now.credentials.groups = NULL;
	return 0;
}

int process_view_refresh(struct process_view *view)
{
	return replace_status(view, true);
}

int process_view_follow_credentials(struct process_view *view)
{
	int r = replace_status(view, process_view_is_root(view, view->status.credentials.uid));

	return r == -ESRCH ? 0 : r;
}

int process_view_open_status(const struct process_view *view)
{
	AUTO_CLOSE int fd = procfs_open_status(view->pid);

	return fd >= 0 && still_has_pid(view) ? take_fd(&fd) : -ESRCH;
}

bool process_view_is_root(const struct process_view *view, uid_t uid)
{
	return uid == 0 || uid == view->root_user;
}

static bool reaches_files(const struct process_view *view)
{
	return view->root >= 0 && view->mounts >= 0 && view->maps >= 0;
}

static void note_missing_rights(struct process_view *view, int folder)
{
	struct stat environment;
	unsigned needed = 0;

	view->opener = rights_of_self();
	if (view->status.credentials.uid != view->opener.uid)
		needed |= CAPABILITY(SETUID) | CAPABILITY(SETGID);
	if (!reaches_files(view))
		needed |= CAPABILITY(SYS_PTRACE);
	/* Only its owner may read that file, which is root if the process is not dumpable. */
	if (view->environment_is_denied && fstatat(folder, "environ", &environment, 0) == 0 &&
	    environment.st_uid != view->opener.uid)
		needed |= CAPABILITY(DAC_READ_SEARCH);
	view->opener.missing &= needed;
}

static void read_container_name(struct process_view *view, int folder)
{
	AUTO_BUFFER struct buffer mounts = { 0 };

	if (*view->pod.namespace &&
	    io_read_file(folder, "mountinfo", MOUNT_TABLE_SIZE_MAX, &mounts) == 0)
		pod_container_in_mounts(buffer_text(&mounts), view->container_name);
}

int process_view_open(struct process_view *view)
{
	AUTO_FREE char *path = xasprintf("/proc/%d", view->pid);
	AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat executable = { 0 };

	/* An open folder stays with its process, whoever gets the pid next. */
	if (folder < 0 || !still_has_pid(view))
		return -ESRCH;

	view->root = openat(folder, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (view->root < 0 && (errno == ENOENT || errno == ESRCH))
		return -ESRCH;
	view->mounts = openat(folder, "ns/mnt", O_RDONLY | O_CLOEXEC);
	view->maps = openat(folder, "maps", O_RDONLY | O_CLOEXEC);
	view->root_path = read_link(folder, "root");
	if (text_equal(view->root_path, "/"))
		free(TAKE(view->root_path));
	view->executable = read_path(view, folder, "exe");
	view->folder = read_path(view, folder, "cwd");
	fstatat(folder, "exe", &executable, 0);
	view->executable_device = executable.st_dev;
	view->executable_inode = executable.st_ino;
	int r = io_read_file(folder, "environ", ARGUMENTS_SIZE_MAX, &view->environment);
	view->environment_is_denied = r == -EACCES || r == -EPERM;
	io_read_file(folder, "cgroup", CGROUPS_SIZE_MAX, &view->cgroups);
	read_container_name(view, folder);
	note_missing_rights(view, folder);

	/* Last: a process that still has arguments had its environment a moment ago. */
	io_read_file(folder, "cmdline", ARGUMENTS_SIZE_MAX, &view->arguments);
	return view->arguments.size > 0 ? 0 : -ESRCH;
}

void process_view_close(struct process_view *view)
{
	procfs_status_free(&view->status);
	close_fd(&view->root);
	close_fd(&view->mounts);
	close_fd(&view->maps);
	free(TAKE(view->root_path));
	free(TAKE(view->socket_path));
	free(TAKE(view->executable));
	free(TAKE(view->folder));
	buffer_free(&view->arguments);
	buffer_free(&view->environment);
	buffer_free(&view->cgroups);
}

const char *process_view_variable(const struct process_view *view, const char *name)
{
	struct span rest = buffer_span(&view->environment);
	size_t length = strlen(name);
	const char *entry;

	while (span_text(&rest, &entry))
		if (text_starts_with(entry, name) && entry[length] == '=')
			return entry[length + 1] ? entry + length + 1 : NULL;
	return NULL;
}

char *process_view_absolute(const struct process_view *view, const char *path)
{
	if (path[0] == '/' || !view->folder)
		return xstrdup(path);
	return xasprintf("%s/%s", text_equal(view->folder, "/") ? "" : view->folder, path);
}

char *process_view_resolve(const struct process_view *view, const char *path)
{
	AUTO_FREE char *absolute = process_view_absolute(view, path);
	AUTO_CLOSE int fd = locate_in_root(view->root, absolute);
	AUTO_FREE char *link = path_of_fd(fd);
	char *resolved = fd >= 0 ? read_path(view, AT_FDCWD, link) : NULL;

	return resolved ? resolved : TAKE(absolute);
}

int process_read_maps(pid_t pid, struct buffer *maps)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);

	return io_read_file(AT_FDCWD, path, RAW_MAPS_SIZE_MAX, maps);
}

int process_view_read_maps(const struct process_view *view, struct buffer *lines)
{
	AUTO_BUFFER struct buffer raw = { 0 };
	char *next;

	if (lseek(view->maps, 0, SEEK_SET) < 0)
		return -errno;
	int r = io_read_all(view->maps, RAW_MAPS_SIZE_MAX, &raw);
	if (r < 0 || raw.size == 0)
		return r;
	for (char *line = strtok_r(raw.data, "\n", &next); line;
	     line = strtok_r(NULL, "\n", &next)) {
		const char *path = strchr(line, '/');

		/* JIT-compiled code is in many thousands of mappings of a memfd. */
		if (!path || text_starts_with(path, "/memfd:"))
			continue;
		if (lines->size + strlen(line) >= MAPS_SIZE_MAX)
			return -EFBIG;
		buffer_printf(lines, "%.*s%s\n", (int)(path - line), line,
			      within_root(path, view->root_path));
	}
	return 0;
}

int process_view_check_access(const struct process_view *view, struct error *error)
{
	const struct credentials *credentials = &view->status.credentials;

	if (reaches_files(view) && !view->environment_is_denied)
		return 0;
	rights_explain_denial(&view->opener, credentials->uid, credentials->gid, error);
	return -EACCES;
}
