/* Reaching a runtime's diagnostics socket, and one request on one connection. These block. */
#pragma once

#include "dotnet/eventpipe/ipc.h"
#include "process/view.h"

#define DIAGNOSTICS_SOCKET_PREFIX "dotnet-diagnostic-"

/* Where a socket is, and who must be behind it. */
struct diagnostics_address {
	int root;
	const char *path;
	pid_t pid;
	uid_t uid;
};

/* These two are within the view's root, and for the caller to free. */
char *diagnostics_folder(const struct process_view *view) NEVER_NULL;
char *diagnostics_socket_path(const struct process_view *view, pid_t inner_pid) NEVER_NULL;

/* The variable by which the process turned diagnostics off, or NULL. */
const char *diagnostics_disabled_by(const struct process_view *view);
/* Says why the process has no socket, with the remedy. True if it can never get one. */
bool diagnostics_explain_absence(const struct process_view *view, struct error *error);

/*
 * A connection on which nothing has been sent. -ENOENT or -ECONNREFUSED if nobody listens there,
 * and -EPERM if another process or user does.
 */
int diagnostics_connect(const struct diagnostics_address *address, struct error *error);
int diagnostics_check_peer(int connection, pid_t pid, uid_t uid, struct error *error);

/*
 * Sends the request and reads the reply into `bytes`, and not a byte more. `deadline` is on
 * clock_monotonic. A refusal by the runtime is no failure: it is in reply->hresult.
 */
int diagnostics_exchange(int connection, struct span request, int64_t deadline,
			 struct buffer *bytes, struct ipc_reply *reply, struct error *error);
