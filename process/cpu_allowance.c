#include "process/cpu_allowance.h"

#include "common/io.h"
#include "common/system.h"
#include "common/text.h"

#include <math.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/stat.h>

#define SETTING_SIZE_MAX 64

int process_cpu_count(pid_t pid)
{
	cpu_set_t allowed;

	if (sched_getaffinity(pid, sizeof(allowed), &allowed) < 0)
		return (int)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	return MAX(CPU_COUNT(&allowed), 1);
}

/* Appends the file's text, if it has any. */
static void read_setting(int root, const char *mount, const char *cgroup, const char *name,
			 struct buffer *text)
{
	AUTO_FREE char *path = xasprintf("/sys/fs/cgroup%s%s/%s", mount, cgroup, name);
	AUTO_CLOSE int file = locate_in_root(root, path);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
		return;

	AUTO_FREE char *reopened = path_of_fd(file);
	io_read_path(reopened, SETTING_SIZE_MAX, text, NULL);
}

/* Both versions of cgroups give a time and its period. Without a quota, the time is max or -1. */
static double quota_of(int root, const char *cgroup)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char *rest;

	read_setting(root, "", cgroup, "cpu.max", &text);
	read_setting(root, "/cpu", cgroup, "cpu.cfs_quota_us", &text);
	read_setting(root, "/cpu", cgroup, "cpu.cfs_period_us", &text);

	long long time = strtoll(buffer_text(&text), &rest, 10);
	long long period = strtoll(rest, NULL, 10);
	return time > 0 && period > 0 ? (double)time / (double)period : INFINITY;
}

/* Shortens `cgroup` as it goes up. */
static double tightest_quota_from(int root, char *cgroup)
{
	double quota = quota_of(root, cgroup);

	for (char *slash; (slash = strrchr(cgroup, '/'));) {
		*slash = '\0';
		quota = fmin(quota, quota_of(root, cgroup));
	}
	return quota;
}

/* cgroups(7): a line is an id, controllers and a path. Version 2 names no controllers. */
static char *cpu_cgroup_in(char *line)
{
	strsep(&line, ":");

	char *controllers = strsep(&line, ":");
	if (!line || !*controllers)
		return line;
	for (char *name; (name = strsep(&controllers, ","));) {
		if (text_equal(name, "cpu"))
			return line;
	}
	return NULL;
}

double process_cpu_quota(const char *cgroups, int our_root, int its_root)
{
	AUTO_FREE char *copy = xstrdup(cgroups);
	double quota = quota_of(its_root, "");

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *cgroup = cpu_cgroup_in(line);

		/* A path that leads out of our cgroup namespace cannot be followed. */
		if (cgroup && !text_starts_with(cgroup, "/.."))
			quota = fmin(quota, tightest_quota_from(our_root, cgroup));
	}
	return quota;
}
