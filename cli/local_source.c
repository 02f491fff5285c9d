#include "cli/local_source.h"

#include "analysis/explain/locator.h"
#include "analysis/explain/method_lines.h"
#include "api/printer.h"
#include "common/text.h"
#include "common/utf.h"
#include "dotnet/source/checksum.h"

#include <inttypes.h>
#include <sys/param.h>

/* A line or a column. */
static int64_t member_place(const json_t *object, const char *name)
{
	int64_t number = member_integer(object, name, 0);

	return MIN(MAX(number, 0), INT32_MAX);
}

static struct extent member_extent(const json_t *object)
{
	return (struct extent){
		{ member_place(object, "line"), member_place(object, "column") },
		{ member_place(object, "end_line"), member_place(object, "end_column") },
	};
}

static void set_integer(json_t *object, const char *name, int64_t number)
{
	json_object_set_new(object, name, json_integer(number));
}

/* The caller frees it. */
static char *call_key(const json_t *object, int64_t il_offset)
{
	return xasprintf("%s@%" PRId64, member_text(object, "caller_id", ""), il_offset);
}

static void keep_position(struct map *positions, const json_t *owner, int64_t il_offset,
			  struct extent own)
{
	AUTO_FREE char *key = call_key(owner, il_offset);

	*(struct extent *)map_ensure_text(positions, key, sizeof(own), NULL) = own;
}

static bool read_step(const json_t *json, struct step *step)
{
	const json_t *call = json_object_get(json, "call");

	*step = (struct step){ .operand = member_text(json, "operand", "") };
	step->code.offset = (uint32_t)member_place(json, "il_offset");
	step->code.integer = strtoll(step->operand, NULL, 10);
	if (call)
		step->call = (struct written_call){
			.member = member_text(call, "member", ""),
			.type = member_text(call, "type", ""),
			.result = member_text(call, "result", ""),
			.parameter_count = (size_t)member_place(call, "parameter_count"),
			.is_delegate = member_is_true(call, "delegate"),
		};
	return il_opcode_named(member_text(json, "opcode", ""), &step->code);
}

static void search_statement(const char *path, const struct source_text *text, const json_t *json,
			     struct map *positions)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct written_statement statement = {
		.extent = member_extent(json),
		.is_case_labels = member_is_true(json, "case_labels"),
	};
	struct step step;

	JSON_FOREACH (nested, json_object_get(json, "nested"))
		LIST_ADD(&arena, statement.nested, member_extent(nested));
	JSON_FOREACH (item, json_object_get(json, "steps")) {
		if (!read_step(item, &step))
			return;
		LIST_ADD(&arena, statement.steps, step);
	}
	locate_in_statement(path, text, &statement);
	LIST_FOREACH (searched, statement.steps)
		if (searched->call.member && searched->found.start.line > 0)
			keep_position(positions, json, searched->code.offset, searched->found);
}

/* An edit that is to be made at the call moves with it. */
static void move_call(json_t *call, const char *path, struct extent own)
{
	const struct position edit = { member_place(call, "edit_line"),
				       member_place(call, "edit_column") };

	if (edit.column > 0 && position_compare(edit, member_extent(call).start) == 0 &&
	    text_equal(member_text(call, "edit_file", NULL), path)) {
		set_integer(call, "edit_line", own.start.line);
		set_integer(call, "edit_column", own.start.column);
	}
	json_object_set_new(call, "file", value_text(path));
	set_integer(call, "line", own.start.line);
	set_integer(call, "column", own.start.column);
	set_integer(call, "end_line", own.end.line);
	set_integer(call, "end_column", own.end.column);
	json_object_set_new(call, "mark", json_string("call"));
}

static void move_calls(const json_t *file, const struct map *positions, json_t *calls)
{
	JSON_FOREACH (call, calls) {
		AUTO_FREE char *key = call_key(call, member_integer(call, "il_offset", NO_VALUE));
		const struct extent *own = map_find_text(positions, key);
		const char *id = member_text(call, "file_id", NULL);

		/* A build may have loaded two versions of the method. */
		if (own && member_text(call, "callsite", NULL) &&
		    (!id || text_equal(id, member_text(file, "id", NULL))))
			move_call(call, member_text(file, "file", ""), *own);
	}
}

/* Calls in other files are listed only as long as there is no text to show. */
static void set_text(json_t *reply, const struct source_text *text, struct line_range range)
{
	const char *path = member_text(reply, "file", "");
	json_t *lines = json_array();
	json_t *calls = json_array();

	for (int64_t line = range.first; line <= range.last; line++)
		json_array_append_new(lines, value_text(source_text_line(text, line)));
	JSON_FOREACH (call, json_object_get(reply, "calls"))
		if (text_equal(member_text(call, "file", path), path))
			json_array_append(calls, call);
	json_object_set_new(reply, "no_source", json_null());
	set_integer(reply, "first_line", range.first);
	json_object_set_new(reply, "lines", lines);
	json_object_set_new(reply, "calls", calls);
}

bool local_source_apply(json_t *file, struct span content)
{
	const char *checksum = member_text(file, "checksum", NULL);

	if (!member_text(file, "no_source", NULL) || !checksum ||
	    !source_has_checksum(content, checksum))
		return false;

	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer room = { 0 };
	AUTO_MAP struct map positions = { 0 };
	const struct source_text text = source_text_split(utf8_of_file(content, &room), &arena);

	JSON_FOREACH (statement, json_object_get(file, "statements"))
		search_statement(member_text(file, "file", ""), &text, statement, &positions);
	move_calls(file, &positions, json_object_get(file, "calls"));
	JSON_FOREACH (method, json_object_get(file, "methods"))
		set_integer(method, "declaration_line",
			    method_declaration_line(&text, member_place(method, "line"),
						    member_text(method, "name", "")));
	set_text(file, &text, (struct line_range){ 1, (int64_t)text.line_count });
	json_object_set_new(file, "statements", json_array());
	return true;
}

void local_source_copy_marks(const json_t *file, json_t *calls)
{
	AUTO_MAP struct map positions = { 0 };

	JSON_FOREACH (call, json_object_get(file, "calls"))
		if (text_equal(member_text(call, "mark", NULL), "call"))
			keep_position(&positions, call, member_integer(call, "il_offset", NO_VALUE),
				      member_extent(call));
	move_calls(file, &positions, calls);
}

void local_source_cut_method(const json_t *file, json_t *method)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct texts lines = { 0 };

	JSON_FOREACH (line, json_object_get(file, "lines"))
		LIST_ADD(&arena, lines, json_string_value(line) ?: "");

	const struct source_text text = { lines.items, lines.count };
	const struct line_range statements = {
		member_place(method, "statements_line"),
		MIN(member_place(method, "statements_end_line"), (int64_t)lines.count),
	};

	local_source_copy_marks(file, json_object_get(method, "calls"));
	set_text(method, &text, method_lines(&text, statements, member_text(method, "name", "")));
}
