#include "common/system.h"

#include "common/clock.h"
#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOCATE_ATTEMPTS 16

int await_readable(int fd, int64_t timeout)
{
	struct pollfd watched = { .fd = fd, .events = POLLIN };
	int milliseconds = timeout > 0 ? (int)((timeout + MILLISECOND - 1) / MILLISECOND) : 0;
	int ready = (int)TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds));

	if (ready < 0)
		return -errno;
	return ready ? 0 : -ETIMEDOUT;
}

bool has_hung_up(int socket)
{
	struct pollfd watched = { .fd = socket, .events = POLLRDHUP };

	return TEMP_FAILURE_RETRY(poll(&watched, 1, 0)) != 0;
}

int read_peer(int socket, struct ucred *peer)
{
	socklen_t size = sizeof(*peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &size);
}

bool is_crash_signal(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGABRT || number == SIGTRAP;
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void close_between(unsigned first, unsigned last)
{
	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return;
	/* Linux before 5.9. */
	unsigned limit = (unsigned)sysconf(_SC_OPEN_MAX);
	for (unsigned fd = first; fd <= last && fd < limit; fd++)
		close((int)fd);
}

void close_other_fds(const int *keep, size_t count)
{
	for (int first = STDERR_FILENO + 1;;) {
		int next_kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < next_kept)
				next_kept = keep[i];
		close_between((unsigned)first, (unsigned)next_kept - 1);
		if (next_kept == INT_MAX)
			return;
		first = next_kept + 1;
	}
}

uint32_t effective_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, held);
	return held[0].effective;
}

/* Keeps those of `kept` that are held. The kernel clears the ambient set with the inheritable. */
static int limit_capabilities(uint32_t kept)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
	struct __user_cap_data_struct left[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, held) < 0)
		return -errno;
	left[0].permitted = held[0].permitted & kept;
	left[0].effective = left[0].permitted;
	if (syscall(SYS_capset, &header, left) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -errno;
	return 0;
}

int drop_capabilities(void)
{
	return limit_capabilities(0);
}

int assume_credentials(const struct credentials *credentials)
{
	uid_t uid = credentials->uid;
	gid_t gid = credentials->gid;
	bool has_groups = setgroups(credentials->group_count, credentials->groups) == 0;

	/* An ordinary user cannot change groups, and need not for their own processes. */
	if ((setresgid(gid, gid, gid) < 0 || !has_groups) && uid != geteuid())
		return -EPERM;
	if (setresuid(uid, uid, uid) < 0)
		return -EPERM;
	/* That user must not be able to debug us. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return -errno;
	return limit_capabilities(credentials->reads_any_file ? 1U << CAP_DAC_READ_SEARCH : 0);
}

int locate_in_root(int root, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	/* The kernel gives up on ".." when a rename or a mount happens anywhere meanwhile. */
	for (int attempt = 0; attempt < LOCATE_ATTEMPTS; attempt++) {
		int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

		if (fd >= 0 || errno != EAGAIN)
			return fd >= 0 ? fd : -errno;
	}
	return -EAGAIN;
}

char *path_of_fd(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

int make_folders(const char *path, struct error *error)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *folder = xstrndup(path, (size_t)(end - path));

		if (access(folder, F_OK) < 0 && mkdir(folder, 0700) < 0 && errno != EEXIST)
			return error_errno(error, "cannot create the folder %s", folder);
	}
	return 0;
}

char *read_link(int folder, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(folder, path, target, sizeof(target));

	if (length < 0)
		return NULL;
	if ((size_t)length == sizeof(target)) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	return xstrndup(target, (size_t)length);
}

const char *environment_value(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

char *state_file_path(const char *name)
{
	const char *of_unit = environment_value("STATE_DIRECTORY");
	const char *of_user = getenv("XDG_STATE_HOME");
	const char *home = environment_value("HOME");

	/* systemd joins several folders with colons. */
	if (of_unit)
		return xasprintf("%.*s/%s", (int)strcspn(of_unit, ":"), of_unit, name);
	if (of_user && *of_user == '/')
		return xasprintf("%s/inlinewatch/%s", of_user, name);
	return home ? xasprintf("%s/.local/state/inlinewatch/%s", home, name) : NULL;
}
