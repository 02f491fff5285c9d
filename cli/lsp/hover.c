#include "api/routes/stretch_fields.h"
#include "cli/lsp/handlers.h"
#include "cli/lsp/wording.h"
#include "cli/review/markdown_text.h"
#include "common/text.h"
#include "common/utf.h"

#include <inttypes.h>

#define CALLS_MAX 8

struct hover {
	struct server *server;
	const struct recorded_file *file;
	bool is_markdown;
	struct buffer text;
};

static void add_paragraph(struct hover *hover, const char *paragraph)
{
	AUTO_BUFFER struct buffer printable = { 0 };

	if (!paragraph || !*paragraph)
		return;
	buffer_add_printable(&printable, span_of_text(paragraph));
	if (hover->is_markdown)
		markdown_add_prose(&hover->text, printable.data, false);
	else
		buffer_add_text(&hover->text, printable.data);
	if (text_ends_with(hover->text.data, " "))
		buffer_truncate(&hover->text, hover->text.size - 1);
	buffer_add_text(&hover->text, "\n\n");
}

static void add_verdict(struct hover *hover, const struct mark *mark)
{
	const char *reason = member_text(mark->call, "real_reason", NULL);
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(&text, "%s: %s", member_text(mark->call, "callee", "?"), mark->verdict);
	if (reason)
		buffer_printf(&text, ", %s%s", reason,
			      member_is_true(mark->call, "cached") ? " (cached)" : "");
	JSON_FOREACH (target, json_object_get(mark->call, "targets"))
		buffer_printf(&text, "%s%s", target_index == 0 ? ", as " : " and ",
			      json_string_value(target) ?: "?");
	if (mark_is_doubtful(mark))
		buffer_add_text(&text, ". That is inferred: the verdict may belong to a like call");
	add_paragraph(hover, text.data);
}

static void add_figures(struct hover *hover, const json_t *call)
{
	const json_t *share = json_object_get(call, "cpu_share");
	int64_t size = member_integer(call, "callee_il_size", 0);
	int64_t inlined = member_integer(call, "inlined_count", 0);
	int64_t refused = member_integer(call, "refused_count", 0);
	AUTO_BUFFER struct buffer text = { 0 };

	if (size > 0)
		buffer_printf(&text, "The callee has %" PRId64 " bytes of IL. ", size);
	if (inlined > 0 && refused > 0)
		buffer_printf(&text,
			      "Final code has it inlined in %" PRId64 " and refused in %" PRId64
			      " places. ",
			      inlined, refused);
	if (json_is_number(share))
		buffer_printf(
			&text,
			"From this call it takes %s%.1f%% of the CPU, by %" PRId64 " samples.",
			member_integer(call, "cpu_shared_by", 1) > 1 ? "up to " : "",
			100 * json_number_value(share), member_integer(call, "cpu_samples", 0));
	else if (refused > 0)
		buffer_add_text(&text, "Its share of the CPU is not known.");
	add_paragraph(hover, text.data);
}

/* It is worked out on demand, so it is asked for by method and not with the whole file. */
static void add_history(struct hover *hover, const json_t *call)
{
	const char *arguments[] = { "build", member_text(hover->file->reply, "build", ""), NULL };
	const struct inquiry inquiry = { NULL, "method", member_text(call, "caller_id", "0"),
					 arguments };
	const json_t *method = replies_get(&hover->server->replies, inquiry)->body;
	AUTO_BUFFER struct buffer text = { 0 };

	JSON_FOREACH (other, json_object_get(method, "calls")) {
		const json_t *since = json_object_get(other, "since");

		if (json_is_object(since) &&
		    json_equal(json_object_get(other, "callsite"),
			       json_object_get(call, "callsite")) &&
		    json_equal(json_object_get(since, "verdict"), json_object_get(call, "verdict")))
			add_since(&text, since);
	}
	add_paragraph(hover, text.data);
}

static void add_call(struct hover *hover, const struct mark *mark)
{
	add_verdict(hover, mark);
	add_paragraph(hover, member_text(mark->call, "advice", NULL));
	add_figures(hover, mark->call);
	if (mark_is_decided(mark) && !is_predicted(hover->file))
		add_history(hover, mark->call);
}

static void add_source(struct hover *hover)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(&text, is_predicted(hover->file) ? "Predicted by inlinewatch analyze for "
							 : "Recorded by inlinewatch in ");
	add_build_name(&text, hover->file->reply);
	if (member_text(hover->file->reply, "runtime", NULL))
		buffer_printf(&text, " on .NET %s", member_text(hover->file->reply, "runtime", ""));
	buffer_add_char(&text, '.');
	if (is_predicted(hover->file))
		buffer_add_text(&text, " Production has profile data, and may decide otherwise.");
	add_paragraph(hover, text.data);
}

static bool takes_markdown(const struct server *server)
{
	JSON_FOREACH (format, editor_capability(server, "textDocument.hover.contentFormat")) {
		if (text_equal(json_string_value(format), "markdown"))
			return true;
	}
	return false;
}

static bool is_under(const struct mark *mark, struct position cursor)
{
	return (mark->is_exact ? mark->verdict != NULL : mark_is_decided(mark)) &&
	       position_compare(mark->extent.start, cursor) <= 0 &&
	       position_compare(cursor, mark->extent.end) < 0;
}

/* A call's own name goes before a statement around it. */
static const struct mark *innermost_mark(const struct document *document, struct position cursor)
{
	const struct mark *found = NULL;

	LIST_FOREACH (mark, document->marks) {
		if (is_under(mark, cursor) && (!found || mark->is_exact || !found->is_exact))
			found = mark;
	}
	return found;
}

json_t *give_hover(struct editor_request *request)
{
	const struct document *document = request->document;
	struct hover hover = { request->server, &document->recorded,
			       .is_markdown = takes_markdown(request->server) };
	struct position cursor;
	size_t count = 0;

	if (!position_from_json(&document->text, json_object_get(request->params, "position"),
				&cursor))
		return request_refuse(request, RPC_INVALID_PARAMS, "position is malformed");

	const struct mark *found = innermost_mark(document, cursor);
	if (!found)
		return NULL;
	LIST_FOREACH (mark, document->marks) {
		if (extent_equal(mark->extent, found->extent) && is_under(mark, cursor) &&
		    count++ < CALLS_MAX)
			add_call(&hover, mark);
	}
	add_source(&hover);

	AUTO_FREE char *text = buffer_take(&hover.text);
	return json_pack("{s:{s:s, s:o}, s:o}", "contents", "kind",
			 hover.is_markdown ? "markdown" : "plaintext", "value",
			 value_text(text_trim(text)), "range",
			 extent_to_json(&document->text, found->extent));
}
