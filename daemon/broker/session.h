/*
 * One trace stream. The broker keeps a copy of its socket, so that it can always free a process
 * that waits to write, and the means to open that process's files until the worker is done.
 */
#pragma once

#include "daemon/broker/facilities.h"
#include "daemon/broker/rundowns.h"
#include "daemon/errand/errands.h"

struct session;

/* Zero it, and set `facilities`, also in `rundowns`. The rest is private. */
struct sessions {
	struct facilities *facilities;
	struct rundowns rundowns;
	struct map by_id;
	uint64_t last_id;
	size_t sampling_descriptors;
	char *sampling_problem;
	struct map lost; /* struct message, by target: for the next worker */
};

struct session_owner {
	uint64_t id;
	const struct process_facts *facts; /* these two are needed only by session_open */
	const struct process_view *view;
	/* The session has ended while the process may still run, and is the owner's no longer. */
	void (*closed)(void *context, const char *cause, bool by_our_choice);
	void *context;
};

/* Takes what MESSAGE_ATTACHED carries, and hands the stream to the worker. */
int session_open(struct sessions *sessions, const struct session_owner *owner,
		 struct message *attached, struct session **opened, struct error *error);

/* Asks the runtime to end the session, and closes it within seconds. `cause` must be static. */
void session_stop(struct session *session, const char *cause);
/* At once. */
void session_close(struct session *session, const char *cause);
bool session_close_if_ended(struct session *session);
/* The process has exited. The owner is not called. Returns whether that told the worker. */
bool session_close_exited(struct session *session);

/* NULL unless the present worker was given it. */
struct session *sessions_find_workers(const struct sessions *sessions, uint64_t id);
/* The same by its process, and only while it is open. */
struct session *sessions_find_pid(const struct sessions *sessions, uint64_t pid);
bool session_is_open(const struct session *session);
/* With the credentials that the process has now, or was last seen with. */
struct process_view *session_view(struct session *session);
/* Frees one that is closed. */
void session_release(struct session *session);

void sessions_lose_worker(struct sessions *sessions);
/* Tells a new worker of the streams that the last one may have stored nothing of. */
void sessions_report_lost(struct sessions *sessions);
/* Applies sample_hz and rundown, where they differ from the old settings. */
void sessions_reconfigure(struct sessions *sessions, const struct config *old);
/* Close them first. */
void sessions_free(struct sessions *sessions);
