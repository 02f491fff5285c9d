/* A lens above each method, with its counts; and one above the file, which names the build. */
#include "cli/http.h"
#include "cli/lsp/handlers.h"
#include "cli/lsp/wording.h"
#include "common/text.h"
#include "store/verdict.h"

#define VERDICT_COUNT (VERDICT_GUARDED + 1)

/* A member with its accessors, lambdas and state machine. */
struct lens {
	const json_t *method; /* the one that its link leads to */
	int64_t line;	      /* recorded */
	size_t counts[VERDICT_COUNT];
	size_t calls; /* that were recorded */
	size_t marks; /* of those, the ones on unchanged lines */
};

struct lenses {
	struct map by_line;   /* of struct lens */
	struct map by_method; /* of pointers to those */
};

static void lenses_free(struct lenses *lenses)
{
	map_free(&lenses->by_line);
	map_free(&lenses->by_method);
}

/* A constructor starts at the initialiser of a field, but ends in its own body. */
static int64_t line_of_member(const struct recorded_file *file, const json_t *method)
{
	const struct declaration *owner =
		outline_line(&file->lines.outline, member_integer(method, "end_line", 0)).owner;

	if (owner && owner->kind > DECLARES_TYPE)
		return owner->line;
	return member_integer(method, "declaration_line", member_integer(method, "line", 0));
}

static void gather_methods(struct lenses *lenses, const struct recorded_file *file)
{
	JSON_FOREACH (method, json_object_get(file->reply, "methods")) {
		int64_t line = line_of_member(file, method);
		struct lens *lens =
			map_ensure_id(&lenses->by_line, (uint64_t)line, sizeof(*lens), NULL);

		if (!lens->method || (member_is_true(lens->method, "generated") &&
				      !member_is_true(method, "generated")))
			lens->method = method;
		lens->line = line;
		*(struct lens **)map_ensure_text(&lenses->by_method, member_text(method, "id", ""),
						 sizeof(struct lens *), NULL) = lens;
	}
}

static struct lens *lens_of(const struct lenses *lenses, const json_t *call)
{
	struct lens **lens = (struct lens **)map_find_text(&lenses->by_method,
							   member_text(call, "caller_id", ""));

	return lens ? *lens : NULL;
}

static void count_verdicts(struct lenses *lenses, const struct document *document)
{
	JSON_FOREACH (call, json_object_get(document->recorded.reply, "calls")) {
		struct lens *lens = lens_of(lenses, call);

		if (lens && member_integer(call, "line", 0) > 0)
			lens->calls++;
	}
	LIST_FOREACH (mark, document->marks) {
		struct lens *lens = lens_of(lenses, mark->call);

		for (int i = 0; lens && i < VERDICT_COUNT; i++)
			lens->counts[i] += text_equal(mark->verdict, verdict_names[i]);
		if (lens)
			lens->marks++;
	}
}

static void add_counts(struct buffer *title, const struct lens *lens)
{
	for (int i = 0; i < VERDICT_COUNT; i++) {
		if (lens->counts[i] > 0)
			buffer_printf(title, "%s%zu %s", title->size ? ", " : "", lens->counts[i],
				      verdict_names[i]);
	}
	if (lens->calls > lens->marks)
		buffer_printf(title, "%s%zu edited", title->size ? ", " : "",
			      lens->calls - lens->marks);
	if (title->size == 0)
		buffer_add_text(title, lens->calls > 0 ? "no verdicts" : "no calls");
}

/* A database has no page. */
static json_t *make_link(const struct server *server, const struct recorded_file *file,
			 const struct lens *lens)
{
	AUTO_BUFFER struct buffer title = { 0 };
	AUTO_BUFFER struct buffer url = { 0 };

	add_counts(&title, lens);
	if (is_predicted(file))
		buffer_add_text(&title, " (predicted)");
	if (!server->page_url || file->db)
		return make_command(title.data, COMMAND_OPEN_PAGE, json_string(""));
	buffer_printf(&url, "%s/#/method/", server->page_url);
	buffer_add_url_escaped(&url, member_text(lens->method, "id", ""));
	buffer_add_text(&url, "?build=");
	buffer_add_url_escaped(&url, member_text(file->reply, "build", ""));
	return make_command(title.data, COMMAND_OPEN_PAGE, value_text(url.data));
}

static json_t *make_lens(const struct document *document, int64_t line, json_t *command)
{
	int64_t column = outline_line(&document->text.lines.outline, line).code_column;
	const struct position start = { line, column };

	return json_pack("{s:o, s:o}", "range",
			 extent_to_json(&document->text, (struct extent){ start, start }),
			 "command", command);
}

/* If the line with its name has been edited, its first statement leads there. 0 if neither. */
static int64_t edited_line_of(const struct document *document, const struct lens *lens)
{
	int64_t line = followed_line(&document->followed, lens->line);
	int64_t statement =
		followed_line(&document->followed, member_integer(lens->method, "line", 0));
	const struct declaration *owner =
		outline_line(&document->text.lines.outline, statement).owner;

	if (line == 0 && owner && owner->kind == DECLARES_METHOD &&
	    document->text.lines.outline.is_balanced)
		return owner->line;
	return line;
}

json_t *give_lenses(struct editor_request *request)
{
	const struct document *document = request->document;
	CLEANUP(lenses_free) struct lenses lenses = { 0 };
	AUTO_BUFFER struct buffer status = { 0 };
	json_t *result = json_array();

	if (!request->server->settings.code_lens || !document->recorded.reply)
		return result;
	add_status(&status, request->server, document);
	json_array_append_new(result,
			      make_lens(document, 1,
					make_command(status.data, COMMAND_CHOOSE,
						     json_pack("{s:s}", "uri", document->uri))));
	gather_methods(&lenses, &document->recorded);
	count_verdicts(&lenses, document);
	MAP_FOREACH (struct lens, lens, &lenses.by_line) {
		int64_t line = edited_line_of(document, lens);

		if (line > 0)
			json_array_append_new(
				result,
				make_lens(document, line,
					  make_link(request->server, &document->recorded, lens)));
	}
	return result;
}
