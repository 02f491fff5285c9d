#include "process/procfs.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>

#define RUNTIME_THREAD_PREFIX ".NET "
/* Room for 65,536 groups. */
#define STATUS_SIZE_MAX (1 << 20)
/* The runtime's threads are among the first, unless a native program hosts it. */
#define THREADS_EXAMINED 512
#define STAT_FIELD_STATE 3
#define STAT_FIELD_START 22

DEFINE_CLEANUP(DIR *, closedir)

/* For a file that the kernel produces in one read. */
PRINTF_LIKE(3, 4) static bool read_line(char *line, size_t size, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, line, size - 1);
	if (length <= 0)
		return false;
	line[length] = '\0';
	return true;
}

/* The numbers on the line "LABEL:", which the caller frees. The name before them is escaped. */
static size_t read_numbers(const char *status, const char *label, unsigned **numbers)
{
	AUTO_FREE char *start = xasprintf("\n%s:", label);
	const char *at = strstr(status, start);
	size_t count = 0;
	size_t capacity = 0;

	if (!at)
		return 0;
	at += strlen(start);
	for (;;) {
		char *end;

		at += strspn(at, " \t");
		if (*at < '0' || *at > '9')
			return count;
		ARRAY_APPEND(*numbers, count, capacity, (unsigned)strtoul(at, &end, 10));
		at = end;
	}
}

static bool holds_override(const char *status)
{
	const char *line = strstr(status, "\nCapEff:");
	uint64_t held = line ? strtoull(line + strlen("\nCapEff:"), NULL, 16) : 0;

	return held & (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH);
}

static bool is_in_our_user_namespace(pid_t id)
{
	char theirs[256];
	char ours[256];

	if (!read_line(ours, sizeof(ours), "/proc/self/uid_map"))
		return errno == ENOENT;
	return read_line(theirs, sizeof(theirs), "/proc/%d/uid_map", id) &&
	       text_equal(theirs, ours);
}

uid_t procfs_root_user(pid_t pid)
{
	char map[4096];

	if (is_in_our_user_namespace(pid) || !read_line(map, sizeof(map), "/proc/%d/uid_map", pid))
		return 0;
	/* Each line has an id inside, the same id outside, and a count. */
	for (char *line = map; line; line = strchr(line + 1, '\n')) {
		char *end;

		if (strtoul(line, &end, 10) == 0 && end != line)
			return (uid_t)strtoul(end, NULL, 10);
	}
	return 0;
}

static int parse_status(const char *text, struct procfs_status *status)
{
	AUTO_FREE unsigned *process = NULL;
	AUTO_FREE unsigned *parent = NULL;
	AUTO_FREE unsigned *nested = NULL;
	AUTO_FREE unsigned *uids = NULL;
	AUTO_FREE unsigned *gids = NULL;

	if (read_numbers(text, "Tgid", &process) != 1 || read_numbers(text, "Uid", &uids) < 2 ||
	    read_numbers(text, "Gid", &gids) < 2)
		return -ESRCH;
	size_t depth = read_numbers(text, "NStgid", &nested);

	*status = (struct procfs_status){
		.process = (pid_t)process[0],
		.parent = read_numbers(text, "PPid", &parent) == 1 ? (pid_t)parent[0] : 0,
		.inner_pid = (pid_t)(depth ? nested[depth - 1] : process[0]),
		.credentials = { .uid = uids[1], .gid = gids[1] },
	};
	status->credentials.reads_any_file = uids[1] == 0 && holds_override(text);
	status->credentials.group_count = read_numbers(text, "Groups", &status->credentials.groups);
	return 0;
}

int procfs_open_status(pid_t id)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", id);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int read_open_status(int fd, struct procfs_status *status)
{
	AUTO_BUFFER struct buffer content = { 0 };
	int r = lseek(fd, 0, SEEK_SET) < 0 ? -errno : io_read_all(fd, STATUS_SIZE_MAX, &content);

	return r < 0 ? r : parse_status(buffer_text(&content), status);
}

int procfs_read_status(pid_t id, struct procfs_status *status)
{
	AUTO_CLOSE int fd = procfs_open_status(id);
	int r = fd < 0 ? fd : read_open_status(fd, status);

	/* A capability held in another user namespace says nothing about our files. */
	if (r == 0 && status->credentials.reads_any_file)
		status->credentials.reads_any_file = is_in_our_user_namespace(id);
	return r;
}

bool procfs_has_credentials(int status_fd, const struct credentials *credentials)
{
	AUTO_PROCFS_STATUS struct procfs_status now = { 0 };

	return read_open_status(status_fd, &now) == 0 &&
	       credentials_have_same_ids(&now.credentials, credentials) &&
	       (now.credentials.reads_any_file || !credentials->reads_any_file);
}

bool credentials_have_same_ids(const struct credentials *a, const struct credentials *b)
{
	return a->uid == b->uid && a->gid == b->gid &&
	       span_equal(span_of(a->groups, a->group_count * sizeof(gid_t)),
			  span_of(b->groups, b->group_count * sizeof(gid_t)));
}

void procfs_status_free(struct procfs_status *status)
{
	free(TAKE(status->credentials.groups));
}

int procfs_read_cgroups(pid_t pid, struct buffer *cgroups)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/cgroup", pid);

	return io_read_file(AT_FDCWD, path, CGROUPS_SIZE_MAX, cgroups);
}

int procfs_read_start(pid_t pid, uint64_t *ticks)
{
	char line[1024];

	if (!read_line(line, sizeof(line), "/proc/%d/stat", pid))
		return -ESRCH;
	/* The name, in parentheses, may hold any character. */
	const char *at = strrchr(line, ')');
	for (int field = STAT_FIELD_STATE; at && field <= STAT_FIELD_START; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return -ESRCH;
	*ticks = strtoull(at, NULL, 10);
	return 0;
}

int64_t procfs_start_time(uint64_t ticks)
{
	int64_t boot = clock_now() - clock_read(CLOCK_BOOTTIME);

	return boot + (int64_t)ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

char *procfs_identity(pid_t pid, uint64_t ticks)
{
	static char boot[64];

	if (!*boot && !read_line(boot, sizeof(boot), "/proc/sys/kernel/random/boot_id"))
		snprintf(boot, sizeof(boot), "%" PRId64, procfs_start_time(0) / MINUTE);
	return xasprintf("%s:%d:%" PRIu64, text_trim(boot), pid, ticks);
}

static bool thread_is_named(pid_t thread, const char *prefix)
{
	char name[32];

	return read_line(name, sizeof(name), "/proc/%d/comm", thread) &&
	       text_starts_with(name, prefix);
}

bool procfs_is_runtime_thread(pid_t thread)
{
	return thread_is_named(thread, RUNTIME_THREAD_PREFIX);
}

static bool next_id(DIR *folder, pid_t *id)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		uint64_t number;

		if (text_to_u64(entry->d_name, INT_MAX, &number)) {
			*id = (pid_t)number;
			return true;
		}
	}
	return false;
}

bool procfs_has_thread(pid_t pid, const char *name_prefix)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	struct stat status;
	pid_t thread;

	/* The folder has two links, and one more for each thread. Most processes stop here. */
	if (stat(path, &status) < 0 || status.st_nlink <= 3)
		return false;

	CLEANUP(closedirp) DIR *threads = opendir(path);
	for (int seen = 0; seen < THREADS_EXAMINED && next_id(threads, &thread); seen++)
		if (thread_is_named(thread, name_prefix))
			return true;
	return false;
}

bool procfs_is_dotnet(pid_t pid)
{
	return procfs_has_thread(pid, RUNTIME_THREAD_PREFIX);
}

void procfs_each_process(void (*visit)(void *context, pid_t pid), void *context)
{
	CLEANUP(closedirp) DIR *processes = opendir("/proc");
	pid_t pid;

	while (next_id(processes, &pid))
		visit(context, pid);
}
