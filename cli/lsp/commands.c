/* workspace/executeCommand. A handler's params are the command's one argument. */
#include "cli/lsp/handlers.h"
#include "common/text.h"

json_t *make_command(const char *title, const char *name, json_t *argument)
{
	return json_pack("{s:o, s:s, s:[o]}", "title", value_text(title), "command", name,
			 "arguments", argument);
}

/* The protocol has no clipboard. */
static json_t *copy_text(struct editor_request *request)
{
	struct server *server = request->server;
	const char *text = json_string_value(request->params);

	if (!text)
		return request_refuse(request, RPC_INVALID_PARAMS, "the argument must be a text");
	if (editor_can(server, "experimental.inlinewatch.copy"))
		channel_notify(&server->channel, "inlinewatch/copy",
			       json_pack("{s:s}", "text", text));
	else
		channel_say(&server->channel, MESSAGE_INFO, "%s", text);
	return json_string(text);
}

static json_t *open_page(struct editor_request *request)
{
	struct server *server = request->server;
	const char *url = json_string_value(request->params);

	if (url && !*url)
		channel_say(&server->channel, MESSAGE_INFO,
			    "Only a daemon has a page, and these verdicts are not from one.");
	else if (!url || !server->page_url || !text_starts_with(url, server->page_url) ||
		 url[strlen(server->page_url)] != '/')
		return request_refuse(request, RPC_INVALID_PARAMS,
				      "the argument must be an address on the daemon's page");
	else if (editor_can(server, "window.showDocument.support"))
		channel_request(&server->channel, "window/showDocument",
				json_pack("{s:s, s:b}", "uri", url, "external", true));
	else
		channel_say(&server->channel, MESSAGE_INFO, "%s", url);
	return NULL;
}

static const struct {
	const char *name;
	request_handler *handle;
} commands[] = {
	{ COMMAND_ANALYZE, start_analysis }, { COMMAND_CANCEL, cancel_analysis },
	{ COMMAND_CHOOSE, choose_build },    { COMMAND_COPY, copy_text },
	{ COMMAND_OPEN_PAGE, open_page },
};

json_t *command_names(void)
{
	json_t *names = json_array();

	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		json_array_append_new(names, json_string(commands[i].name));
	return names;
}

json_t *execute_command(struct editor_request *request)
{
	const char *name = member_text(request->params, "command", "");

	request->params = json_array_get(json_object_get(request->params, "arguments"), 0);
	request->document =
		server_document(request->server, member_text(request->params, "uri", ""));
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
		if (text_equal(name, commands[i].name))
			return commands[i].handle(request);
	}
	return request_refuse(request, RPC_INVALID_PARAMS, "inlinewatch has no such command");
}
