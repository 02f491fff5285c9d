#include "cli/lsp/editor_text.h"

#include "api/printer.h"
#include "common/text.h"
#include "common/utf.h"

#include <sys/param.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TEXT_BYTES_MAX ((size_t)32 << 20)

const char *const encoding_names[] = { "utf-16", "utf-8", "utf-32", NULL };

/* Of a line as the compiler sees it. */
struct line_start {
	size_t offset;
	size_t editor_line;
	size_t editor_offset; /* where that line of the editor starts */
};

static int units_of_byte(enum encoding encoding, char byte)
{
	if (encoding == ENCODING_UTF8)
		return 1;
	return encoding == ENCODING_UTF32 ? columns_of_byte(byte) > 0 : columns_of_byte(byte);
}

static int64_t count_units(const struct editor_text *text, enum encoding encoding, size_t start,
			   size_t end)
{
	int64_t units = 0;

	for (size_t i = start; i < end; i++)
		units += units_of_byte(encoding, text->bytes.data[i]);
	return units;
}

static bool offset_from_json(const struct editor_text *text, const json_t *position, size_t *offset)
{
	int64_t line = member_integer(position, "line", -1);
	int64_t units = member_integer(position, "character", -1);
	const char *at = buffer_text(&text->bytes);

	if (line < 0 || units < 0)
		return false;
	for (; line > 0 && *at; line--) {
		at += strcspn(at, "\r\n");
		at += at[0] == '\r' && at[1] == '\n' ? 2 : at[0] != '\0';
	}
	while (*at && *at != '\r' && *at != '\n' && (units > 0 || columns_of_byte(*at) == 0))
		units -= units_of_byte(text->encoding, *at++);
	*offset = (size_t)(at - buffer_text(&text->bytes));
	return true;
}

void editor_text_set(struct editor_text *text, struct span content)
{
	buffer_clear(&text->bytes);
	buffer_add_valid_utf8(&text->bytes, content);
	text->is_indexed = false;
}

bool editor_text_change(struct editor_text *text, const json_t *change)
{
	const char *inserted = member_text(change, "text", NULL);
	const json_t *range = json_object_get(change, "range");
	struct buffer changed = { 0 };
	size_t start = 0;
	size_t end = text->bytes.size;

	if (json_is_null(range))
		range = NULL;
	if (range && (!offset_from_json(text, json_object_get(range, "start"), &start) ||
		      !offset_from_json(text, json_object_get(range, "end"), &end) || start > end))
		return false;
	if (!inserted || text->bytes.size - (end - start) + strlen(inserted) > TEXT_BYTES_MAX)
		return false;
	buffer_add(&changed, buffer_text(&text->bytes), start);
	buffer_add_text(&changed, inserted);
	buffer_add_text(&changed, buffer_text(&text->bytes) + end);
	buffer_free(&text->bytes);
	text->bytes = changed;
	text->is_indexed = false;
	return true;
}

/* The lines lie in one copy of the text. The last entry stands for the end of the text. */
static void find_starts(struct editor_text *text, size_t skipped)
{
	const struct source_text *source = &text->lines.source;
	struct line_start start = { .offset = skipped };

	text->starts = arena_alloc(&text->arena, (source->line_count + 1) * sizeof(start));
	text->starts[0] = start;
	for (size_t i = 1; i <= source->line_count; i++) {
		start.offset = i < source->line_count
				       ? skipped + (size_t)(source->lines[i] - source->lines[0])
				       : text->bytes.size;
		if (strchr("\r\n", text->bytes.data[start.offset - 1])) {
			start.editor_line++;
			start.editor_offset = start.offset;
		}
		text->starts[i] = start;
	}
}

void editor_text_index(struct editor_text *text)
{
	const char *bytes = buffer_text(&text->bytes);
	size_t skipped = text_starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

	if (text->is_indexed)
		return;
	arena_reset(&text->arena);
	text->lines =
		(struct outlined_text){ .source = source_text_split(span_of_text(bytes + skipped),
								    &text->arena) };
	if (text->is_csharp)
		text->lines.outline = outline_of(&text->lines.source, &text->arena);
	find_starts(text, skipped);
	text->is_indexed = true;
}

void editor_text_free(struct editor_text *text)
{
	buffer_free(&text->bytes);
	arena_free(&text->arena);
}

json_t *offset_to_json(const struct editor_text *text, int64_t line, size_t offset)
{
	size_t count = text->lines.source.line_count;

	if (line < 1)
		return json_pack("{s:i, s:i}", "line", 0, "character", 0);
	if (offset > strlen(source_text_line(&text->lines.source, line))) {
		line++;
		offset = 0;
	}

	const struct line_start *start = &text->starts[MIN((size_t)line - 1, count)];
	json_t *position = json_object();

	json_object_set_new_nocheck(position, "line", json_integer((json_int_t)start->editor_line));
	json_object_set_new_nocheck(
		position, "character",
		json_integer(count_units(text, text->encoding, start->editor_offset,
					 start->offset + offset)));
	return position;
}

json_t *position_to_json(const struct editor_text *text, struct position position)
{
	const char *line = source_text_line(&text->lines.source, position.line);

	return offset_to_json(text, position.line, line_offset_of_column(line, position.column));
}

json_t *extent_to_json(const struct editor_text *text, struct extent extent)
{
	return json_pack("{s:o, s:o}", "start", position_to_json(text, extent.start), "end",
			 position_to_json(text, extent.end));
}

bool position_from_json(const struct editor_text *text, const json_t *json,
			struct position *position)
{
	size_t index = 0;
	size_t offset;

	if (!offset_from_json(text, json, &offset))
		return false;
	while (index + 1 < text->lines.source.line_count &&
	       text->starts[index + 1].offset <= offset)
		index++;
	position->line = (int64_t)index + 1;
	position->column =
		1 + count_units(text, ENCODING_UTF16, text->starts[index].offset, offset);
	return true;
}

bool extent_from_json(const struct editor_text *text, const json_t *json, struct extent *extent)
{
	return position_from_json(text, json_object_get(json, "start"), &extent->start) &&
	       position_from_json(text, json_object_get(json, "end"), &extent->end);
}
