/*
 * One trace stream. The broker keeps a copy of its socket, so that it can always free a process
 * that waits to write, and the means to open that process's files until the worker is done.
 */
#pragma once

#include "daemon/broker/broker.h"
#include "daemon/errand/errands.h"

struct session;

struct session_owner {
	uint64_t id;
	const struct process_facts *facts; /* these two are needed only by session_open */
	const struct procfs_status *status;
	/* The session has ended while the process may still run, and is the owner's no longer. */
	void (*closed)(void *context, const char *cause, bool by_our_choice);
	void *context;
};

/* Takes what MESSAGE_ATTACHED carries, and hands the stream to the worker. */
int session_open(struct broker *broker, const struct session_owner *owner, struct message *attached,
		 struct session **opened, struct error *error);

/* Asks the runtime to end the session, and closes it within seconds. `cause` must be static. */
void session_stop(struct session *session, const char *cause);
/* At once. */
void session_close(struct session *session, const char *cause);
bool session_close_if_ended(struct session *session);
/* The process has exited. The owner is not called. Returns whether that told the worker. */
bool session_close_exited(struct session *session);

/* Takes the worker's messages about sessions. */
void sessions_receive(struct broker *broker, struct message *message);
void sessions_free_waiting_processes(struct broker *broker);
void sessions_lose_worker(struct broker *broker);
void sessions_restart_sampling(struct broker *broker);
/* Close them first. */
void sessions_free(struct broker *broker);

/* Answers an errand's MESSAGE_PORT_CONNECTION. */
void session_lend_connection(struct broker *broker, pid_t pid, const struct errand *errand);
