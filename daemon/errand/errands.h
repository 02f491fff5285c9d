/*
 * Errands are the broker's short-lived children. They do all that can block on a watched process,
 * a file system or a name service, with no more rights than that process has. Each function here
 * is the whole life of one, and `channel` leads to the broker.
 */
#pragma once

#include "daemon/protocol.h"
#include "daemon/selection.h"
#include "process/file_source.h"
#include "process/procfs.h"

/* What later errands need to act for an attached process, even just after it has exited. */
struct target_access {
	pid_t pid;
	struct procfs_status status;
	int root;
	int mounts;
	int maps;
	char *root_path;
	char *socket_path;
	uint64_t executable_device;
	uint64_t executable_inode;
};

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
	ATTACHED_ROOT,
	ATTACHED_MOUNTS,
	ATTACHED_MAPS,
	ATTACHED_FD_COUNT,
};

struct attach_errand {
	pid_t pid;
	uint64_t start;
	const struct procfs_status *status;
	const struct selection *selection;
	int inotify; /* to watch its temporary folder with; may be -1 */
};

/*
 * Sends MESSAGE_IDENTIFIED as it learns facts, then MESSAGE_NOT_ATTACHED or MESSAGE_ATTACHED. That
 * one's id is the runtime's session id, and its payload: whether the runtime had yet to start, the
 * executable's device and inode, the root's path, and the socket's.
 */
void errand_attach(const struct attach_errand *errand, int channel);

struct detach_errand {
	const struct target_access *access;
	int stream;
	uint64_t runtime_session;
	bool must_drain; /* no worker is reading the stream */
};

/* Ends the runtime's trace session, which would otherwise keep its slot until the next event. */
void errand_detach(const struct detach_errand *errand, int channel);

struct files_errand {
	const struct target_access *access;
	const struct text_list *source_roots;
	int worker; /* requests come on this channel */
};

#define FILES_ERRAND_LIFE (20 * SECOND)

/* Answers requests until they pause, or FILES_ERRAND_LIFE has passed. */
void errand_serve_files(const struct files_errand *errand);

/* Answers on `worker` with 0 if the user is in the group inlinewatch. */
void errand_check_group(uid_t uid, int worker);

/*
 * A new connection to the runtime: to its socket, or else from the broker's diagnostic port. It
 * waits briefly for one, as a runtime names its threads a moment before it listens, and
 * comes back to the port only after each command. Errors are those of diagnostics_connect.
 */
int errand_connect(const struct target_access *access, int channel, struct error *error);
