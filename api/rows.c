#include "api/rows.h"

#include "api/encode.h"

#include <assert.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A page of very long names ends early, and `next` continues it. */
#define PAGE_BYTES_MAX (16 << 20)

void rows_begin(struct rows *rows, bool with_header)
{
	if (rows->format == FORMAT_JSON)
		buffer_add_text(rows->output, "{\"items\":[");
	if (rows->format != FORMAT_CSV || !with_header)
		return;
	for (const struct field *field = rows->fields; field->name; field++) {
		if (field != rows->fields)
			buffer_add_char(rows->output, ',');
		buffer_add_text(rows->output, field->name);
	}
	buffer_add_text(rows->output, "\r\n");
}

static void begin_row(struct rows *rows)
{
	if (rows->format == FORMAT_JSON)
		buffer_add_text(rows->output, rows->count ? ",\n{" : "\n{");
	else if (rows->format == FORMAT_NDJSON)
		buffer_add_char(rows->output, '{');
}

static void begin_cell(struct rows *rows, const struct field *field)
{
	if (field != rows->fields)
		buffer_add_char(rows->output, ',');
	if (rows->format == FORMAT_CSV)
		return;
	buffer_add_char(rows->output, '"');
	buffer_add_text(rows->output, field->name);
	buffer_add(rows->output, "\":", 2);
}

static void end_row(struct rows *rows)
{
	static const char *const endings[] = {
		[FORMAT_JSON] = "}",
		[FORMAT_NDJSON] = "}\n",
		[FORMAT_CSV] = "\r\n",
		[FORMAT_TEXT] = "",
	};

	buffer_add_text(rows->output, endings[rows->format]);
	rows->count++;
}

static void add_value(struct rows *rows, const json_t *value)
{
	if (rows->format == FORMAT_CSV)
		encode_csv(rows->output, value);
	else
		encode_json(rows->output, value);
}

static void add_text(struct rows *rows, const char *text)
{
	if (rows->format == FORMAT_CSV)
		encode_csv_text(rows->output, text);
	else
		encode_json_text(rows->output, text);
}

void rows_add_object(struct rows *rows, const json_t *row)
{
	begin_row(rows);
	for (const struct field *field = rows->fields; field->name; field++) {
		begin_cell(rows, field);
		add_value(rows, json_object_get(row, field->name));
	}
	end_row(rows);
}

static bool is_ascii(struct span text)
{
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] >= 0x80)
			return false;
	}
	return true;
}

/* Excel reads UTF-8 only after a byte order mark, which trips scripts: add it only when needed. */
static void mark_as_utf8(struct buffer *output)
{
	size_t size = output->size;
	size_t mark_size = strlen(BYTE_ORDER_MARK);

	if (is_ascii(buffer_span(output)))
		return;
	buffer_add_text(output, BYTE_ORDER_MARK);
	memmove(output->data + mark_size, output->data, size);
	memcpy(output->data, BYTE_ORDER_MARK, mark_size);
}

void rows_end(struct rows *rows, const json_t *members, bool with_header)
{
	const char *name;
	const json_t *value;

	if (rows->format == FORMAT_CSV && with_header)
		mark_as_utf8(rows->output);
	if (rows->format != FORMAT_JSON)
		return;
	buffer_add_text(rows->output, rows->count ? "\n]" : "]");
	json_object_foreach((json_t *)members, name, value)
	{
		if (strcmp(name, "items") == 0)
			continue;
		buffer_add_char(rows->output, ',');
		encode_json_text(rows->output, name);
		buffer_add_char(rows->output, ':');
		encode_json(rows->output, value);
	}
	buffer_add_text(rows->output, "}\n");
}

char *rows_position_text(const struct rows *rows)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < rows->position_keys; i++) {
		if (i > 0)
			buffer_add_char(&text, '_');
		encode_integer(&text, rows->position[i]);
	}
	return buffer_take(&text);
}

bool reply_has_room(struct request *request)
{
	struct rows *rows = request->rows;

	if (rows->count >= request->page.limit || rows->output->size > PAGE_BYTES_MAX)
		rows->has_more = true;
	return !rows->has_more;
}

bool reply_add(struct request *request, const void *row)
{
	struct rows *rows = request->rows;

	if (!reply_has_room(request))
		return false;
	begin_row(rows);
	for (const struct field *field = rows->fields; field->name; field++) {
		AUTO_JSON json_t *value = NULL;
		const char *text = NULL;

		begin_cell(rows, field);
		/* Texts are most of a row, and skip the detour through a JSON value. */
		if (!field_plain_text(request->reader, field, row, &text))
			value = field_value(request->reader, field, row);
		if (text)
			add_text(rows, text);
		else
			add_value(rows, value);
	}
	end_row(rows);
	return true;
}

void reply_set_keys(struct request *request, const int64_t *keys, size_t count)
{
	assert(count <= POSITION_KEYS);
	memcpy(request->rows->position, keys, count * sizeof(*keys));
	request->rows->position_keys = count;
}

const char *reply_next(struct request *request)
{
	AUTO_FREE char *next = request->rows->has_more ? rows_position_text(request->rows) : NULL;

	return arena_strdup(request->arena, next);
}

bool reply_next_index(struct request *request, size_t count, size_t *index)
{
	size_t passed = (size_t)request->page.after[0] + request->rows->count;

	if (passed >= count || !reply_has_room(request))
		return false;
	*index = request->page.descending ? count - 1 - passed : passed;
	reply_set_position(request, (int64_t)passed + 1);
	return true;
}
