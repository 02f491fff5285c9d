#include "cli/lsp/document.h"

#include "api/printer.h"
#include "cli/local_source.h"
#include "cli/lsp/paths.h"
#include "common/text.h"
#include "dotnet/source/checksum.h"

#include <sys/param.h>

/* Of the shorter text's lines, at least one in this many must be in both. */
#define LIKENESS_MIN 3

bool path_is_csharp(const char *path)
{
	const char *extension = strrchr(path ?: "", '.');

	return extension && text_is_among(extension, ".cs");
}

bool seems_another_file(const struct followed_lines *lines)
{
	return LIKENESS_MIN * lines->found < MIN(lines->recorded_count, lines->edited_count);
}

void recorded_file_clear(struct recorded_file *file)
{
	json_decref(file->reply);
	free(file->db);
	arena_free(&file->arena);
	*file = (struct recorded_file){ 0 };
}

/* The lines stay in the reply. */
static void read_lines(struct recorded_file *file)
{
	struct texts lines = { 0 };

	JSON_FOREACH (line, json_object_get(file->reply, "lines"))
		LIST_ADD(&file->arena, lines, json_string_value(line) ?: "");
	file->lines.source = (struct source_text){ lines.items, lines.count };
	if (path_is_csharp(member_text(file->reply, "file", NULL)))
		file->lines.outline = outline_of(&file->lines.source, &file->arena);
}

bool recorded_file_set(struct recorded_file *file, json_t *reply, const char *db, struct span local)
{
	struct recorded_file made = { .reply = json_incref(reply), .db = xstrdup(db) };

	recorded_file_clear(file);
	*file = made;
	if (member_text(reply, "no_source", NULL) && !local_source_apply(reply, local))
		return false;
	read_lines(file);
	return true;
}

void document_take_checksums(struct document *document)
{
	free(document->checksums);
	document->checksums = source_checksums(buffer_span(&document->text.bytes));
}

static const struct reply *find_file(const struct document *document, struct replies *replies,
				     const char *db, const struct preference *scope)
{
	const char *arguments[] = {
		"path",		document->path, "checksum",   document->checksums,  "service",
		scope->service, "build",	scope->build, WHOLE_FILE_ARGUMENTS, NULL,
	};

	return replies_get(replies, (struct inquiry){ db, "find_file", NULL, arguments });
}

/* The first version is the one that `found` describes. */
static const struct reply *chosen_version(struct replies *replies, const struct reply *found,
					  const char *choice)
{
	JSON_FOREACH (version, json_object_get(found->body, "versions")) {
		const char *build = member_text(version, "build", "");
		const char *arguments[] = { "build", build, WHOLE_FILE_ARGUMENTS, NULL };
		const struct inquiry inquiry = { NULL, "file", member_text(version, "id", "0"),
						 arguments };

		if (text_equal(choice, build) ||
		    text_equal(choice, member_text(version, "service", "")))
			return version_index == 0 ? found : replies_get(replies, inquiry);
	}
	return found;
}

static bool has_verdicts(const json_t *file)
{
	JSON_FOREACH (call, json_object_get(file, "calls")) {
		if (member_text(call, "verdict", NULL))
			return true;
	}
	return false;
}

/* `db` gets where the reply is from. */
static const struct reply *choose_reply(struct document *document, struct replies *replies,
					const struct preference *preference, const char **db)
{
	const struct reply *found = find_file(document, replies, NULL, preference);

	if (found->is_known) {
		json_decref(document->versions);
		document->versions = json_incref(json_object_get(found->body, "versions"));
	}
	if (preference->analysis_db && (preference->analysis_first || !found->body)) {
		const struct reply *analyzed = find_file(document, replies, preference->analysis_db,
							 &(struct preference){ 0 });

		if (!analyzed->is_known || has_verdicts(analyzed->body)) {
			*db = preference->analysis_db;
			return analyzed;
		}
	}
	return chosen_version(replies, found, preference->choice);
}

static void set_problem(struct document *document, const char *problem)
{
	free(document->problem);
	document->problem = xstrdup(problem);
}

/* Where the source was not deployed, the editor's text serves while it has the right checksum. */
static bool adopt(struct document *document, json_t *reply, const char *db)
{
	struct recorded_file *recorded = &document->recorded;
	struct span text = buffer_span(&document->text.bytes);
	bool lacks_text = member_text(reply, "no_source", NULL);
	bool is_new = reply != recorded->reply;

	if (!is_new && !lacks_text)
		return false;
	if (!recorded_file_set(recorded, reply, db, text))
		return recorded_file_set(recorded, reply, db,
					 buffer_span(&document->compiled_text)) ||
		       is_new;
	if (lacks_text) {
		buffer_clear(&document->compiled_text);
		buffer_add(&document->compiled_text, text.data, text.size);
	}
	return true;
}

/* Until the wanted reply has come, or while the daemon is lost, the last one stays. */
static bool update_recorded(struct document *document, struct replies *replies,
			    const struct preference *preference)
{
	const char *db = NULL;
	const struct reply *reply = choose_reply(document, replies, preference, &db);

	document->is_loading = !reply->is_known && (db || !replies->trouble);
	set_problem(document, reply->problem ?: replies->trouble);
	if (!reply->body && !reply->is_absent)
		return false;
	return adopt(document, reply->body, db);
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left;
	const struct mark *b = right;

	return position_compare(a->extent.start, b->extent.start) ?: COMPARE(a->order, b->order);
}

static void add_mark(struct document *document, const json_t *call, size_t order)
{
	const struct extent recorded = {
		{ member_integer(call, "line", 0), member_integer(call, "column", 0) },
		{ member_integer(call, "end_line", 0), member_integer(call, "end_column", 0) },
	};
	struct mark mark = { .call = call, .order = order };

	if (!follow_extent(&document->followed, recorded, &mark.extent))
		return;
	mark.verdict = member_text(call, "verdict", NULL);
	mark.is_exact = text_equal(member_text(call, "mark", NULL), "call");
	LIST_ADD(&document->arena, document->marks, mark);
}

static void place_marks(struct document *document)
{
	JSON_FOREACH (call, json_object_get(document->recorded.reply, "calls"))
		add_mark(document, call, call_index);
	LIST_SORT(document->marks, compare_marks);
	for (size_t i = 1; i < document->marks.count; i++) {
		struct mark *pair = &document->marks.items[i - 1];

		if (extent_equal(pair[0].extent, pair[1].extent))
			pair[0].is_shared = pair[1].is_shared = true;
	}
}

/* Many projects have a Program.cs. */
static bool may_be_namesake(const struct document *document)
{
	const json_t *reply = document->recorded.reply;
	const char *match = member_text(reply, "match", "name");
	const char *path = member_text(reply, "file", "");

	if (text_equal(match, "checksum") || text_equal(path, document->path))
		return false;
	return seems_another_file(&document->followed) ||
	       path_means_other_file(document->path, path) ||
	       path_is_in_other_project(document->path, path, member_text(reply, "assembly", ""));
}

static void update_marks(struct document *document)
{
	const json_t *reply = document->recorded.reply;

	if (member_text(reply, "no_source", NULL)) {
		set_problem(document,
			    "the recorded source is not stored, and this text differs from it");
		return;
	}
	document->followed =
		follow_lines(&document->recorded.lines, &document->text.lines, &document->arena);
	if (may_be_namesake(document)) {
		document->followed = (struct followed_lines){ 0 };
		set_problem(document,
			    arena_printf(&document->arena, "the recorded %s is another file",
					 member_text(reply, "file", "?")));
		return;
	}
	set_problem(document, NULL);
	place_marks(document);
}

bool document_update(struct document *document, struct replies *replies,
		     const struct preference *preference)
{
	if (!document->is_stale)
		return false;
	document->is_stale = false;
	document->marks = (struct marks){ 0 };
	document->followed = (struct followed_lines){ 0 };
	arena_reset(&document->arena);
	if (!document->path || document->is_out_of_step) {
		editor_text_index(&document->text);
		set_problem(document, document->path ? "an edit was malformed; open the file again"
						     : "this text is not a file");
		return false;
	}

	bool has_changed = update_recorded(document, replies, preference);
	editor_text_index(&document->text);
	if (document->recorded.reply)
		update_marks(document);
	return has_changed;
}

void document_free(struct document *document)
{
	free(document->path);
	free(document->checksums);
	free(document->problem);
	editor_text_free(&document->text);
	buffer_free(&document->compiled_text);
	recorded_file_clear(&document->recorded);
	json_decref(document->versions);
	arena_free(&document->arena);
}
