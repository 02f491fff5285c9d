/* Small wrappers of system calls. */
#pragma once

#include "common/error.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/socket.h>

struct credentials {
	uid_t uid; /* effective */
	gid_t gid;
	gid_t *groups;
	size_t group_count;
	bool reads_any_file; /* root, with its capability to override permissions */
};

DEFINE_CLEANUP(pthread_mutex_t *, pthread_mutex_unlock)

/* Holds the mutex until the end of the scope. */
#define HOLD_LOCK(mutex)                                                                           \
	CLEANUP(pthread_mutex_unlockp)                                                             \
	__attribute__((unused)) pthread_mutex_t *held_lock = (pthread_mutex_lock(mutex), (mutex))

/* -ETIMEDOUT after `timeout` microseconds. A closed other end counts as readable. */
int await_readable(int fd, int64_t timeout);
/* Whether the other end of a socket has closed, even if bytes are left to read. */
bool has_hung_up(int socket);
/* Who made the other end of a Unix socket. -1 with errno set. */
int read_peer(int socket, struct ucred *peer);

/* Whether a program gets that signal for a fault of its own. */
bool is_crash_signal(int number);

void raise_descriptor_limit(void);
/* Closes every descriptor above standard error that is not in `keep`. */
void close_other_fds(const int *keep, size_t count);

/* The first 32, each as the bit of its number. */
uint32_t effective_capabilities(void);
/* Clears the calling thread's capabilities, and keeps it from ever gaining privileges. */
int drop_capabilities(void);
/* For good, and with no capability that the credentials lack. -EPERM unless we may. */
int assume_credentials(const struct credentials *credentials);

/*
 * An O_PATH descriptor of what `path` names for a process whose root folder is `root`. No link
 * leads out of that root, and opening a FIFO or a device this way has no effect.
 */
int locate_in_root(int root, const char *path);
/* A path that names what a descriptor refers to. For the caller to free. */
char *path_of_fd(int fd) NEVER_NULL;

/* With those above it, for the owner alone. */
int make_folders(const char *path, struct error *error);

/* The target of a symbolic link, for the caller to free; NULL with errno set. */
char *read_link(int folder, const char *path);

/* NULL if it is not set, or empty. */
const char *environment_value(const char *name);
/* Where we keep a file of that name by default, for the caller to free. NULL without a home. */
char *state_file_path(const char *name);
