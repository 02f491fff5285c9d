/* Code actions: edits and experiments for the refused calls at the cursor, and analyze. */
#include "analysis/advice/remedies.h"
#include "cli/lsp/handlers.h"
#include "cli/lsp/wording.h"
#include "common/text.h"

#define CALLS_MAX 8
#define KIND_FIX "quickfix"
/* An editor keeps these out of its light bulb, where they would show on every line. */
#define KIND_SOURCE "source.inlinewatch"

struct offer {
	struct editor_request *request;
	json_t *actions;
};

/* Kinds are a hierarchy: source includes source.inlinewatch. */
static bool is_wanted(const struct offer *offer, const char *kind)
{
	const json_t *only =
		json_object_get(json_object_get(offer->request->params, "context"), "only");

	JSON_FOREACH (item, only) {
		const char *start = json_string_value(item) ?: "?";

		if (!*start || (text_starts_with(kind, start) && strchr(".", kind[strlen(start)])))
			return true;
	}
	return json_array_size(only) == 0;
}

static bool takes_literals(const struct server *server)
{
	return editor_capability(server, "textDocument.codeAction.codeActionLiteralSupport");
}

/* Takes over `content`, which is the action's "edit" or "command". */
static void add_action(struct offer *offer, const char *kind, const char *title, const char *member,
		       json_t *content)
{
	AUTO_JSON json_t *action = json_pack("{s:o, s:s, s:o}", "title", value_text(title), "kind",
					     kind, member, content);
	json_t *chosen = action;

	if (!takes_literals(offer->request->server) && text_equal(member, "command"))
		chosen = content;
	JSON_FOREACH (earlier, offer->actions) {
		if (json_equal(earlier, chosen))
			return;
	}
	json_array_append(offer->actions, chosen);
}

static char *title_with_name(const char *before, const char *method, const char *after)
{
	struct buffer title = { 0 };

	buffer_add_text(&title, before);
	add_short_name(&title, method);
	buffer_add_text(&title, after);
	return buffer_take(&title);
}

static void add_shell_word(struct buffer *command, const char *word)
{
	buffer_add_char(command, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_add_text(command, "'\\''");
		else
			buffer_add_char(command, *word);
	}
	buffer_add_char(command, '\'');
}

static void offer_trial(struct offer *offer, const char *method)
{
	AUTO_FREE char *title =
		title_with_name("Copy the command that tries inlining ", method, "");
	AUTO_BUFFER struct buffer command = { 0 };

	buffer_add_text(&command, "inlinewatch try --inline ");
	add_shell_word(&command, method);
	buffer_printf(&command, " -- %s", offer->request->server->settings.try_command);
	add_action(offer, KIND_FIX, title, "command",
		   make_command(title, COMMAND_COPY, value_text(command.data)));
}

static void offer_edit(struct offer *offer, const char *title, const char *method_id, bool removes)
{
	json_t *edit = edit_attribute(offer->request->server, offer->request->document, method_id,
				      removes);

	if (edit)
		add_action(offer, KIND_FIX, title, "edit", edit);
}

static bool has_remedy(const json_t *call, enum remedy remedy)
{
	return text_equal(member_text(call, "remedy", NULL), remedy_names[remedy]);
}

static void offer_attribute(struct offer *offer, const json_t *call)
{
	const char *method = member_text(call, "edit_method", "?");
	const char *start = has_remedy(call, REMEDY_ALLOW_INLINING)
				    ? "Replace NoInlining with AggressiveInlining on "
				    : "Add AggressiveInlining to ";
	AUTO_FREE char *title = title_with_name(start, method, "");

	offer_edit(offer, title, member_text(call, "edit_method_id", "0"), false);
	offer_trial(offer, method);
}

/* No remedy asks for this, so it is offered where the attribute has not had its effect. */
static void offer_removal(struct offer *offer, const json_t *call)
{
	AUTO_FREE char *title =
		title_with_name("Remove AggressiveInlining from ", member_text(call, "callee", "?"),
				", which is refused here all the same");

	offer_edit(offer, title, member_text(call, "callee_id", "0"), true);
}

static void offer_for_call(struct offer *offer, const struct mark *mark)
{
	const json_t *call = mark->call;

	if (has_remedy(call, REMEDY_FORCE_INLINING) || has_remedy(call, REMEDY_ALLOW_INLINING) ||
	    has_remedy(call, REMEDY_FORCE_CHAIN)) {
		offer_attribute(offer, call);
		return;
	}
	/* The trial tells whether splitting the method would be worth the work. */
	if (has_remedy(call, REMEDY_SPLIT_RARE_PATHS))
		offer_trial(offer, member_text(call, "edit_method", "?"));
	if (member_integer(call, "inlined_count", 0) == 0 && !mark_is_doubtful(mark))
		offer_removal(offer, call);
}

static void offer_analysis(struct offer *offer, struct position cursor, const char *scope)
{
	const struct document *document = offer->request->document;
	AUTO_FREE char *name = name_to_analyze(document, cursor.line, scope);
	AUTO_FREE char *title = xasprintf("Analyze the inlining in this %s", scope);

	if (name || text_equal(scope, "project"))
		add_action(
			offer, KIND_SOURCE, title, "command",
			make_command(title, COMMAND_ANALYZE,
				     json_pack("{s:s, s:o, s:s}", "uri", document->uri, "position",
					       position_to_json(&document->text, cursor), "scope",
					       scope)));
}

json_t *give_actions(struct editor_request *request)
{
	static const char *const scopes[] = { "method", "type", "project" };
	const struct document *document = request->document;
	struct extent range;
	size_t count = 0;

	if (!extent_from_json(&document->text, json_object_get(request->params, "range"), &range))
		return request_refuse(request, RPC_INVALID_PARAMS, "range is malformed");

	struct offer offer = { request, json_array() };
	LIST_FOREACH (mark, document->marks) {
		if (mark->extent.start.line <= range.end.line &&
		    mark->extent.end.line >= range.start.line && mark_is_refused(mark) &&
		    is_wanted(&offer, KIND_FIX) && count++ < CALLS_MAX)
			offer_for_call(&offer, mark);
	}
	for (size_t i = 0;
	     document->path && is_wanted(&offer, KIND_SOURCE) && i < ARRAY_LENGTH(scopes); i++)
		offer_analysis(&offer, range.start, scopes[i]);
	return offer.actions;
}
