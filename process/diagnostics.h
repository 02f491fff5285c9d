/* Finding a runtime's own diagnostics socket and connecting to it, or saying why there is none. */
#pragma once

#include "process/view.h"

#define DIAGNOSTICS_SOCKET_PREFIX "dotnet-diagnostic-"

/* What a socket's name says of the process that made it. */
struct socket_owner {
	pid_t inner_pid; /* in its own PID namespace */
	uint64_t start;
};

bool diagnostics_read_name(const char *name, struct socket_owner *owner);
bool diagnostics_is_owner(const struct socket_owner *owner, pid_t id);

/* Within the view's root, and for the caller to free. */
char *diagnostics_folder(const struct process_view *view) NEVER_NULL;
/* Sets the view's socket_path. */
void diagnostics_locate(struct process_view *view);

/* The variable by which the process turned diagnostics off, or NULL. */
const char *diagnostics_disabled_by(const struct process_view *view);
/* Says why the process has no socket, with the remedy. True if it can never get one. */
bool diagnostics_explain_absence(const struct process_view *view, struct error *error);

/*
 * A connection on which nothing has been sent. -ENOENT if nobody listens there, and -EPERM if
 * another process or user does.
 */
int diagnostics_connect(const struct process_view *view, struct error *error);
/* The same, with an O_PATH descriptor of the socket. */
int diagnostics_connect_to_file(const struct process_view *view, int file, struct error *error);
/* Whether that file's real name is the whole one that the process's runtime gives its socket. */
bool diagnostics_is_own_socket(const struct process_view *view, int file);
int diagnostics_check_peer(const struct process_view *view, int connection, struct error *error);
