#include "cli/lsp/handlers.h"

#include "common/clock.h"
#include "common/text.h"

#include <sys/param.h>

/* A request waits no longer than this for a query that makes no progress. */
#define PATIENCE (5 * SECOND)
/* So that a burst of edits is published once, and after the hints that the editor asks for. */
#define PUBLISH_DELAY (100 * MILLISECOND)
#define WAITING_MAX 200
#define SYNC_INCREMENTAL 2

const json_t *editor_capability(const struct server *server, const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	const json_t *value = server->capabilities;

	for (char *rest = copy; rest;)
		value = json_object_get(value, strsep(&rest, "."));
	return value;
}

bool editor_can(const struct server *server, const char *path)
{
	return json_is_true(editor_capability(server, path));
}

struct document *server_document(struct server *server, const char *uri)
{
	struct document *document = map_find_text(&server->documents, uri);
	const struct preference preference = {
		.service = server->settings.service,
		.build = server->settings.build,
		.choice = server->choice,
		.analysis_db = analyzer_database(server->analyzer),
		.analysis_first = server->analysis_first,
	};

	if (!document)
		return NULL;
	server->needs_refresh |= document_update(document, &server->replies, &preference);
	server->replies.has_missed |= document->is_loading;
	return document;
}

void server_touch(struct server *server, struct document *document)
{
	document->is_stale = true;
	document->needs_publishing = true;
	if (!server->publish_at)
		server->publish_at = clock_monotonic() + PUBLISH_DELAY;
}

void server_invalidate(struct server *server)
{
	MAP_FOREACH (struct document, document, &server->documents)
		server_touch(server, document);
}

/* UTF-16 wherever it is offered: an editor may need one encoding for all the servers of a file. */
static enum encoding agree_on_encoding(const json_t *offers)
{
	for (int encoding = 0; encoding_names[encoding]; encoding++) {
		JSON_FOREACH (offer, offers) {
			if (text_equal(json_string_value(offer), encoding_names[encoding]))
				return (enum encoding)encoding;
		}
	}
	return ENCODING_UTF16;
}

static json_t *initialize(struct editor_request *request)
{
	struct server *server = request->server;

	if (server->phase != SERVER_STARTS)
		return request_refuse(request, RPC_INVALID_REQUEST,
				      "initialize may come only once");
	if (!json_is_object(request->params))
		return request_refuse(request, RPC_INVALID_PARAMS, "params must be an object");
	server->phase = SERVER_SERVES;
	server->capabilities = json_incref(json_object_get(request->params, "capabilities"));
	server->encoding =
		agree_on_encoding(editor_capability(server, "general.positionEncodings"));
	settings_change(&server->settings,
			json_object_get(request->params, "initializationOptions"),
			&server->channel);

	json_t *sync = json_pack("{s:b, s:i, s:{s:b}}", "openClose", true, "change",
				 SYNC_INCREMENTAL, "save", "includeText", false);
	json_t *capabilities = json_pack(
		"{s:s, s:o, s:b, s:b, s:{s:b}, s:{s:[s,s]}, s:{s:o}}", "positionEncoding",
		encoding_names[server->encoding], "textDocumentSync", sync, "inlayHintProvider",
		true, "hoverProvider", true, "codeLensProvider", "resolveProvider", false,
		"codeActionProvider", "codeActionKinds", "quickfix", "source.inlinewatch",
		"executeCommandProvider", "commands", command_names());
	return json_pack("{s:o, s:{s:s, s:s}}", "capabilities", capabilities, "serverInfo", "name",
			 PACKAGE_NAME, "version", PACKAGE_VERSION);
}

static json_t *shut_down(struct editor_request *request)
{
	request->server->phase = SERVER_IS_SHUT_DOWN;
	analyzer_cancel(request->server->analyzer);
	return NULL;
}

static const struct request_kind {
	const char *method;
	request_handler *handle;
	bool is_about_document; /* these change nothing, so they can be run again */
} request_kinds[] = {
	{ "initialize", initialize, false },
	{ "shutdown", shut_down, false },
	{ "workspace/executeCommand", execute_command, false },
	{ "textDocument/inlayHint", give_hints, true },
	{ "textDocument/hover", give_hover, true },
	{ "textDocument/codeLens", give_lenses, true },
	{ "textDocument/codeAction", give_actions, true },
	{ "inlinewatch/marks", give_marks, true },
	{ 0 },
};

static const struct request_kind *kind_of(const json_t *message)
{
	const struct request_kind *kind = request_kinds;

	while (kind->method && !text_equal(kind->method, member_text(message, "method", NULL)))
		kind++;
	return kind->method ? kind : NULL;
}

static json_t *run_on_document(const struct request_kind *kind, struct editor_request *request,
			       bool may_wait)
{
	if (!*uri_in(request->params))
		return request_refuse(request, RPC_INVALID_PARAMS, "textDocument.uri is missing");
	request->document = server_document(request->server, uri_in(request->params));
	if (!request->document || (may_wait && request->document->is_loading))
		return NULL;
	return kind->handle(request);
}

/* False if it has to wait. */
static bool try_to_answer(struct server *server, const json_t *message)
{
	const struct request_kind *kind = kind_of(message);
	const json_t *id = json_object_get(message, "id");
	struct editor_request request = { server, .params = json_object_get(message, "params") };
	bool may_wait = kind->is_about_document && json_array_size(server->waiting) < WAITING_MAX &&
			(server->replies.unanswered == 0 ||
			 clock_monotonic() < server->replies.last_progress + PATIENCE);

	server->replies.has_missed = false;

	AUTO_JSON json_t *result = kind->is_about_document
					   ? run_on_document(kind, &request, may_wait)
					   : kind->handle(&request);
	if (request.code)
		channel_refuse(&server->channel, id, request.code, request.error.text);
	else if (may_wait && server->replies.has_missed && server->replies.unanswered > 0)
		return false;
	else
		channel_answer(&server->channel, id, TAKE(result));
	return true;
}

static void handle_request(struct server *server, json_t *message)
{
	const struct request_kind *kind = kind_of(message);
	const json_t *id = json_object_get(message, "id");
	struct channel *channel = &server->channel;

	if (server->phase == SERVER_STARTS && (!kind || kind->handle != initialize))
		channel_refuse(channel, id, RPC_NOT_INITIALIZED, "initialize must come first");
	else if (server->phase == SERVER_IS_SHUT_DOWN)
		channel_refuse(channel, id, RPC_INVALID_REQUEST, "the server has been shut down");
	else if (!kind)
		channel_refuse(channel, id, RPC_METHOD_NOT_FOUND, "inlinewatch has no such method");
	else if (!try_to_answer(server, message))
		json_array_append(server->waiting, message);
}

static void retry_waiting(struct server *server)
{
	AUTO_JSON json_t *waiting = json_copy(server->waiting);

	json_array_clear(server->waiting);
	JSON_FOREACH (message, waiting) {
		if (!try_to_answer(server, message))
			json_array_append(server->waiting, message);
	}
}

/* Refuses the waiting request with that id, or else those about that document. */
static void drop_waiting(struct server *server, const json_t *id, const char *uri)
{
	for (size_t i = json_array_size(server->waiting); i-- > 0;) {
		const json_t *message = json_array_get(server->waiting, i);
		const json_t *own_id = json_object_get(message, "id");

		if (json_equal(own_id, id))
			channel_refuse(&server->channel, own_id, RPC_CANCELLED, "it was cancelled");
		else if (text_equal(uri_in(json_object_get(message, "params")), uri))
			channel_refuse(&server->channel, own_id, RPC_CONTENT_MODIFIED,
				       "the text has changed");
		else
			continue;
		json_array_remove(server->waiting, i);
	}
}

static const char *cancel_request(struct server *server, const json_t *params)
{
	drop_waiting(server, json_object_get(params, "id"), NULL);
	return NULL;
}

static const char *take_edit(struct server *server, const json_t *params)
{
	drop_waiting(server, NULL, uri_in(params));
	return change_document(server, params);
}

static const char *change_settings(struct server *server, const json_t *params)
{
	settings_change(&server->settings, json_object_get(params, "settings"), &server->channel);
	server->needs_refresh = true;
	server_invalidate(server);
	return NULL;
}

static const char *cancel_progress(struct server *server, const json_t *params)
{
	if (member_integer(params, "token", -1) == server->analysis.creation)
		cancel_analysis(&(struct editor_request){ .server = server });
	return NULL;
}

static const struct {
	const char *method;
	const char *(*handle)(struct server *server, const json_t *params);
} notification_kinds[] = {
	{ "textDocument/didOpen", open_document },
	{ "textDocument/didChange", take_edit },
	{ "textDocument/didSave", save_document },
	{ "textDocument/didClose", close_document },
	{ "workspace/didChangeConfiguration", change_settings },
	{ "window/workDoneProgress/cancel", cancel_progress },
	{ "$/cancelRequest", cancel_request },
};

/* A notification can have no answer, so its error goes to the log. */
static void handle_notification(struct server *server, const char *method, const json_t *params)
{
	server->must_exit |= text_equal(method, "exit");
	for (size_t i = 0; server->phase == SERVER_SERVES && i < ARRAY_LENGTH(notification_kinds);
	     i++) {
		if (!text_equal(method, notification_kinds[i].method))
			continue;

		const char *fault = notification_kinds[i].handle(server, params);
		if (fault)
			channel_say(&server->channel, MESSAGE_LOG, "%s: %s", method, fault);
	}
}

static void handle_response(struct server *server, const json_t *message)
{
	int64_t id = member_integer(message, "id", 0);

	if (id == 0 || !json_object_get(message, "result"))
		return;
	if (id == server->choice_request)
		take_choice(server, json_object_get(message, "result"));
	if (id == server->analysis.creation)
		begin_progress(server);
}

static void handle_message(struct server *server, json_t *message)
{
	const char *method = member_text(message, "method", NULL);
	const json_t *id = json_object_get(message, "id");
	bool has_usable_id = json_is_string(id) || json_is_integer(id);

	if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
		handle_response(server, message);
	else if (!method || (id && !has_usable_id))
		channel_refuse(
			&server->channel, has_usable_id ? id : NULL, RPC_INVALID_REQUEST,
			"a request is an object with a method, and a number or string as its id");
	else if (id)
		handle_request(server, message);
	else
		handle_notification(server, method, json_object_get(message, "params"));
}

static void tell_trouble(struct server *server)
{
	const char *trouble = server->replies.trouble;
	/* A daemon that is merely slow would otherwise be reported at every query. */
	bool is_old_news = server->replies.is_stalled && server->has_told_stall;

	server->has_told_stall |= server->replies.is_stalled;
	if (trouble && !server->has_told_trouble)
		channel_say(
			&server->channel, is_old_news ? MESSAGE_LOG : MESSAGE_WARNING,
			"inlinewatch: %s. It keeps trying, and its analyze command works meanwhile.",
			trouble);
	if (!trouble && server->has_told_trouble)
		channel_say(&server->channel, MESSAGE_LOG, "inlinewatch gets answers again.");
	server->has_told_trouble = trouble != NULL;
}

static void publish_document(struct server *server, struct document *document)
{
	AUTO_JSON json_t *diagnostics = list_diagnostics(server, document);

	if (json_array_size(diagnostics) > 0 || document->has_diagnostics)
		channel_notify(&server->channel, "textDocument/publishDiagnostics",
			       json_pack("{s:s, s:I, s:O}", "uri", document->uri, "version",
					 (json_int_t)document->version, "diagnostics",
					 diagnostics));
	document->has_diagnostics = json_array_size(diagnostics) > 0;
	document->needs_publishing = false;
	if (editor_can(server, "experimental.inlinewatch.marks"))
		channel_notify(&server->channel, "inlinewatch/marks",
			       describe_marks(server, document));
}

/* A refresh makes the editor ask every server again, so it is sent only for a real change. */
static void publish(struct server *server)
{
	MAP_FOREACH (struct document, document, &server->documents) {
		if (document->needs_publishing)
			publish_document(server, server_document(server, document->uri));
	}
	if (server->needs_refresh && editor_can(server, "workspace.inlayHint.refreshSupport"))
		channel_request(&server->channel, "workspace/inlayHint/refresh", NULL);
	if (server->needs_refresh && editor_can(server, "workspace.codeLens.refreshSupport"))
		channel_request(&server->channel, "workspace/codeLens/refresh", NULL);
	server->needs_refresh = false;
	server->publish_at = 0;
}

static int64_t next_duty(const struct server *server)
{
	int64_t next = INT64_MAX;

	if (server->phase == SERVER_SERVES)
		next = MIN(replies_next_duty(&server->replies), server->publish_at ?: INT64_MAX);
	if (server_is_waiting(server))
		next = MIN(next, server->replies.last_progress + PATIENCE);
	return next;
}

int64_t server_advance(struct server *server)
{
	if (!server->waiting)
		server->waiting = json_array();
	while (!server->must_exit) {
		AUTO_JSON json_t *message = channel_receive(&server->channel);

		if (!message)
			break;
		handle_message(server, message);
	}
	if (server->phase == SERVER_STARTS)
		return INT64_MAX;
	advance_analysis(server);
	if (replies_advance(&server->replies, clock_monotonic()))
		server_invalidate(server);
	retry_waiting(server);
	if (server->phase == SERVER_SERVES) {
		tell_trouble(server);
		if (server->publish_at && clock_monotonic() >= server->publish_at)
			publish(server);
	}
	return next_duty(server);
}

bool server_is_waiting(const struct server *server)
{
	return json_array_size(server->waiting) > 0;
}

void server_free(struct server *server)
{
	MAP_FOREACH (struct document, document, &server->documents)
		document_free(document);
	map_free(&server->documents);
	channel_free(&server->channel);
	settings_free(&server->settings);
	json_decref(server->capabilities);
	json_decref(server->waiting);
	json_decref(server->offered_choices);
	free(server->choice);
	free(server->analysis.title);
	free(server->analysis.next_folder);
}
