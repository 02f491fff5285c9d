/*
 * Errands are the broker's short-lived children. They do all that can block on a watched process,
 * a file system or a name service. All but errand_connect have no more rights than that process.
 * Each function here is the whole life of one, and `broker`, `worker` and `asker` are channels.
 */
#pragma once

#include "daemon/protocol.h"
#include "daemon/selection.h"

#define FILES_ERRAND_LIFE (20 * SECOND)

enum attach_failure {
	ATTACH_EXCLUDED,
	ATTACH_GONE,
	ATTACH_FAILED,	   /* it may work later */
	ATTACH_IMPOSSIBLE, /* not for this process */
};

/* The descriptors of MESSAGE_ATTACHED. */
enum attached_fd {
	ATTACHED_STREAM,
	ATTACHED_FIRST_MAPS, /* what it had mapped when the stream began */
	ATTACHED_VIEW,	     /* from here on, those of process_view_encode */
};

/*
 * Opens the view. Sends MESSAGE_IDENTIFIED as it learns facts, then MESSAGE_NOT_ATTACHED or
 * MESSAGE_ATTACHED. `inotify` is to watch the process's temporary folder with, and may be -1.
 */
_Noreturn void errand_attach(struct process_view *view, const struct selection *selection,
			     int inotify, int broker);

/*
 * Ends the runtime's trace session, which would otherwise keep its slot until the next event.
 * It `must_drain` the stream if no worker reads it.
 */
_Noreturn void errand_detach(struct process_view *view, int stream, uint64_t runtime_session,
			     bool must_drain, int broker);

/*
 * Has the runtime list its code, into `file`, and answers with 0 or the cause. Unless it
 * `is_demanded`, it does not if that could pause the process for long. The answer is then
 * EBUSY, or EAGAIN if a less busy host would do.
 */
_Noreturn void errand_rundown(struct process_view *view, bool is_demanded, int file, int broker);

/* Answers with a connection, if the file is the socket that the process made as root. */
_Noreturn void errand_connect(const struct process_view *view, int socket_file, int asker);

/*
 * Answers requests until they pause, or FILES_ERRAND_LIFE has passed. When the process exits or
 * its credentials change, it leaves without an answer: ask a new one.
 */
_Noreturn void errand_serve_files(struct process_view *view, const struct text_list *source_roots,
				  int worker);

/* Answers one request, for an assembly of a shared framework that any user of the host may read. */
_Noreturn void errand_serve_framework(int worker);

/* Answers with 0 if the user is in the group inlinewatch. */
_Noreturn void errand_check_group(uid_t uid, int worker);
