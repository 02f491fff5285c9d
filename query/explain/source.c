/* Annotated source: of one method, and of a whole file. */
#include "query/explain/explain_text.h"
#include "query/explain/explainer.h"
#include "query/explain/method_lines.h"
#include "query/sql.h"
#include "store/flags.h"

/* The bodies of a method, its owner and all that was generated from that, in one module. */
#define FAMILY                                                                                     \
	" FROM method m CROSS JOIN method g ON g.name = m.name COLLATE NOCASE AND g.type = m.type" \
	" CROSS JOIN body y ON y.method = g.id AND y.module = ?2"                                  \
	" WHERE m.id = ?1 AND g.name = m.name AND g.signature = m.signature"

// clang-format off
#define TEXT_FIELDS \
	{ "link", FIELD_TEXT, .description = "The file's Source Link URL." }, \
	{ "no_source", FIELD_TEXT, .description = "Why there are no lines of text." }, \
	{ "first_line", FIELD_INTEGER, .description = "The number of the first of the lines." }, \
	{ "lines", FIELD_TEXTS, .description = "The text, without line ends." }, \
	{ "calls", FIELD_OBJECTS, \
	  .description = "Every call, with those of lambdas.", .fields = call_fields }
// clang-format on

static void reply_with_text(struct request *request, const struct source_file *file,
			    struct line_range range)
{
	json_t *lines = json_array();

	for (int64_t line = range.first; !file->no_text && line <= range.last; line++)
		json_array_append_new(lines, value_text(source_text_line(&file->text, line)));
	reply_set(request, "link", value_text(file->link));
	reply_set(request, "no_source", value_text(file->no_text));
	reply_set(request, "first_line", file->no_text ? json_null() : json_integer(range.first));
	reply_set(request, "lines", lines);
}

/* A call in another file, as a constructor has for a partial class's fields, is left out. */
static void append_calls(struct explainer *explainer, const struct subject *subject,
			 const struct source_file *file, json_t *calls)
{
	AUTO_JSON json_t *found = explain_calls(explainer, subject);

	for (size_t i = 0; i < json_array_size(found); i++) {
		json_t *call = json_array_get(found, i);

		if (file->no_text || text_equal(member_text(call, "file", file->path), file->path))
			json_array_append(calls, call);
	}
}

/* An async method or an iterator has no lines itself: they are its state machine's. */
static void borrow_lines(struct request *request, struct subject *subject)
{
	AUTO_SQL struct sql *row = sql_select(request,
					      "SELECT y.file, y.line, y.end_line" FAMILY
					      " AND g.part = m.part || '.MoveNext()'",
					      subject->method, subject->module);

	if (subject->line > 0 || !sql_next(row))
		return;
	subject->file = sql_integer(row, 0);
	subject->line = sql_integer(row, 1);
	subject->end_line = sql_integer(row, 2);
}

/* A local function may stand after the last statement of its owner. */
static struct line_range lines_to_show(struct request *request, const struct subject *subject,
				       const struct source_file *file)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT min(y.line), max(y.end_line)" FAMILY " AND y.file = ?3"
		" AND (substr(g.part, 1, length(m.part)) = m.part OR m.part = '.MoveNext()')",
		subject->method, subject->module, subject->file);
	struct line_range range = { subject->line, subject->end_line };

	if (sql_next(row) && !sql_is_null(row, 0))
		range = (struct line_range){ sql_integer(row, 0), sql_integer(row, 1) };
	return method_lines(&file->text, range, subject->name);
}

static json_t *list_family_calls(struct explainer *explainer, const struct subject *subject,
				 const struct source_file *file, struct line_range range)
{
	AUTO_SQL struct sql *rows = sql_select(
		explainer->request,
		"SELECT y.id" FAMILY " AND g.id <> m.id AND y.file = ?3 AND y.line >= ?4"
		" AND y.end_line <= ?5 AND g.part <> '' ORDER BY y.line, y.id",
		subject->method, subject->module, subject->file, range.first, range.last);
	json_t *calls = json_array();

	append_calls(explainer, subject, file, calls);
	while (sql_next(rows)) {
		struct subject inner =
			subject_of_body(explainer->request, subject->build, sql_integer(rows, 0));

		append_calls(explainer, &inner, file, calls);
	}
	return calls;
}

static int reply_with_method(struct request *request, struct subject *subject)
{
	AUTO_EXPLAINER struct explainer explainer = { .request = request };
	const struct source_file *file;
	struct line_range range;

	borrow_lines(request, subject);
	file = explainer_file(&explainer, subject->file);
	range = lines_to_show(request, subject, file);
	reply_set_all(request, subject_object(request, subject));
	reply_with_text(request, file, range);
	if (subject->file == 0)
		reply_set(request, "no_source",
			  value_text(subject->no_lines
					     ? subject->no_lines
					     : "no source position is known for this method"));
	reply_set(request, "calls", list_family_calls(&explainer, subject, file, range));
	return 0;
}

static int show_source_by_id(struct request *request)
{
	struct subject subject;
	int result = subject_of_path(request, &subject);

	return result < 0 ? result : reply_with_method(request, &subject);
}

static int show_source_by_name(struct request *request)
{
	struct subject subject;
	int result = subject_of_parameter(request, NAMING_PREFER_STATE_MACHINE, &subject);

	return result < 0 ? result : reply_with_method(request, &subject);
}

static const struct field source_fields[] = { SUBJECT_FIELDS, TEXT_FIELDS, { 0 } };

const struct route method_source_route = {
	.path = "/v1/methods/{id}/source",
	.name = "method_source",
	.summary = "A method's source, with the verdict of each call",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = source_fields,
	.run = show_source_by_id,
	.print_text = print_source,
};

const struct route source_route = {
	.path = "/v1/source",
	.name = "source",
	.summary = "The source of the one method that a name means, with the verdict of each call",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = source_fields,
	.run = show_source_by_name,
	.print_text = print_source,
};

static const struct field file_method_fields[] = {
	{ "id", FIELD_ID, .description = "The method." },
	{ "name", FIELD_TEXT, .description = "Its name." },
	{ "line", FIELD_INTEGER, .description = "Of its first statement." },
	{ "end_line", FIELD_INTEGER, .description = "Of the end of its last statement." },
	{ "il_size", FIELD_INTEGER, .description = "In bytes." },
	{ 0 },
};

static const struct field file_fields[] = {
	{ "id", FIELD_ID, .description = "The file, in one version of its assembly." },
	{ "file", FIELD_TEXT, .description = "Its path, as the PDB names it." },
	{ "service", FIELD_TEXT, .description = "The service of the build described." },
	{ "build", FIELD_TEXT,
	  .description = "The build described: by default the newest that has the file." },
	TEXT_FIELDS,
	{ "methods", FIELD_OBJECTS, .description = "The methods that start in it.",
	  .fields = file_method_fields },
	{ 0 },
};

static void reply_with_methods(struct explainer *explainer, struct subject_build build, int64_t id)
{
	struct request *request = explainer->request;
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT method, method_name(method), line, end_line, il_size, id FROM body"
		" WHERE file = ?1 ORDER BY line, id",
		id);
	json_t *methods = json_array();
	json_t *calls = json_array();

	while (sql_next(rows)) {
		struct subject subject = subject_of_body(request, build, sql_integer(rows, 5));

		json_array_append_new(methods, sql_object(rows, file_method_fields));
		append_calls(explainer, &subject, explainer_file(explainer, id), calls);
	}
	reply_set(request, "calls", calls);
	reply_set(request, "methods", methods);
}

static int show_file(struct request *request)
{
	AUTO_EXPLAINER struct explainer explainer = { .request = request };
	const struct source_file *file;
	struct subject_build build;
	int64_t id;

	if (request_row_id(request, "file", &id) < 0)
		return -EINVAL;
	build = subject_read_build(
		request,
		sql_scalar(request,
			   "SELECT b.id FROM file f CROSS JOIN build b CROSS JOIN build_module m"
			   " ON m.build = b.id AND m.module = f.module WHERE f.id = ?1"
			   " AND ?2 IN (0, b.service) AND ?3 IN (0, b.id)"
			   " ORDER BY b.last_started DESC LIMIT 1",
			   id, request->filter.service, request->filter.build));
	if (build.id == 0)
		return request_fail(request, FAILURE_NOT_FOUND, "no such file%s: %" PRId64,
				    request->filter.service ? " in that service or build" : "", id);
	file = explainer_file(&explainer, id);
	reply_set(request, "id", value_id(id));
	reply_set(request, "file", value_text(file->path));
	reply_set(request, "service", value_text(catalog_service_name(request, build.service)));
	reply_set(request, "build", value_text(build.hash));
	reply_with_text(request, file, (struct line_range){ 1, (int64_t)file->text.line_count });
	reply_with_methods(&explainer, build, id);
	return 0;
}

const struct route file_route = {
	.path = "/v1/files/{id}",
	.name = "file",
	.summary = "A source file, with the verdict of each call",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = file_fields,
	.run = show_file,
	.print_text = print_file,
};

static const struct field listed_file_fields[] = {
	{ "id", FIELD_ID, .description = "The file, in one version of its assembly." },
	{ "file", FIELD_TEXT, .description = "Its path, as the PDB names it." },
	{ "assembly", FIELD_TEXT, .description = "Its assembly." },
	{ "has_source", FIELD_BOOLEAN, .description = "Whether its text is stored." },
	{ 0 },
};

#define LIST_FILES(order)                                                                          \
	"SELECT f.id, f.path, (SELECT name FROM assembly WHERE id = o.assembly),"                  \
	" f.text IS NOT NULL FROM file f CROSS JOIN module o ON o.id = f.module"                   \
	" WHERE f.id > ?1 AND f.id < ?2 AND o.flags & ?3 = ?3 AND +o.id IN"                        \
	"  (SELECT module FROM build_module WHERE build IN"                                        \
	"   (SELECT id FROM build WHERE ?4 IN (0, service) AND ?5 IN (0, id)))"                    \
	" ORDER BY f.id " order

static int list_files(struct request *request)
{
	const struct page *page = &request->page;
	AUTO_SQL struct sql *rows =
		sql_select(request, page->descending ? LIST_FILES("DESC") : LIST_FILES("ASC"),
			   page->descending ? 0 : page->after[0],
			   page->descending && page->continued ? page->after[0] : INT64_MAX,
			   request->filter.own ? MODULE_OWN : 0, request->filter.service,
			   request->filter.build);

	while (sql_next(rows) && reply_has_room(request)) {
		reply_add_columns(request, rows);
		reply_set_position(request, sql_integer(rows, 0));
	}
	return 0;
}

const struct route files_route = {
	.path = "/v1/files",
	.name = "files",
	.summary = "The source files that are known",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_SCOPE,
	.fields = listed_file_fields,
	.run = list_files,
};
