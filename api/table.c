/* The default text layouts: tables, and "name: value" lines. */
#include "api/encode.h"
#include "api/printer.h"
#include "common/utf.h"

#include <ctype.h>

#define COLUMNS_MAX 64
/* A longer cell pushes its own row along, and does not widen the column. */
#define COLUMN_WIDTH_MAX 72

struct column {
	const struct field *field;
	size_t width;
};

static void describe_value(struct buffer *text, const json_t *value)
{
	buffer_clear(text);
	if (json_is_string(value)) {
		buffer_add_printable(text, span_of_text(json_string_value(value)));
	} else if (json_is_boolean(value)) {
		buffer_add_text(text, json_is_true(value) ? "yes" : "no");
	} else if (json_is_real(value)) {
		buffer_printf(text, "%.4g", json_real_value(value));
	} else if (json_is_string(json_array_get(value, 0))) {
		for (size_t i = 0; i < json_array_size(value); i++) {
			const char *item = json_string_value(json_array_get(value, i));

			buffer_add_text(text, i ? ", " : "");
			buffer_add_printable(text, span_of_text(item ? item : "-"));
		}
	} else if (json_is_integer(value) || json_object_size(value) || json_array_size(value)) {
		encode_json(text, value);
	} else {
		buffer_add_char(text, '-');
	}
}

static size_t display_width(const struct buffer *text)
{
	struct span rest = buffer_span(text);
	size_t width = 0;
	uint32_t character;

	while (utf8_next(&rest, &character))
		width += (size_t)unicode_columns(character);
	return width;
}

static size_t measure_column(const struct field *field, const json_t *rows)
{
	AUTO_BUFFER struct buffer text = { 0 };
	size_t widest = strlen(field->name);

	for (size_t i = 0; i < json_array_size(rows); i++) {
		describe_value(&text, json_object_get(json_array_get(rows, i), field->name));

		size_t width = display_width(&text);
		if (width > widest && width <= COLUMN_WIDTH_MAX)
			widest = width;
	}
	return widest;
}

static bool says_only_the_usual(const struct field *field, const json_t *rows)
{
	if (!field->usual)
		return false;
	JSON_FOREACH (row, rows) {
		if (strcmp(member_text(row, field->name, field->usual), field->usual) != 0)
			return false;
	}
	return true;
}

static size_t choose_columns(const struct field *fields, const json_t *rows,
			     struct column columns[COLUMNS_MAX])
{
	bool some_marked = false;
	size_t count = 0;

	for (const struct field *field = fields; field->name; field++)
		some_marked |= field->in_table;
	for (const struct field *field = fields; field->name && count < COLUMNS_MAX; field++) {
		if ((field->in_table || !some_marked) && !says_only_the_usual(field, rows))
			columns[count++] = (struct column){ field, measure_column(field, rows) };
	}
	return count;
}

static void print_cell(struct printer *printer, enum style style, const struct column *column,
		       const struct buffer *text, bool is_last)
{
	bool is_number =
		column->field->type == FIELD_INTEGER || column->field->type == FIELD_NUMBER;
	size_t width = display_width(text);
	int padding = width < column->width ? (int)(column->width - width) : 0;

	if (is_number)
		print(printer, STYLE_PLAIN, "%*s", padding, "");
	print(printer, style, "%s", buffer_text(text));
	if (is_last)
		print_line_end(printer);
	else
		print(printer, STYLE_PLAIN, "%*s  ", is_number ? 0 : padding, "");
}

static enum style cell_style(const struct field *field, const json_t *value)
{
	if (json_is_boolean(value) && strcmp(field->name, "inlined") == 0)
		return json_is_true(value) ? STYLE_GREEN : STYLE_RED;
	return field->choices ? verdict_style(json_string_value(value)) : STYLE_PLAIN;
}

static void print_headings(struct printer *printer, const struct column *columns, size_t count)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < count; i++) {
		buffer_clear(&text);
		for (const char *name = columns[i].field->name; *name; name++)
			buffer_add_char(&text, (char)toupper((unsigned char)*name));
		print_cell(printer, STYLE_BOLD, &columns[i], &text, i + 1 == count);
	}
}

static void print_rows(struct printer *printer, const struct column *columns, size_t count,
		       const json_t *rows)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t row = 0; row < json_array_size(rows); row++) {
		for (size_t i = 0; i < count; i++) {
			const struct field *field = columns[i].field;
			const json_t *value =
				json_object_get(json_array_get(rows, row), field->name);

			describe_value(&text, value);
			print_cell(printer, cell_style(field, value), &columns[i], &text,
				   i + 1 == count);
		}
	}
}

void print_table(struct printer *printer, const struct field *fields, const json_t *rows)
{
	struct column columns[COLUMNS_MAX];
	size_t count = choose_columns(fields, rows, columns);

	print_headings(printer, columns, count);
	print_rows(printer, columns, count, rows);
}

void print_table_rows(struct printer *printer, const struct field *fields, const json_t *rows)
{
	struct column columns[COLUMNS_MAX];

	print_rows(printer, columns, choose_columns(fields, rows, columns), rows);
}

void print_members(struct printer *printer, const struct field *fields, const json_t *object)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (const struct field *field = fields; field->name; field++) {
		const json_t *value = json_object_get(object, field->name);

		print(printer, STYLE_BOLD, "%s:", field->name);
		if (field->fields && json_array_size(value) > 0) {
			print_line_end(printer);
			print_table(printer, field->fields, value);
		} else {
			describe_value(&text, value);
			print_line(printer, cell_style(field, value), " %s", buffer_text(&text));
		}
	}
}
