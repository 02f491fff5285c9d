/* Says whose verdicts are shown, and lets the user choose another service or build. */
#include "cli/lsp/handlers.h"
#include "cli/lsp/wording.h"
#include "common/text.h"

#define BUILDS_OFFERED_MAX 20
/* No service has these names, and no build these ids. */
#define CHOICE_AUTOMATIC "/automatic"
#define CHOICE_ANALYSIS "/analysis"

static bool has_samples(const json_t *file)
{
	JSON_FOREACH (call, json_object_get(file, "calls")) {
		if (json_is_number(json_object_get(call, "cpu_share")))
			return true;
	}
	return false;
}

void add_status(struct buffer *text, const struct server *server, const struct document *document)
{
	const struct recorded_file *file = &document->recorded;

	if (!file->reply && document->is_loading) {
		buffer_add_text(text, "Looking for verdicts");
		return;
	}
	if (!file->reply || document->problem) {
		buffer_printf(text, "No verdicts: %s", document->problem ?: "none are recorded");
		return;
	}
	buffer_add_text(text, is_predicted(file) ? "Inlining as predicted by analyze for "
						 : "Inlining in ");
	add_build_name(text, file->reply);
	if (server->replies.trouble && !file->db)
		buffer_add_text(text, ", as last heard");
	if (server->settings.hot_only && !has_samples(file->reply))
		buffer_add_text(text, "; no call is hot, since there are no CPU samples");
}

static const char *present_choice(const struct server *server)
{
	return server->analysis_first ? CHOICE_ANALYSIS : server->choice ?: CHOICE_AUTOMATIC;
}

static void add_choice(json_t *choices, const struct server *server, const char *id,
		       const char *title)
{
	JSON_FOREACH (earlier, choices) {
		if (text_equal(member_text(earlier, "id", NULL), id))
			return;
	}
	json_array_append_new(choices,
			      json_pack("{s:s, s:o, s:b}", "id", id, "title", value_text(title),
					"current", text_equal(id, present_choice(server))));
}

static bool has_several_services(const json_t *versions)
{
	const json_t *first = json_object_get(json_array_get(versions, 0), "service");

	JSON_FOREACH (version, versions) {
		if (!json_equal(json_object_get(version, "service"), first))
			return true;
	}
	return false;
}

json_t *list_choices(const struct server *server, const struct document *document)
{
	const json_t *services =
		has_several_services(document->versions) ? document->versions : NULL;
	json_t *choices = json_array();

	add_choice(choices, server, CHOICE_AUTOMATIC, "Whichever build is running");
	if (analyzer_database(server->analyzer))
		add_choice(choices, server, CHOICE_ANALYSIS, "What analyze has predicted");
	JSON_FOREACH (version, services) {
		const char *service = member_text(version, "service", "?");
		AUTO_FREE char *title = xasprintf("%s, whichever build is running", service);

		add_choice(choices, server, service, title);
	}
	JSON_FOREACH (version, document->versions) {
		AUTO_BUFFER struct buffer title = { 0 };

		add_build_name(&title, version);
		if (version_index < BUILDS_OFFERED_MAX)
			add_choice(choices, server, member_text(version, "build", "?"), title.data);
	}
	return choices;
}

/* Takes the choice whose `member` is that text. False if there is none. */
static bool choose(struct server *server, const json_t *choices, const char *member,
		   const char *text)
{
	JSON_FOREACH (choice, choices) {
		const char *id = member_text(choice, "id", "");

		if (!text_equal(member_text(choice, member, ""), text))
			continue;
		free(server->choice);
		server->choice = *id == '/' ? NULL : xstrdup(id);
		server->analysis_first = text_equal(id, CHOICE_ANALYSIS);
		server_invalidate(server);
		return true;
	}
	return false;
}

void take_choice(struct server *server, const json_t *answer)
{
	choose(server, server->offered_choices, "title", member_text(answer, "title", NULL));
}

static void ask_user(struct server *server, json_t *choices)
{
	json_t *actions = json_array();

	JSON_FOREACH (choice, choices)
		json_array_append_new(
			actions, json_pack("{s:O}", "title", json_object_get(choice, "title")));
	json_decref(server->offered_choices);
	server->offered_choices = json_incref(choices);
	server->choice_request = channel_request(
		&server->channel, "window/showMessageRequest",
		json_pack("{s:i, s:s, s:o}", "type", MESSAGE_INFO, "message",
			  "Whose inlining verdicts should be shown?", "actions", actions));
}

json_t *choose_build(struct editor_request *request)
{
	const char *id = member_text(request->params, "choice", NULL);

	if (!request->document)
		return request_refuse(request, RPC_INVALID_PARAMS,
				      "uri must name an open document");

	AUTO_JSON json_t *choices = list_choices(request->server, request->document);
	if (!id)
		ask_user(request->server, choices);
	else if (!choose(request->server, choices, "id", id))
		return request_refuse(request, RPC_INVALID_PARAMS,
				      "no service or build %s has this file", id);
	return NULL;
}
