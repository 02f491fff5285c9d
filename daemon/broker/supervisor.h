/* Starts the worker, carries messages to and from it, and starts it again when it dies or hangs. */
#pragma once

#include "common/loop.h"
#include "daemon/protocol.h"

enum worker_event {
	WORKER_WAITING,	  /* every second, while a new one cannot open the database */
	WORKER_READY,	  /* a new one, which knows of no process */
	WORKER_RECOVERED, /* after five seconds or more in which it did not drain */
	WORKER_LOST,	  /* another follows */
	WORKER_FINISHED,  /* none follows: it was told to quit, or the first one failed to start */
};

struct supervisor_hooks {
	void (*changed)(void *context, enum worker_event event);
	/* Trust nothing in it. */
	void (*received)(void *context, struct message *message);
	/*
	 * Before WORKER_LOST, if a process's input may be the cause. `named` is the worker's word,
	 * or 0. True if the cause is being dealt with, so that the next worker need not wait.
	 */
	bool (*crashed)(void *context, pid_t named);
	void *context;
};

struct supervisor;

/* Borrows the configuration, and takes the HTTP listener. */
struct supervisor *supervisor_new(sd_event *event, const struct config *config, int listener,
				  const struct supervisor_hooks *hooks) NEVER_NULL;
void supervisor_free(struct supervisor *supervisor);

/* Whether the present worker has said that it is ready, which it does once. */
bool supervisor_is_ready(const struct supervisor *supervisor);
void supervisor_note_waiting(struct supervisor *supervisor);
void supervisor_note_ready(struct supervisor *supervisor);
void supervisor_note_heartbeat(struct supervisor *supervisor);
void supervisor_note_crash(struct supervisor *supervisor, pid_t named);

/* Whether there is a worker that drains streams at present. */
bool supervisor_is_draining(const struct supervisor *supervisor);
/* Empties the message. It never blocks, and drops the message if there is no worker. */
void supervisor_send(struct supervisor *supervisor, struct message *message);
void supervisor_send_settings(struct supervisor *supervisor);
/* The worker stores what it has and exits; WORKER_FINISHED follows. */
void supervisor_quit(struct supervisor *supervisor);
/* After WORKER_FINISHED: whether it ended as it should. */
bool supervisor_succeeded(const struct supervisor *supervisor);

/* Takes any child that the caller has waited for. */
void supervisor_reaped(struct supervisor *supervisor, pid_t pid, int status);
