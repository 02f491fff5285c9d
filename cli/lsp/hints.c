/* Inlay hints, and the same marks as ranges for an editor that paints them. */
#include "cli/lsp/handlers.h"
#include "cli/lsp/wording.h"
#include "common/text.h"
#include "common/utf.h"

#define REASON_BYTES_MAX 48

static bool is_shown(const struct settings *settings, const struct mark *mark)
{
	if (!mark_is_decided(mark) || (settings->refusals_only && !mark_is_refused(mark)))
		return false;
	if (!settings->hot_only)
		return true;

	double percent = 100 * json_number_value(json_object_get(mark->call, "cpu_share"));
	return percent > 0 && percent >= settings->hot_percent;
}

static void add_reason(struct buffer *label, const struct mark *mark)
{
	const json_t *targets = json_object_get(mark->call, "targets");
	const char *reason = member_text(mark->call, "real_reason", NULL);

	if (reason && mark_is_refused(mark)) {
		size_t length = utf8_prefix_length(reason, REASON_BYTES_MAX);

		buffer_printf(label, ": %.*s%s", (int)length, reason, reason[length] ? "..." : "");
	} else if (json_array_size(targets) > 0) {
		buffer_add_text(label, ": ");
		add_short_name(label, json_string_value(json_array_get(targets, 0)) ?: "?");
		if (json_array_size(targets) > 1)
			buffer_printf(label, " and %zu more", json_array_size(targets) - 1);
	}
}

static json_t *make_label(const struct mark *mark, bool predicted)
{
	AUTO_BUFFER struct buffer label = { 0 };

	/* Where its place does not tell which call it is about, its words do. */
	if (!mark->is_exact || mark->is_shared) {
		add_short_name(&label, member_text(mark->call, "callee", "?"));
		buffer_add_char(&label, ' ');
	}
	buffer_add_text(&label, mark->verdict);
	add_reason(&label, mark);
	if (mark_is_doubtful(mark))
		buffer_add_text(&label, " (inferred)");
	if (predicted)
		buffer_add_text(&label, " (predicted)");
	return value_text(label.data);
}

static json_t *make_hint(const struct document *document, const struct mark *mark, bool predicted)
{
	json_t *hint = json_object();

	json_object_set_new_nocheck(hint, "position",
				    position_to_json(&document->text, mark->extent.end));
	json_object_set_new_nocheck(hint, "label", make_label(mark, predicted));
	json_object_set_new_nocheck(hint, "paddingLeft", json_true());
	return hint;
}

json_t *give_hints(struct editor_request *request)
{
	const struct settings *settings = &request->server->settings;
	const struct document *document = request->document;
	bool predicted = is_predicted(&document->recorded);
	struct extent range;

	if (!extent_from_json(&document->text, json_object_get(request->params, "range"), &range))
		return request_refuse(request, RPC_INVALID_PARAMS, "range is malformed");

	json_t *hints = json_array();
	LIST_FOREACH (mark, document->marks) {
		if (settings->hints &&
		    extent_contains(range, (struct extent){ mark->extent.end, mark->extent.end }) &&
		    is_shown(settings, mark))
			json_array_append_new(hints, make_hint(document, mark, predicted));
	}
	return hints;
}

json_t *describe_marks(const struct server *server, const struct document *document)
{
	AUTO_BUFFER struct buffer status = { 0 };
	json_t *marks = json_array();

	LIST_FOREACH (mark, document->marks) {
		if (is_shown(&server->settings, mark))
			json_array_append_new(
				marks, json_pack("{s:o, s:s, s:b, s:b}", "range",
						 extent_to_json(&document->text, mark->extent),
						 "verdict", mark->verdict, "exact", mark->is_exact,
						 "doubtful", mark_is_doubtful(mark)));
	}
	add_status(&status, server, document);
	return json_pack("{s:s, s:I, s:o, s:o, s:o}", "uri", document->uri, "version",
			 (json_int_t)document->version, "marks", marks, "status",
			 value_text(buffer_text(&status)), "choices",
			 list_choices(server, document));
}

json_t *give_marks(struct editor_request *request)
{
	return describe_marks(request->server, request->document);
}
