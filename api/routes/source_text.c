#include "api/routes/source_text.h"

#include "common/text.h"
#include "common/utf.h"

#include <inttypes.h>

#define TAB_COLUMNS 4
#define POINTER_INDENT_MAX 200

/* A call that starts on a line, by bytes of that line. */
struct mark {
	const json_t *call;
	int64_t line;
	int64_t column;
	size_t order; /* in the reply */
	size_t start;
	size_t end;
	bool shared; /* in x.Count += 1, a getter and a setter have one name */
};

static int compare_marks(const void *a, const void *b)
{
	const struct mark *left = a;
	const struct mark *right = b;
	int order = position_compare((struct position){ left->line, left->column },
				     (struct position){ right->line, right->column });

	return order != 0 ? order : (left->order > right->order) - (left->order < right->order);
}

static int terminal_columns(const char *line, size_t start, size_t end)
{
	struct span text = span_of(line + start, end - start);
	uint32_t character;
	int columns = 0;

	while (columns < POINTER_INDENT_MAX && utf8_next(&text, &character))
		columns += character == '\t' ? TAB_COLUMNS : unicode_columns(character);
	return columns;
}

static void measure(struct mark *mark, const char *line)
{
	mark->start = line_offset_of_column(line, mark->column);
	mark->end = strlen(line);
	if (member_integer(mark->call, "end_line", 0) == mark->line)
		mark->end =
			line_offset_of_column(line, member_integer(mark->call, "end_column", 0));
	if (mark->end < mark->start)
		mark->end = mark->start;
}

static bool is_exact(const struct mark *mark)
{
	return text_equal(member_text(mark->call, "mark", NULL), "call");
}

static enum style style_of(const struct mark *mark)
{
	const char *verdict = member_text(mark->call, "verdict", NULL);

	return verdict ? verdict_style(verdict) : STYLE_DIM;
}

/* Marks are in order, so an inner one paints over the one around it. */
static void print_code(struct printer *printer, const char *line, const struct mark *marks,
		       size_t count)
{
	size_t length = strlen(line);
	AUTO_FREE unsigned char *styles = xcalloc(length + 1, 1);

	for (size_t i = 0; i < count; i++)
		if (is_exact(&marks[i]) && member_text(marks[i].call, "verdict", NULL))
			memset(styles + marks[i].start, (int)style_of(&marks[i]),
			       marks[i].end - marks[i].start);
	for (size_t start = 0, end = 1; start < length; start = end++) {
		if (line[start] == '\t') {
			print(printer, STYLE_PLAIN, "%*s", TAB_COLUMNS, "");
			continue;
		}
		while (end < length && line[end] != '\t' && styles[end] == styles[start])
			end++;
		print(printer, styles[start], "%.*s", (int)(end - start), line + start);
	}
	print_line_end(printer);
}

static void print_carets(struct printer *printer, const char *line, const struct mark *mark)
{
	int width = terminal_columns(line, mark->start, mark->end);
	char carets[POINTER_INDENT_MAX + TAB_COLUMNS + 1] = { 0 };

	memset(carets, '^', (size_t)(width > 0 ? width : 1));
	print(printer, STYLE_DIM, "%6s | ", "");
	print(printer, STYLE_PLAIN, "%*s", terminal_columns(line, 0, mark->start), "");
	print_term(printer, style_of(mark), LEGEND_CALL_MARK, "%s ", carets);
}

/* A call of which only the statement is known gets a tilde in the margin, under no character. */
static void print_pointer(struct printer *printer, const char *line, const struct mark *mark)
{
	if (is_exact(mark))
		print_carets(printer, line, mark);
	else
		print_term(printer, STYLE_DIM, LEGEND_STATEMENT_MARK, "%6s | ", "~");
	if (is_exact(mark) && !mark->shared)
		print_outcome(printer, mark->call);
	else
		print_verdict(printer, mark->call);
	print_line_end(printer);
}

static void mark_shared_names(struct mark *marks, size_t count)
{
	struct mark *last = NULL;

	for (struct mark *mark = marks; mark < marks + count; mark++) {
		if (!is_exact(mark))
			continue;
		if (last && last->line == mark->line && last->column == mark->column)
			last->shared = mark->shared = true;
		last = mark;
	}
}

static void print_lines(struct printer *printer, const json_t *reply)
{
	const json_t *lines = json_object_get(reply, "lines");
	const json_t *calls = json_object_get(reply, "calls");
	size_t count = json_array_size(calls);
	AUTO_FREE struct mark *marks = xcalloc(count + 1, sizeof(*marks));
	int64_t first_line = member_integer(reply, "first_line", 1) % INT32_MAX;
	size_t next = 0;

	for (size_t i = 0; i < count; i++) {
		const json_t *call = json_array_get(calls, i);

		marks[i] = (struct mark){ call, member_integer(call, "line", 0),
					  member_integer(call, "column", 1), .order = i };
	}
	qsort(marks, count, sizeof(*marks), compare_marks);
	mark_shared_names(marks, count);
	for (size_t i = 0; i < json_array_size(lines); i++) {
		const char *line = json_string_value(json_array_get(lines, i)) ?: "";
		int64_t number = first_line + (int64_t)i;
		size_t first;

		while (next < count && marks[next].line < number)
			next++;
		for (first = next; next < count && marks[next].line == number; next++)
			measure(&marks[next], line);
		print(printer, STYLE_DIM, "%6" PRId64 " |%s", number, *line ? " " : "");
		print_code(printer, line, marks + first, next - first);
		for (; first < next; first++)
			if (member_text(marks[first].call, "verdict", NULL))
				print_pointer(printer, line, &marks[first]);
	}
}

/* The compiler's own calls have no line: only those that were not inlined are worth the room. */
static void print_calls_without_line(struct printer *printer, const json_t *calls)
{
	AUTO_JSON json_t *hidden = json_array();

	JSON_FOREACH (call, calls) {
		if (member_integer(call, "line", 0) == 0 &&
		    member_integer(call, "refused_count", 0) > 0)
			json_array_append(hidden, call);
	}
	if (json_array_size(hidden) == 0)
		return;
	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Refused calls that have no source line");
	for (size_t i = 0; i < json_array_size(hidden); i++) {
		print(printer, STYLE_PLAIN, "  ");
		print_verdict(printer, json_array_get(hidden, i));
		print_line_end(printer);
	}
}

static void print_remedies(struct printer *printer, const json_t *calls)
{
	AUTO_JSON json_t *curable = json_array();

	JSON_FOREACH (call, calls) {
		if (member_text(call, "remedy", NULL) && member_is_true(call, "actionable"))
			json_array_append(curable, call);
	}
	if (json_array_size(curable) == 0)
		return;
	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Refused calls that an edit would get inlined");
	print_calls(printer, curable);
}

void print_annotated(struct printer *printer, const json_t *reply)
{
	const char *no_source = member_text(reply, "no_source", NULL);
	const char *link = member_text(reply, "link", NULL);
	const char *local = member_text(reply, "local_file", NULL);

	if (!no_source) {
		if (local)
			print_line(printer, STYLE_DIM,
				   "The text is that of %s, whose checksum matches.", local);
		print_line_end(printer);
		print_lines(printer, reply);
		print_calls_without_line(printer, json_object_get(reply, "calls"));
		print_remedies(printer, json_object_get(reply, "calls"));
		return;
	}
	if (!text_equal(no_source, member_text(reply, "no_lines", NULL)))
		print_line(printer, STYLE_YELLOW, "No source: %s", no_source);
	if (link)
		print_line(printer, STYLE_PLAIN, "Source Link: %s", link);
	print_line_end(printer);
	print_calls(printer, json_object_get(reply, "calls"));
}
