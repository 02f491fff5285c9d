/*
 * The language server, apart from its input and output. Each feature is a handler that answers from
 * what is known at that moment. If it has asked for a reply that has not come yet, its answer is
 * thrown away, and it is run again when that has come or has taken too long.
 */
#pragma once

#include "cli/lsp/analyzer.h"
#include "cli/lsp/document.h"
#include "cli/lsp/settings.h"

#define COMMAND_ANALYZE "inlinewatch.server.analyze"
#define COMMAND_CANCEL "inlinewatch.server.cancel"
#define COMMAND_CHOOSE "inlinewatch.server.choose"
#define COMMAND_COPY "inlinewatch.server.copy"
#define COMMAND_OPEN_PAGE "inlinewatch.server.openPage"

enum server_phase {
	SERVER_STARTS,
	SERVER_SERVES,
	SERVER_IS_SHUT_DOWN,
};

/* The run of analyze, as the editor sees it. */
struct analysis_progress {
	bool works;
	char *title;
	int64_t creation; /* the id of the request for a token, which is also that token; or 0 */
	bool has_begun;
	int percent;
	char *next_folder; /* a project that was saved meanwhile, or NULL */
	bool is_on_save;
};

/* Set the first three in a zeroed one. */
struct server {
	struct replies replies;
	struct analyzer *analyzer;
	const char *page_url; /* without a final slash; NULL with a database */

	struct channel channel;
	enum server_phase phase;
	bool must_exit;
	json_t *capabilities; /* the editor's */
	enum encoding encoding;
	struct settings settings;
	struct map documents; /* of struct document, by URI */
	json_t *waiting;      /* requests that wait for replies */
	int64_t publish_at;   /* or 0 */
	bool needs_refresh;   /* the editor's hints and lenses are out of date */
	bool has_told_trouble;
	bool has_told_stall;

	char *choice; /* as in struct preference */
	bool analysis_first;
	int64_t choice_request;
	json_t *offered_choices;
	struct analysis_progress analysis;
};

struct editor_request {
	struct server *server;
	const json_t *params;
	struct document *document; /* up to date. Of a textDocument/ request, it is never NULL. */
	enum rpc_error code;
	struct error error;
};

/* Returns the result, or NULL for null. */
typedef json_t *request_handler(struct editor_request *request);

#define request_refuse(request, error_code, ...)                                                   \
	((request)->code = (error_code), error_format(&(request)->error, __VA_ARGS__),             \
	 (json_t *)NULL)

/* Handles the channel's input and all else that is due. Returns when to call it again at the
 * latest. */
int64_t server_advance(struct server *server);
/* Whether it owes the editor an answer. */
bool server_is_waiting(const struct server *server);
/* Leaves the first three members to their owner. */
void server_free(struct server *server);

/* Whether the editor has set a capability, such as "window.showDocument.support". */
bool editor_can(const struct server *server, const char *path);
const json_t *editor_capability(const struct server *server, const char *path);
/* Up to date; or NULL if it is not open. */
struct document *server_document(struct server *server, const char *uri);
/* For when the verdicts to show, or the way to show them, may have changed. */
void server_invalidate(struct server *server);
void server_touch(struct server *server, struct document *document);
