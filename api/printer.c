#include "api/printer.h"

#include "common/text.h"
#include "common/utf.h"

#define PARAGRAPH_COLUMNS 100

static const char *const style_codes[] = {
	[STYLE_BOLD] = "1", [STYLE_DIM] = "2",	   [STYLE_GREEN] = "32",
	[STYLE_RED] = "31", [STYLE_YELLOW] = "33", [STYLE_CYAN] = "36",
};

static PRINTF_LIKE(3, 0) void print_arguments(struct printer *printer, enum style style,
					      const char *format, va_list arguments)
{
	AUTO_FREE char *text = xvasprintf(format, arguments);
	bool styled = printer->color && style != STYLE_PLAIN && *text;

	if (styled)
		buffer_printf(printer->output, "\033[%sm", style_codes[style]);
	buffer_add_printable(printer->output, span_of_text(text));
	if (styled)
		buffer_add_text(printer->output, "\033[0m");
}

void print(struct printer *printer, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_arguments(printer, style, format, arguments);
	va_end(arguments);
}

void print_line(struct printer *printer, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_arguments(printer, style, format, arguments);
	va_end(arguments);
	print_line_end(printer);
}

void print_term(struct printer *printer, enum style style, enum legend_term term,
		const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_arguments(printer, style, format, arguments);
	va_end(arguments);
	legend_add(&printer->legend, term);
}

void print_line_end(struct printer *printer)
{
	buffer_add_char(printer->output, '\n');
}

/* The bytes up to the last space that fits; a longer first word stays whole. */
static size_t line_length(const char *text, size_t room)
{
	size_t length = strcspn(text, " ");

	while (text[length]) {
		size_t longer = length + 1 + strcspn(text + length + 1, " ");

		if (longer > room)
			break;
		length = longer;
	}
	return length;
}

void print_paragraph(struct printer *printer, enum style style, int indent, const char *text)
{
	int room =
		indent < PARAGRAPH_COLUMNS / 2 ? PARAGRAPH_COLUMNS - indent : PARAGRAPH_COLUMNS / 2;

	while (text && *text) {
		size_t length = line_length(text, (size_t)room);

		print(printer, STYLE_PLAIN, "%*s", indent, "");
		print_line(printer, style, "%.*s", (int)length, text);
		text += length;
		text += strspn(text, " ");
	}
}

void print_paragraph_beside(struct printer *printer, enum style style, int indent, const char *text)
{
	size_t length = line_length(text, (size_t)(PARAGRAPH_COLUMNS - indent));

	print_line(printer, style, "%.*s", (int)length, text);
	print_paragraph(printer, style, indent, text + length + strspn(text + length, " "));
}

void print_definition(struct printer *printer, int width, const char *term, const char *meaning)
{
	if (strlen(term) < (size_t)width) {
		print(printer, STYLE_DIM, "  %-*s", width, term);
		print_paragraph_beside(printer, STYLE_DIM, 2 + width, meaning);
	} else {
		print_line(printer, STYLE_DIM, "  %s", term);
		print_paragraph(printer, STYLE_DIM, 2 + width, meaning);
	}
}

enum style verdict_style(const char *verdict)
{
	static const struct {
		const char *word;
		enum style style;
	} styles[] = {
		{ "inlined", STYLE_GREEN },	 { "refused", STYLE_RED },
		{ "mixed", STYLE_YELLOW },	 { "guarded", STYLE_CYAN },
		{ "intrinsic", STYLE_CYAN },	 { "unreported", STYLE_DIM },
		{ "attached", STYLE_GREEN },	 { "unreachable", STYLE_RED },
		{ "excluded", STYLE_DIM },	 { "partial", STYLE_YELLOW },
		{ "regression", STYLE_RED },	 { "improvement", STYLE_GREEN },
		{ "new_refusal", STYLE_YELLOW }, { "drift", STYLE_DIM },
		{ "discarded", STYLE_DIM },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(styles); i++) {
		if (text_equal(verdict, styles[i].word))
			return styles[i].style;
	}
	return STYLE_PLAIN;
}

const char *member_text(const json_t *object, const char *name, const char *if_absent)
{
	const char *text = json_string_value(json_object_get(object, name));

	return text ? text : if_absent;
}

int64_t member_integer(const json_t *object, const char *name, int64_t if_absent)
{
	const json_t *value = json_object_get(object, name);

	return json_is_integer(value) ? json_integer_value(value) : if_absent;
}

bool member_is_true(const json_t *object, const char *name)
{
	return json_is_true(json_object_get(object, name));
}
