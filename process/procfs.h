/*
 * What /proc says of a process without touching its memory or its files, so that nothing here can
 * block. Processes vanish at any time: every failure is ordinary.
 */
#pragma once

#include "common/buffer.h"
#include "common/system.h"

#include <stdint.h>
#include <sys/types.h>

#define CGROUPS_SIZE_MAX (64 << 10)

struct procfs_status {
	pid_t process; /* differs from the id asked about if that is a thread's */
	pid_t parent;
	pid_t inner_pid; /* in its own PID namespace */
	struct credentials credentials;
};

#define AUTO_PROCFS_STATUS CLEANUP(procfs_status_free)

int procfs_read_status(pid_t id, struct procfs_status *status);
void procfs_status_free(struct procfs_status *status);

/* The descriptor stays with that process, and can be read after we have dropped our rights. */
int procfs_open_status(pid_t id);
/* Whether it has these at present. False once it has gone. */
bool procfs_has_credentials(int status_fd, const struct credentials *credentials);
bool credentials_have_same_ids(const struct credentials *a, const struct credentials *b);
/* Appends /proc/PID/cgroup. */
int procfs_read_cgroups(pid_t pid, struct buffer *cgroups);
/* Which of our users is root in its user namespace. */
uid_t procfs_root_user(pid_t pid);

/* In clock ticks since boot. With the pid, it tells a process from all others. */
int procfs_read_start(pid_t pid, uint64_t *ticks);
int64_t procfs_start_time(uint64_t ticks);
/* The same in no other process of any boot. For the caller to free. */
char *procfs_identity(pid_t pid, uint64_t ticks) NEVER_NULL;

/* The runtime names its threads ".NET Finalizer" and the like, in every kind of application. */
bool procfs_is_runtime_thread(pid_t thread);
bool procfs_has_thread(pid_t pid, const char *name_prefix);
bool procfs_is_dotnet(pid_t pid);

/* Calls `visit` for every process. */
void procfs_each_process(void (*visit)(void *context, pid_t pid), void *context);
