/* The analyze command: what the cursor means, and the progress that the editor shows. */
#include "cli/lsp/handlers.h"
#include "cli/lsp/paths.h"
#include "common/text.h"

#include <inttypes.h>
#include <sys/param.h>

/* The outermost first, with dots. */
static char *full_name(const struct declaration *declaration)
{
	char *name = xstrdup("");

	for (; declaration; declaration = declaration->parent) {
		AUTO_FREE char *inner = name;

		name = xasprintf("%s%s%s", declaration->name,
				 *declaration->name && *inner ? "." : "", inner);
	}
	return name;
}

static const struct declaration *type_around(const struct declaration *declaration)
{
	while (declaration && (declaration->kind != DECLARES_TYPE || !*declaration->name))
		declaration = declaration->parent;
	return declaration;
}

/* A name needs no match between the text and the disk, and serves anywhere in the declaration. */
char *name_to_analyze(const struct document *document, int64_t line, const char *scope)
{
	const struct declaration *owner = outline_line(&document->text.lines.outline, line).owner;
	const struct declaration *type = type_around(owner);

	if (text_equal(scope, "type"))
		return type ? full_name(type) : NULL;
	if (!text_equal(scope, "method") || (owner && owner->kind <= DECLARES_TYPE))
		return NULL;
	if (!owner || !type || !*owner->name || text_equal(owner->name, "operator"))
		return xasprintf("%s:%" PRId64, document->path, line);

	AUTO_FREE char *type_name = full_name(type);
	return xasprintf("%s.%s", type_name,
			 text_equal(owner->name, type->name) ? ".ctor" : owner->name);
}

static void send_progress(struct server *server, json_t *value)
{
	channel_notify(&server->channel, "$/progress",
		       json_pack("{s:I, s:o}", "token", (json_int_t)server->analysis.creation,
				 "value", value));
}

/* A token may be used only once the editor has accepted it. */
void begin_progress(struct server *server)
{
	if (!server->analysis.works || server->analysis.has_begun)
		return;
	server->analysis.has_begun = true;
	send_progress(server,
		      json_pack("{s:s, s:o, s:b, s:s, s:i}", "kind", "begin", "title",
				value_text(server->analysis.title), "cancellable", true, "message",
				"Building in Release", "percentage", server->analysis.percent));
}

static int start(struct server *server, const char *folder, const char *only, struct error *error)
{
	struct analysis_progress *analysis = &server->analysis;

	if (analyzer_start(server->analyzer, folder, only, error) < 0)
		return -EIO;
	free(analysis->title);
	free(analysis->next_folder);
	*analysis = (struct analysis_progress){
		.works = true,
		.title = xasprintf("Analyzing %s", path_file_name(only ?: folder)),
	};
	if (editor_can(server, "window.workDoneProgress"))
		analysis->creation = channel_request(
			&server->channel, "window/workDoneProgress/create",
			json_pack("{s:I}", "token", (json_int_t)server->channel.last_id + 1));
	return 0;
}

json_t *start_analysis(struct editor_request *request)
{
	const struct document *document = request->document;
	const char *scope = member_text(request->params, "scope", "project");
	bool is_project = text_equal(scope, "project");
	struct position cursor = { 0 };

	if (!document || !document->path)
		return request_refuse(request, RPC_INVALID_PARAMS, "uri must name an open file");
	if (!is_project && !text_equal(scope, "method") && !text_equal(scope, "type"))
		return request_refuse(request, RPC_INVALID_PARAMS,
				      "scope must be method, type or project");
	if (!is_project &&
	    !position_from_json(&document->text, json_object_get(request->params, "position"),
				&cursor))
		return request_refuse(request, RPC_INVALID_PARAMS, "position is malformed");

	AUTO_FREE char *only = name_to_analyze(document, cursor.line, scope);
	AUTO_FREE char *folder = project_folder_of(document->path);
	if (!is_project && !only)
		return request_refuse(request, RPC_REQUEST_FAILED, "the cursor is in no %s", scope);
	if (!folder)
		return request_refuse(request, RPC_REQUEST_FAILED,
				      "no folder above %s holds a project", document->path);
	if (request->server->analysis.works)
		return request_refuse(request, RPC_REQUEST_FAILED,
				      "an analysis is running; wait for it, or cancel it");
	if (start(request->server, folder, only, &request->error) < 0)
		request->code = RPC_REQUEST_FAILED;
	return NULL;
}

json_t *cancel_analysis(struct editor_request *request)
{
	free(TAKE(request->server->analysis.next_folder));
	analyzer_cancel(request->server->analyzer);
	return NULL;
}

void analyze_on_save(struct server *server, const struct document *document)
{
	char *folder = document->path ? project_folder_of(document->path) : NULL;

	if (!folder)
		return;
	free(server->analysis.next_folder);
	server->analysis.next_folder = folder;
}

static void start_next(struct server *server)
{
	AUTO_FREE char *folder = TAKE(server->analysis.next_folder);
	struct error error;

	if (start(server, folder, NULL, &error) < 0)
		channel_say(&server->channel, MESSAGE_ERROR, "inlinewatch: %s", error.text);
	server->analysis.is_on_save = true;
}

/* Saving code that does not compile is no news to the user. */
static void finish(struct server *server, struct analyzer_news news)
{
	struct analysis_progress *analysis = &server->analysis;

	if (analysis->has_begun)
		send_progress(server, json_pack("{s:s, s:o}", "kind", "end", "message",
						value_text(news.line)));
	if (news.state == ANALYZER_FAILED)
		channel_say(&server->channel, analysis->is_on_save ? MESSAGE_LOG : MESSAGE_ERROR,
			    "inlinewatch analyze failed: %s", news.line);
	else if (!analysis->has_begun)
		channel_say(&server->channel, analysis->is_on_save ? MESSAGE_LOG : MESSAGE_INFO,
			    "%s: %s", analysis->title, news.line);
	analysis->works = analysis->has_begun = false;
	if (news.state == ANALYZER_SUCCEEDED) {
		server->analysis_first = true;
		server_invalidate(server);
	}
}

void advance_analysis(struct server *server)
{
	struct analysis_progress *analysis = &server->analysis;
	struct analyzer_news news = analyzer_advance(server->analyzer);

	/* Each assembly counts from 0 again, and the protocol wants a percentage that only rises.
	 */
	analysis->percent = MIN(MAX(analysis->percent, news.percent), 100);
	if (news.state > ANALYZER_WORKS)
		finish(server, news);
	else if (news.line && analysis->has_begun)
		send_progress(server,
			      json_pack("{s:s, s:o, s:i}", "kind", "report", "message",
					value_text(news.line), "percentage", analysis->percent));
	if (!analysis->works && analysis->next_folder && server->phase == SERVER_SERVES)
		start_next(server);
}
