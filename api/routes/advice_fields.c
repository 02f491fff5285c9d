#include "api/routes/advice_fields.h"

#include <inttypes.h>

static bool is_new(struct map *given, const char *text)
{
	bool added;

	map_ensure_text(given, text, 1, &added);
	return added;
}

static void describe_edit(const json_t *row, struct buffer *out)
{
	const char *file = member_text(row, "edit_file", NULL);
	int64_t column = member_integer(row, "edit_column", 0);

	buffer_printf(out, "Edit %s", member_text(row, "edit_method", ""));
	if (file)
		buffer_printf(out, " at %s:%" PRId64, file, member_integer(row, "edit_line", 0));
	if (file && column > 0)
		buffer_printf(out, ":%" PRId64, column);
	buffer_printf(out, " [%s]", member_text(row, "remedy", "?"));
}

void print_advice(struct printer *printer, const json_t *row, int indent, struct map *given)
{
	const char *advice = member_text(row, "advice", NULL);
	AUTO_BUFFER struct buffer edit = { 0 };

	if (!advice)
		return;
	if (is_new(given, advice)) {
		print_paragraph(printer, STYLE_DIM, indent, advice);
		if (strstr(advice, "profile"))
			legend_add(&printer->legend, LEGEND_PROFILE);
	}
	if (!member_text(row, "edit_method", NULL))
		return;
	describe_edit(row, &edit);
	print_term(printer, STYLE_CYAN, LEGEND_EDIT, "%*s%s", indent, "", buffer_text(&edit));
	print_line_end(printer);
}
