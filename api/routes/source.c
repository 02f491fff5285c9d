/*
 * /v1/source, /v1/methods/{id}/source and /v1/files. The text has each call coloured, and its
 * verdict on a line beneath for those without colour.
 */
#include "analysis/explain/source.h"
#include "api/routes/explanation.h"
#include "common/text.h"
#include "common/utf.h"

#include <inttypes.h>

#define TAB_COLUMNS 4
#define POINTER_INDENT_MAX 200

/* clang-format off */
#define TEXT_FIELDS \
	{ "link", AS_TEXT(link), "Source Link gives this URL for the file." }, \
	{ "no_source", AS_TEXT(no_source), "If there are no lines of text, this says why." }, \
	{ "first_line", AS_INTEGER(first_line), "The first of the lines has this number." }, \
	{ "lines", AS_TEXTS(lines), "These are the lines of source, without their line ends." }, \
	{ "calls", AS_OBJECTS(calls, explained_call_fields), \
	  "These are all the calls in that source, those of lambdas included." }
/* clang-format on */

#define ROW struct stored_body
static const struct field body_fields[] = {
	{ "id", AS_ID(method), "/v1/methods/{id} describes the method by this id." },
	{ "name", AS_NAME(method, method_name), "The method is named as in C#." },
	{ "line", AS_POSITIVE(line), "The first statement starts on this line." },
	{ "end_line", AS_POSITIVE(end_line), "The last statement ends on this line." },
	{ "il_size", AS_INTEGER(il_size), "The method's IL has this many bytes." },
	{ 0 },
};
#undef ROW

#define ROW struct explained_source
static const struct field source_fields[] = {
	SUBJECT_FIELDS,
	TEXT_FIELDS,
	BUILD_ORIGIN_FIELD(subject.build.id),
	{ 0 },
};

static const struct field file_fields[] = {
	{ "id", AS_ID(subject.body.file),
	  "This id means the file in one version of its assembly." },
	FILE_FIELD(subject.body.file),
	SERVICE_FIELD(subject.build.service),
	{ "build", AS_TEXT(subject.build.hash),
	  "The reply describes this build, by default the newest that has the file." },
	TEXT_FIELDS,
	{ "methods", AS_OBJECTS(bodies, body_fields), "These methods start in the file." },
	{ 0 },
};
#undef ROW

#define ROW struct stored_file
static const struct field listed_file_fields[] = {
	{ "id", AS_ID(id), "This id stands for the file in one version of its assembly." },
	{ "file", AS_TEXT(path), "The file had this path on the machine that compiled it." },
	{ "assembly", AS_TEXT(assembly), "The file was compiled into this assembly." },
	{ "has_source", AS_BOOLEAN(has_text), "This is true if the file's text is stored." },
	{ "link", AS_TEXT(link), "Source Link gives this address for the file." },
	{ 0 },
};
#undef ROW

static int show_source(struct request *request)
{
	struct subject subject;

	if (request_subject(request, &subject) < 0)
		return -EINVAL;

	struct explained_source source = explain_source(request->reader, &subject);
	reply_describe(request, &source);
	return 0;
}

static int show_file(struct request *request)
{
	const struct search_scope scope = { request->filter.service, request->filter.build };
	int64_t id;

	if (request_row_id(request, "file", &id) < 0)
		return -EINVAL;

	int64_t build = newest_build_with_file(request->reader, scope, id);
	if (build == 0)
		return request_fail(request, FAILURE_NOT_FOUND, "no such file%s: %" PRId64,
				    scope.service ? " in that service or build" : "", id);

	struct explained_source source = explain_file(request->reader, build, id);
	reply_describe(request, &source);
	return 0;
}

static int show_files(struct request *request)
{
	struct stored_files files = list_files(request->reader, &request->filter, &request->page);

	LIST_FOREACH (file, files)
		reply_add_at(request, file, file->id);
	return 0;
}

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

static void print_annotated(struct printer *printer, const json_t *reply)
{
	const char *no_source = member_text(reply, "no_source", NULL);
	const char *link = member_text(reply, "link", NULL);

	if (!no_source) {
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

static void print_source(struct printer *printer, const json_t *reply)
{
	print_subject(printer, reply);
	print_annotated(printer, reply);
}

static void print_file(struct printer *printer, const json_t *reply)
{
	print_line(printer, STYLE_BOLD, "%s", member_text(reply, "file", "?"));
	print_annotated(printer, reply);
}

const struct route method_source_route = {
	.path = "/v1/methods/{id}/source",
	.name = "method_source",
	.summary = "Show a method's source, with the verdict of each call",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = source_fields,
	.run = show_source,
	.print_text = print_source,
};

const struct route source_route = {
	.path = "/v1/source",
	.name = "source",
	.summary = "Show the source of the one method that a name means, with each call's verdict",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = source_fields,
	.run = show_source,
	.print_text = print_source,
};

const struct route file_route = {
	.path = "/v1/files/{id}",
	.name = "file",
	.summary = "Show a source file, with the verdict of each call",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = file_fields,
	.run = show_file,
	.print_text = print_file,
};

const struct route files_route = {
	.path = "/v1/files",
	.name = "files",
	.summary = "List the source files that are known",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_SCOPE,
	.fields = listed_file_fields,
	.run = show_files,
};
