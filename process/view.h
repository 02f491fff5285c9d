/* A live process, and its own view of the system: its root, arguments, environment and files. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "process/pod.h"
#include "process/procfs.h"
#include "process/rights.h"

/* Paths are as the process sees them. What we may not read is -1, NULL or empty. */
struct process_view {
	/* From process_view_find. */
	pid_t pid;
	uint64_t start; /* clock ticks */
	struct procfs_status status;
	uid_t root_user; /* of its user namespace */
	struct pod pod;

	/* From process_view_open: what reaches it and its files, even just after it has exited. */
	int root;   /* O_PATH */
	int mounts; /* its mount namespace: holding it keeps the root whole after an exit */
	int maps;
	char *root_path;   /* as we see it; NULL unless the process is in a chroot */
	char *socket_path; /* NULL until diagnostics_locate */
	uint64_t executable_device;
	uint64_t executable_inode;
	struct rights opener; /* its `missing` are only those that this process calls for */

	/* And what names it. */
	char *executable;
	char *folder;		   /* its working directory */
	struct buffer arguments;   /* each ends with a NUL */
	struct buffer environment; /* likewise */
	bool environment_is_denied;
	struct buffer cgroups;
	char container_name[POD_LABEL_SIZE]; /* in its pod */
};

#define AUTO_PROCESS_VIEW CLEANUP(process_view_close)

/* Sets up the view, and never blocks. -ESRCH if there is no such process; close it even then. */
int process_view_find(struct process_view *view, pid_t pid);
/* Reads its status again. -ESRCH if it has gone, which leaves the view as it was. */
int process_view_refresh(struct process_view *view);
/*
 * The same for a process that is being traced; if it has gone, its last credentials stand. -EPERM
 * if it was not root and has changed them: whoever writes its trace may not have the new ones.
 */
int process_view_follow_credentials(struct process_view *view);
/* For procfs_has_credentials. -ESRCH if it has gone. */
int process_view_open_status(const struct process_view *view);
/* Whether that user is root to the process, and so may become any user that it can be. */
bool process_view_is_root(const struct process_view *view, uid_t uid);

/*
 * -ESRCH if the process that was found has gone. This reads its memory, and so can block for as
 * long as one of its file systems does.
 */
int process_view_open(struct process_view *view);
void process_view_close(struct process_view *view);
/* Fails, with the cause and the remedy, if the view lacks what watching needs. */
int process_view_check_access(const struct process_view *view, struct error *error);

/* NULL if it is not set, or empty. */
const char *process_view_variable(const struct process_view *view, const char *name);
/* Makes a path absolute. For the caller to free. */
char *process_view_absolute(const struct process_view *view, const char *path) NEVER_NULL;
/* The same, and follows symbolic links if the file exists. */
char *process_view_resolve(const struct process_view *view, const char *path) NEVER_NULL;

/* Appends the present lines of its maps that name files. Once it has exited, none. */
int process_view_read_maps(const struct process_view *view, struct buffer *lines);
/* Appends all of /proc/PID/maps, with paths as we see them. */
int process_read_maps(pid_t pid, struct buffer *maps);
