/*
 * The diagnostic port. A runtime connects, takes one command, and connects again; by default it
 * runs no code until it is resumed. Every runtime that connects is resumed, whatever else fails.
 */
#pragma once

#include "common/error.h"
#include "common/loop.h"

#include <sys/types.h>

struct port_hooks {
	/* A runtime is new to the port. True to hold it back until port_resume, for under a second.
	 */
	bool (*arrived)(void *context, pid_t pid);
	/* It is held no longer: end whatever may be keeping its diagnostics server busy. */
	void (*overdue)(void *context, pid_t pid);
	void *context;
};

struct port;

/* Replaces a socket that nobody listens on. */
int port_open(sd_event *event, const char *path, const struct port_hooks *hooks,
	      struct port **opened, struct error *error);

/* In all that follow, `port` may be NULL. */

/* Resumes those that wait, and removes the socket. */
void port_close(struct port *port);
bool port_is_holding(const struct port *port, pid_t pid);
void port_resume(struct port *port, pid_t pid);
/* That runtime's unused connection, for the caller to close; or -1. */
int port_take_connection(struct port *port, pid_t pid);
