/* Messages of the .NET diagnostics protocol: requests to bytes, and bytes to replies. A connection
 * carries one request. Some invalid requests kill .NET 6 to 9, so none can be built here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/span.h"

#define IPC_HEADER_SIZE 20
#define IPC_MESSAGE_MAX 65535
#define IPC_ADVERTISE_SIZE 34
#define IPC_COOKIE_SIZE 16
#define IPC_BUFFER_MB_MAX 4096u

#define IPC_ERROR_BAD_ENCODING 0x80131384u
#define IPC_ERROR_UNKNOWN_COMMAND 0x80131385u
#define IPC_ERROR_UNKNOWN_MAGIC 0x80131386u
#define IPC_ERROR_NOT_SUPPORTED 0x80131515u
#define IPC_ERROR_FAILED 0x80004005u /* also: all 64 trace sessions are in use */
#define IPC_ERROR_NOT_YET_AVAILABLE 0x8013135Bu
#define IPC_ERROR_UNINITIALIZED 0x80131371u
#define IPC_ERROR_INVALID_ARGUMENT 0x80070057u

/* Versions of CollectTracing, newest first: add 1 for the next older one. */
enum ipc_collect_version {
	IPC_COLLECT_5, /* .NET 10: filters by event id */
	IPC_COLLECT_4, /* .NET 9: can leave out stack walks */
	IPC_COLLECT_2, /* every runtime */
	IPC_COLLECT_VERSIONS,
};

enum ipc_rundown {
	IPC_RUNDOWN_NONE,
	IPC_RUNDOWN_MODULES, /* before .NET 9 this is a full rundown, which blocks the JIT */
	IPC_RUNDOWN_METHODS, /* with the modules; without the maps from IL to native code */
	IPC_RUNDOWN_FULL,
};

struct ipc_provider {
	const char *name;
	uint64_t keywords;
	uint32_t level;		   /* 0 to 5 */
	const char *arguments;	   /* may be NULL */
	const uint32_t *event_ids; /* only these, where the runtime can filter; none means all */
	size_t n_event_ids;
};

struct ipc_session {
	uint32_t buffer_mb; /* in the target's memory; 1 to IPC_BUFFER_MB_MAX */
	enum ipc_rundown rundown;
	bool stacks;
	const struct ipc_provider *providers;
	size_t n_providers;
};

/* The events that runtime_events.h decodes, and no others. */
extern const struct ipc_provider ipc_inlining_provider;
/* For watching: that provider, no rundown, no stacks. */
struct ipc_session ipc_inlining_session(uint32_t buffer_mb);
/* No events: it is there to be stopped, for its list of methods. */
struct ipc_session ipc_rundown_session(uint32_t buffer_mb);

/* Each appends one request to `out`. */

/* Returns -EINVAL, and appends nothing, for a session that a runtime might not survive. The reply
 * holds a session id, and the nettrace stream follows it. */
int ipc_request_collect(struct buffer *out, enum ipc_collect_version version,
			const struct ipc_session *session, struct error *error);
/* Send it on a second connection, while draining the first. Ids are reused at once: never send
 * one whose stream has ended. */
void ipc_request_stop(struct buffer *out, uint64_t session_id);
/* ProcessInfo2, which .NET 6 and later know. */
void ipc_request_process_info(struct buffer *out);
void ipc_request_resume(struct buffer *out);

struct ipc_reply {
	uint32_t hresult;    /* 0 if the request succeeded */
	struct span payload; /* points into the bytes parsed */
};

/* How many more bytes the reply that starts with `received` needs: 0 when it is whole, -EBADMSG if
 * it is no reply. Read no more than that, and the stream behind it stays in the socket. */
int ipc_reply_missing(struct span received);

/* Takes one reply from the front of `in`. Returns 0, -EAGAIN if it is not whole, or -EBADMSG. */
int ipc_reply_parse(struct span *in, struct ipc_reply *ret);

/* The reply to a collect or stop request. */
bool ipc_reply_session_id(const struct ipc_reply *reply, uint64_t *ret);

/* Texts are UTF-16LE without a terminator, and point into the reply. Any may be empty; the entry
 * assembly is, until the runtime has loaded it. */
struct ipc_process_info {
	uint64_t pid; /* in the process's own namespace */
	uint8_t cookie[IPC_COOKIE_SIZE];
	struct span command_line;
	struct span os;
	struct span architecture;
	struct span entry_assembly;
	struct span runtime_version; /* 8.0.15, perhaps with +commit */
};

bool ipc_reply_process_info(const struct ipc_reply *reply, struct ipc_process_info *ret);

/* A static phrase such as "unknown command". */
const char *ipc_error_text(uint32_t hresult);

/* What a runtime sends first on each connection to a diagnostic port. */
struct ipc_advertise {
	uint8_t cookie[IPC_COOKIE_SIZE]; /* the same for all connections of one runtime */
	uint64_t pid;			 /* in the process's own namespace */
};

/* Returns 0, -EAGAIN if `bytes` is shorter than IPC_ADVERTISE_SIZE, or -EBADMSG. */
int ipc_advertise_parse(struct span bytes, struct ipc_advertise *ret);
