/* A process's own view of the system: its root, arguments, environment and mapped files. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "process/procfs.h"

#include <sys/stat.h>

/* Paths are as the process sees them. What we may not read is -1, NULL or empty. */
struct process_view {
	pid_t pid;
	uint64_t start; /* clock ticks */
	int root;	/* O_PATH */
	int mounts;	/* its mount namespace: holding it keeps the root whole after an exit */
	int maps;
	char *root_path; /* as we see it; NULL unless the process is in a chroot */
	char *executable;
	char *folder; /* its working directory */
	struct stat executable_status;
	struct buffer arguments;   /* each ends with a NUL */
	struct buffer environment; /* likewise */
	struct buffer cgroups;
};

#define AUTO_PROCESS_VIEW CLEANUP(process_view_close)

/*
 * -ESRCH if the process has gone. Close the view even then. This reads the process's memory, and
 * so can block for as long as one of its file systems does.
 */
int process_view_open(struct process_view *view, pid_t pid, uint64_t start);
void process_view_close(struct process_view *view);
/* Fails, with the cause and the remedy, if the view lacks what watching needs. */
int process_view_check_access(const struct process_view *view, uid_t uid, struct error *error);

/* NULL if it is not set, or empty. */
const char *process_view_variable(const struct process_view *view, const char *name);
/* Makes a path absolute. For the caller to free. */
char *process_view_absolute(const struct process_view *view, const char *path) NEVER_NULL;
/* The same, and follows symbolic links if the file exists. */
char *process_view_resolve(const struct process_view *view, const char *path) NEVER_NULL;

/* Appends the present lines of a view's `maps` that name files. Once it has exited, none. */
int process_maps_read(int maps, const char *root_path, struct buffer *lines);
