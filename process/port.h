/*
 * A diagnostic port. A runtime connects, takes one command, and connects again; by default it runs
 * no code until it is resumed. Every runtime that connects is resumed, whatever else fails.
 */
#pragma once

#include "common/loop.h"
#include "dotnet/eventpipe/ipc.h"

#include <sys/types.h>

/* A process can hold several runtimes, at once or in turn, and each has its own cookie. */
struct port_caller {
	pid_t pid; /* 0 if it is outside our PID namespace */
	uint8_t cookie[IPC_COOKIE_SIZE];
};

/* Any may be NULL. */
struct port_hooks {
	/* A runtime is new to the port. True to hold it back until port_resume. */
	bool (*arrived)(void *context, const struct port_caller *caller, uid_t user);
	/* It has a new unused connection. */
	void (*reconnected)(void *context, const struct port_caller *caller);
	/*
	 * If set, no runtime is held for as long as a second. This one is held no longer: end
	 * whatever may be keeping its diagnostics server busy.
	 */
	void (*overdue)(void *context, pid_t pid);
	void *context;
};

struct port;

/* Returns a listener that is open to all users. Replaces a socket that nobody listens on. */
int port_listen(const char *path, struct error *error);
/*
 * Takes the listener. `public_path` is where it listens, if anyone may know that: each user's
 * connections are then limited, and closing removes the socket. Else it is NULL.
 */
int port_open(sd_event *event, int listener, const char *public_path,
	      const struct port_hooks *hooks, struct port **opened, struct error *error);

/* In all that follow, `port` may be NULL. A NULL `cookie` means the process's newest runtime. */

/* Resumes those that wait. */
void port_close(struct port *port);
bool port_is_holding(const struct port *port, pid_t pid);
/* How many of its runtimes are outside our PID namespace. */
size_t port_count_unseen(const struct port *port);
void port_resume(struct port *port, pid_t pid, const uint8_t *cookie);
/* That runtime's unused connection, for the caller to close; or -EAGAIN. */
int port_take_connection(struct port *port, pid_t pid, const uint8_t *cookie);
