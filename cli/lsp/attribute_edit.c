/* Adds or removes AggressiveInlining on a recorded method, in the text as it is now. */
#include "analysis/naming/naming_syntax.h"
#include "cli/lsp/handlers.h"
#include "cli/lsp/paths.h"
#include "cli/try/attribute.h"
#include "common/io.h"
#include "common/text.h"
#include "common/utf.h"
#include "dotnet/assembly/pdb.h"
#include "dotnet/source/generated_files.h"
#include "dotnet/source/source_tokens.h"

#include <fcntl.h>
#include <sys/stat.h>

/* The file that declares the method. */
struct target {
	char *uri;
	const struct document *document; /* if it is open */
	struct editor_text on_disk;
	struct editor_text *text; /* one of those two */
	struct recorded_file recorded;
	struct arena arena;
};

static void target_free(struct target *target)
{
	free(target->uri);
	editor_text_free(&target->on_disk);
	recorded_file_clear(&target->recorded);
	arena_free(&target->arena);
}

static bool read_from_disk(struct target *target, const char *path)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_BUFFER struct buffer room = { 0 };
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    io_read_file(AT_FDCWD, path, PDB_SOURCE_MAX, &content) < 0)
		return false;
	editor_text_set(&target->on_disk, utf8_of_file(buffer_span(&content), &room));
	target->text = &target->on_disk;
	target->uri = uri_of_path(path);
	return true;
}

static bool open_target(struct target *target, struct server *server, const char *path)
{
	MAP_FOREACH (struct document, document, &server->documents) {
		if (!text_equal(document->path, path))
			continue;
		target->document = document;
		target->text = &document->text;
		target->uri = xstrdup(document->uri);
		return !document->is_out_of_step;
	}
	target->on_disk = (struct editor_text){ .encoding = server->encoding, .is_csharp = true };
	return read_from_disk(target, path);
}

static const char *text_of_slice(struct arena *arena, struct slice slice)
{
	return arena_strndup(arena, slice.start ?: "", slice.length);
}

static bool name_method(struct attribute_request *request, const char *name, struct arena *arena)
{
	struct segments segments = { .count = 0 };

	if (!segments_split(slice_of(name), &segments) || segments.count < 2)
		return false;
	request->name = text_of_slice(arena, segments.items[segments.count - 1].name);
	request->type =
		text_of_slice(arena, slice_without_origin(segments.items[segments.count - 2].name));
	return true;
}

/* From the token at `first` up to the semicolon that ends it. */
static struct extent statement_from(const struct source_tokens *tokens, size_t first)
{
	size_t last = first;

	while (last + 1 < tokens->count &&
	       !(source_token_is(tokens, last + 1, ";") &&
		 tokens->items[last + 1].depth <= tokens->items[first].depth))
		last++;
	return (struct extent){ tokens->items[first].extent.start, tokens->items[last].extent.end };
}

/*
 * Only the line of the method's statement is known, and its declaration may share that. So each
 * place on the line where a body could start is tried, and all that fit must agree.
 */
static struct edits find_edits(struct target *target, struct attribute_request request,
			       int64_t line, int64_t last_line)
{
	const struct source_text *source = &target->text->lines.source;
	AUTO_SOURCE_TOKENS struct source_tokens tokens = { 0 };
	struct edits agreed = { 0 };

	source_tokenize(source, (struct extent){ { line, 1 }, { last_line + 1, 1 } }, &tokens);
	for (size_t i = 0; i < tokens.count && tokens.items[i].extent.start.line == line; i++) {
		struct edits edits = { 0 };

		if (i > 0 && !source_token_among(&tokens, i - 1, "{ =>"))
			continue;
		request.statement = statement_from(&tokens, i);
		if (attribute_add(source, &request, &edits, &target->arena, NULL) < 0 ||
		    edits.count == 0)
			continue;
		if (agreed.count > 0 && (agreed.items->line != edits.items->line ||
					 agreed.items->offset != edits.items->offset))
			return (struct edits){ 0 };
		agreed = edits;
	}
	return agreed;
}

static json_t *make_text_edit(const struct editor_text *text, const struct edit *edit)
{
	bool has_returns = strstr(buffer_text(&text->bytes), "\r\n");
	AUTO_BUFFER struct buffer inserted = { 0 };

	for (const char *at = edit->text; *at; at++) {
		if (*at == '\n' && has_returns)
			buffer_add_char(&inserted, '\r');
		buffer_add_char(&inserted, *at);
	}
	return json_pack("{s:{s:o, s:o}, s:o}", "range", "start",
			 offset_to_json(text, edit->line, edit->offset), "end",
			 offset_to_json(text, edit->line, edit->offset + edit->removed), "newText",
			 value_text(buffer_text(&inserted)));
}

/* With a version, the editor refuses an edit that was made for an older text. */
static json_t *make_workspace_edit(const struct server *server, const struct target *target,
				   struct edits edits)
{
	json_t *list = json_array();

	LIST_FOREACH (edit, edits)
		json_array_append_new(list, make_text_edit(target->text, edit));
	if (!editor_can(server, "workspace.workspaceEdit.documentChanges"))
		return json_pack("{s:{s:o}}", "changes", target->uri, list);
	return json_pack("{s:[{s:{s:s, s:o?}, s:o}]}", "documentChanges", "textDocument", "uri",
			 target->uri, "version",
			 target->document ? json_integer(target->document->version) : NULL, "edits",
			 list);
}

static struct edits edit_method(struct target *target, const json_t *method, bool removes)
{
	bool has_attributes = json_array_size(json_object_get(method, "attributes")) > 0;
	struct attribute_request request = { .removes = removes, .has_options = has_attributes };
	struct followed_lines lines =
		follow_lines(&target->recorded.lines, &target->text->lines, &target->arena);
	int64_t first = followed_line(&lines, member_integer(method, "line", 0));
	int64_t last = followed_line(&lines, member_integer(method, "end_line", 0));

	if (!name_method(&request, member_text(method, "name", ""), &target->arena))
		return (struct edits){ 0 };
	/* A constructor starts with the initialisers of fields, which lie outside it. */
	if (text_equal(request.name, ".ctor"))
		first = last;
	if (first == 0 || seems_another_file(&lines) ||
	    source_is_generated(&target->text->lines.source))
		return (struct edits){ 0 };
	return find_edits(target, request, first, last > first ? last : first);
}

static bool is_aggressive(const json_t *method)
{
	JSON_FOREACH (attribute, json_object_get(method, "attributes")) {
		if (text_equal(json_string_value(attribute), "AggressiveInlining"))
			return true;
	}
	return false;
}

static json_t *ask(struct server *server, const struct recorded_file *beside, const char *route,
		   const char *id)
{
	const char *build = member_text(beside->reply, "build", "");
	const char *of_method[] = { "build", build, NULL };
	const char *of_file[] = { "build", build, WHOLE_FILE_ARGUMENTS, NULL };
	const char *const *arguments = text_equal(route, "file") ? of_file : of_method;

	return replies_get(&server->replies, (struct inquiry){ beside->db, route, id, arguments })
		->body;
}

json_t *edit_attribute(struct server *server, const struct document *document,
		       const char *method_id, bool removes)
{
	const struct recorded_file *own = &document->recorded;
	const json_t *method = ask(server, own, "method", method_id);
	const char *recorded_path = member_text(method, "file", NULL);
	const char *file_id = member_text(method, "file_id", "0");
	CLEANUP(target_free) struct target target = { 0 };

	if (!member_is_true(method, "own") || !path_is_csharp(recorded_path) ||
	    path_is_generated(recorded_path) || is_aggressive(method) != removes)
		return NULL;

	bool is_here = text_equal(file_id, member_text(own->reply, "id", NULL));
	json_t *file = is_here ? own->reply : ask(server, own, "file", file_id);
	AUTO_FREE char *path =
		is_here ? xstrdup(document->path)
			: path_beside(document->path, member_text(own->reply, "file", ""),
				      recorded_path);
	if (!file || !open_target(&target, server, path) ||
	    !recorded_file_set(&target.recorded, file, NULL, buffer_span(&target.text->bytes)))
		return NULL;
	editor_text_index(target.text);

	struct edits edits = edit_method(&target, method, removes);
	return edits.count > 0 ? make_workspace_edit(server, &target, edits) : NULL;
}
