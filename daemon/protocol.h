/*
 * What the broker, the worker and the broker's errands say to each other. A target is a .NET
 * process; a session is one trace stream from it. The broker numbers both, and reuses no number.
 */
#pragma once

#include "daemon/config.h"
#include "daemon/message.h"
#include "process/facts.h"
#include "process/view.h"

#define DAEMON_EXIT_USAGE 2
#define DAEMON_EXIT_ERROR 3

enum message_type {
	/* From the broker to the worker. */
	MESSAGE_START = 1,   /* id: its start; value: missing capabilities; settings, listener */
	MESSAGE_SETTINGS,    /* the settings */
	MESSAGE_BEGIN,	     /* id: target; value: session; from start, facts; stream, first maps */
	MESSAGE_END,	     /* id: target; value: whether it exited; detail. Its stream is shut */
	MESSAGE_NOTE,	     /* id: target; value: state; facts, detail */
	MESSAGE_STREAM_LOST, /* id: target; facts. The last worker died before releasing it */
	MESSAGE_SAMPLE_RING, /* id: target; value: the size to map; a perf event */
	MESSAGE_SAMPLING_STOPPED, /* id: target */
	MESSAGE_SAMPLING_PROBLEM, /* the cause, or none once sampling works again */
	MESSAGE_RUNDOWN,	  /* id: target; a file in memory with a whole trace, or why none */
	MESSAGE_REACH,		  /* id: unseen processes; what to share, why pods are not named */
	MESSAGE_QUIT,

	/* From the worker to the broker, which checks them in broker/requests.c. */
	MESSAGE_WAITING, /* each second, while it serves HTTP and cannot yet open the database */
	MESSAGE_READY,
	MESSAGE_HEARTBEAT,	/* from the loop that drains the streams */
	MESSAGE_STREAM_DROPPED, /* id: session; the cause */
	MESSAGE_RELEASED,	/* id: session. Its files are no longer needed */
	MESSAGE_SERVE_FILES,	/* id: session; a channel for an errand to answer on */
	MESSAGE_SERVE_ASSEMBLY, /* id: a watched pid, or 0 for the host's framework; a channel */
	MESSAGE_CHECK_GROUP,	/* id: uid; a channel for an errand to answer on */
	MESSAGE_CRASHED,	/* while recording. id: the pid that it worked for, or 0 */

	/* From the worker to an errand. */
	MESSAGE_OPEN_FILE,	 /* id: enum file_kind; path, checksum */
	MESSAGE_LIST_ASSEMBLIES, /* folder */
	MESSAGE_READ_MAPS,	 /* an empty path */
	/* Its answer. id: an errno or 0; the cause, or a descriptor */
	MESSAGE_ANSWER,

	/* Between an errand and the broker. */
	MESSAGE_IDENTIFIED,	   /* facts */
	MESSAGE_FOLDER_WATCHED,	   /* id: an inotify watch on a temporary folder */
	MESSAGE_PORT_CONNECTION,   /* asks for a connection; the answer has one, or none */
	MESSAGE_SOCKET_CONNECTION, /* a socket's file, and a channel for an errand to answer on */
	MESSAGE_ATTACHED,	   /* id: the runtime's session; value: whether it waits to start */
	MESSAGE_NOT_ATTACHED,	   /* id: enum attach_failure; detail */

	/* Within the worker. */
	MESSAGE_STREAM_BYTES, /* id: target */
	MESSAGE_STREAM_CUT,   /* id: target. We gave it up before its end */
};

void process_facts_encode(const struct process_facts *facts, struct buffer *payload);
/* Replaces what `facts` held. */
bool process_facts_decode(struct span *payload, struct process_facts *facts);
/*
 * Adds an errand's facts to those that the broker has found. The errand ran as the process's user,
 * so it has no say in which process this is, whose, or in which pod.
 */
void process_facts_amend(struct span payload, struct process_facts *known);

/* What reaches an attached process: the descriptors from `first_fd` on, and the payload. */
void process_view_encode(struct process_view *view, struct message *message);
bool process_view_decode(struct message *message, size_t first_fd, struct process_view *view);

/* The part of the configuration that the worker needs, as the message's first descriptor. */
int settings_encode(const struct config *config, struct message *message);
bool settings_decode(const struct message *message, struct config *config);
