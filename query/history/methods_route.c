#include "query/lists.h"
#include "query/stored_codes.h"

/* In the order of enum naming_preference. */
static const char *const preferences[] = { "method", "code", NULL };

static const struct parameter parameters[] = {
	{ .name = "q", .type = PARAMETER_METHOD, .description = "Only the methods of this name." },
	{ .name = "one",
	  .type = PARAMETER_CHOICE,
	  .choices = preferences,
	  .description = "Fail unless q means one method. For an async method or an iterator, "
			 "code gives its state machine." },
	{ 0 },
};

static const struct field fields[] = {
	{ "id", FIELD_ID, .description = "The method, in every build.", .in_table = true },
	{ "name", FIELD_TEXT, .description = "As C# writes it.", .in_table = true },
	{ "assembly", FIELD_TEXT, .description = "Null if unresolved.", .in_table = true },
	{ "il_size", FIELD_INTEGER, .description = "Bytes of IL, in the newest version asked for.",
	  .in_table = true },
	{ "file", FIELD_TEXT, .description = "Its source file, as the PDB names it." },
	{ "line", FIELD_INTEGER, .description = "Its first line." },
	{ "own", FIELD_BOOLEAN, .description = "Whether it is the application's own code." },
	{ "cpu_share", FIELD_NUMBER,
	  .description =
		  "Of the newest sampled build asked for that has the method, from 0 to 1." },
	{ "cpu_samples", FIELD_INTEGER, .description = "In its code, with what it inlined." },
	{ 0 },
};

/* A condition on a build. ?3, ?4 and ?5 are the service, build and pid. */
#define IS_ASKED_FOR                                                                               \
	"?3 IN (0, service) AND ?4 IN (0, id)"                                                     \
	" AND (?5 = 0 OR id IN (SELECT build FROM process WHERE pid = ?5))"

#define MODULES_ASKED_FOR                                                                          \
	"(SELECT module FROM build_module WHERE build IN"                                          \
	" (SELECT id FROM build WHERE " IS_ASKED_FOR "))"

/* It ends within the choice of the method's body. */
static const char select_methods[] =
	"SELECT m.id, method_name(m.id),"
	" (SELECT a.name FROM type t JOIN assembly a ON a.id = t.assembly WHERE t.id = m.type),"
	" b.il_size, (SELECT path FROM file WHERE id = b.file), b.line, b.flags & " SQL_BODY_OWN ","
	" coalesce(cpu.samples, 0) * 1.0 / sampled.samples,"
	" iif(sampled.id IS NULL, NULL, coalesce(cpu.samples, 0)), m.id"
	" FROM method m CROSS JOIN body b ON b.id = (SELECT id FROM body WHERE method = m.id";

static const char join_samples[] =
	" LEFT JOIN build sampled ON sampled.id = (SELECT id FROM build"
	"  WHERE id IN (SELECT id FROM build WHERE samples > 0 AND " IS_ASKED_FOR ")"
	"  AND EXISTS (SELECT 1 FROM build_module WHERE build = build.id AND module = b.module)"
	"  ORDER BY id DESC LIMIT 1)"
	" LEFT JOIN cpu_method cpu ON cpu.build = sampled.id AND cpu.bucket = 0"
	"  AND cpu.method = m.id";

static const char *compose_statement(struct request *request, bool by_name)
{
	const struct filter *filter = &request->filter;
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(&text, select_methods);
	if (filter->service || filter->pid)
		buffer_add_text(&text, " AND +module IN " MODULES_ASKED_FOR);
	if (filter->own)
		buffer_add_text(&text, " AND flags & " SQL_BODY_OWN);
	buffer_printf(&text, " ORDER BY module DESC LIMIT 1)%s WHERE m.id BETWEEN ?1 AND ?2",
		      join_samples);
	if (by_name)
		buffer_add_text(&text, " AND m.id IN (SELECT value FROM json_each(?6))");
	else if (filter->own && (filter->service || filter->pid))
		buffer_add_text(&text, " AND m.id IN (SELECT method FROM body WHERE module IN"
				       " (SELECT id FROM module WHERE flags & " SQL_MODULE_OWN
				       " AND id IN " MODULES_ASKED_FOR "))");
	return page_ordered(request, text.data, "m.id");
}

static int list_methods(struct request *request)
{
	const struct filter *filter = &request->filter;
	struct id_range ids = page_ids(request);
	int64_t preference = request_number(request, "one", -1);
	int64_t method;
	const struct method_set *named = &(struct method_set){ &method, 1 };
	int result = preference < 0 ? request_methods(request, "q", &named)
				    : request_one_method(request, "q", preference, &method);

	if (result < 0)
		return result;

	AUTO_SQL struct sql *rows =
		sql_select(request, compose_statement(request, named), ids.first, ids.last,
			   filter->service, filter->build, filter->pid);
	sql_bind_set_as_json(rows, 6, named);
	reply_add_rows_by_id(request, rows);
	return 0;
}

const struct route methods_route = {
	.path = "/v1/methods",
	.name = "methods",
	.summary = "The methods that are known, or those that a name matches",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_SCOPE,
	.parameters = parameters,
	.fields = fields,
	.run = list_methods,
};
