/* JSON-RPC messages to and from the editor, framed as the base protocol of LSP 3.17 says. */
#pragma once

#include "api/printer.h"

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_NOT_INITIALIZED = -32002,
	RPC_CANCELLED = -32800,
	RPC_CONTENT_MODIFIED = -32801,
	RPC_REQUEST_FAILED = -32803,
};

enum message_type {
	MESSAGE_ERROR = 1,
	MESSAGE_WARNING,
	MESSAGE_INFO,
	MESSAGE_LOG,
};

/* A zeroed one is ready. Its owner appends to `input`, and empties `output`. */
struct channel {
	struct buffer input;
	struct buffer output;
	bool is_lost; /* after a bad header, until the next good one */
	int64_t last_id;
};

/* The next whole message, for the caller to release, or NULL. What is not JSON gets its error. */
json_t *channel_receive(struct channel *channel);
void channel_free(struct channel *channel);

/* These take over `result` and `params`, which may be NULL, and borrow `id`. */
void channel_answer(struct channel *channel, const json_t *id, json_t *result);
void channel_refuse(struct channel *channel, const json_t *id, enum rpc_error code,
		    const char *message);
void channel_notify(struct channel *channel, const char *method, json_t *params);
/* Returns the id that the answer will have. */
int64_t channel_request(struct channel *channel, const char *method, json_t *params);
/* Shows the user a message. One of MESSAGE_LOG goes only to the editor's log. */
void channel_say(struct channel *channel, enum message_type type, const char *format, ...)
	PRINTF_LIKE(3, 4);
