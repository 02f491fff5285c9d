/* /v1/hot: where the CPU samples fell, and which refused calls lead there. */
#include "api/printer.h"
#include "query/real_reason.h"
#include "query/sql.h"
#include "store/flags.h"

#include "common/clock.h"
#include "common/text.h"

#include <inttypes.h>

#define CALLS_SHOWN 10
#define CALLS_PRINTED 3
#define OTHERS_SHOWN 20

static const struct field call_fields[] = {
	{ "callsite", FIELD_ID, .description = "The call site" },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call" },
	{ "callee", FIELD_TEXT, .description = "The method that the IL names" },
	{ "file", FIELD_TEXT, .description = "The source file of the call" },
	{ "line", FIELD_INTEGER, .description = "Its line" },
	{ "reason", FIELD_TEXT,
	  .description = "Why it was refused; null for the fallback of a guarded call" },
	{ "cpu_share", FIELD_NUMBER,
	  .description =
		  "The share spent in the callee's own code when called here, under any root" },
	{ "cpu_samples", FIELD_INTEGER, .description = "The samples behind that share" },
	{ "cpu_shared_by", FIELD_INTEGER,
	  .description = "Above 1, that many sites fit and each shows the samples" },
	REAL_REASON_FIELD,
	{ 0 },
};

/* SELECT_FOUND_CALLS gives the callee's body in the place of real_reason. */
#define COLUMN_CALLEE_BODY ((int)ARRAY_LENGTH(call_fields) - 2)

static const struct field method_fields[] = {
	{ "id", FIELD_ID, .description = "The method" },
	{ "name", FIELD_TEXT, .description = "Its name" },
	{ "service", FIELD_TEXT, .description = "The service" },
	{ "build", FIELD_TEXT, .description = "The build" },
	{ "cpu_share", FIELD_NUMBER,
	  .description =
		  "The share of the build's samples in its code, with what it inlined, from 0 to 1" },
	{ "cpu_samples", FIELD_INTEGER, .description = "The samples behind that share" },
	{ "called_from", FIELD_OBJECTS, .description = "The ten hottest refused calls that name it",
	  .fields = call_fields },
	{ "refused_calls", FIELD_OBJECTS,
	  .description = "The ten hottest calls left in its final code", .fields = call_fields },
	{ 0 },
};

static const char *const other_kinds[] = { "precompiled", "native", "unknown", NULL };

static const struct field other_fields[] = {
	{ "service", FIELD_TEXT, .description = "The service" },
	{ "build", FIELD_TEXT, .description = "The build" },
	{ "kind", FIELD_TEXT,
	  .description = "unknown is JIT-compiled before recording began, or a stub",
	  .choices = other_kinds },
	{ "module", FIELD_TEXT, .description = "The file that holds the code" },
	{ "cpu_share", FIELD_NUMBER, .description = "The share of the build's samples" },
	{ "cpu_samples", FIELD_INTEGER, .description = "The samples behind that share" },
	{ 0 },
};

static const struct field extra_fields[] = {
	{ "samples", FIELD_INTEGER, .description = "All samples of these builds in the period" },
	{ "other", FIELD_OBJECTS,
	  .description = "The largest shares outside the code that was recorded",
	  .fields = other_fields },
	{ 0 },
};

/* The buckets to read, both included. */
struct period {
	int64_t first;
	int64_t last;
};

static struct period period_of(const struct filter *filter)
{
	if (filter->since == 0 && filter->until == INT64_MAX)
		return (struct period){ 0, 0 };

	int64_t first = filter->since / SECOND / CPU_BUCKET_SECONDS * CPU_BUCKET_SECONDS;
	return (struct period){ first > 0 ? first : 1, (filter->until - 1) / SECOND };
}

/* The build asked for, else each service's latest, with its samples in the period ?1 to ?2. */
#define WITH_CHOSEN_BUILDS                                                                         \
	"WITH chosen AS MATERIALIZED (SELECT b.id, b.service, b.hash,"                             \
	" (SELECT total(samples) FROM cpu_method"                                                  \
	"  WHERE build = b.id AND bucket BETWEEN ?1 AND ?2) +"                                     \
	" (SELECT total(samples) FROM cpu_other"                                                   \
	"  WHERE build = b.id AND bucket BETWEEN ?1 AND ?2) AS samples"                            \
	" FROM service s CROSS JOIN build b ON b.id = iif(?4, ?4,"                                 \
	"  (SELECT id FROM build WHERE service = s.id ORDER BY last_started DESC, id DESC))"       \
	" WHERE b.service = s.id AND ?3 IN (0, s.id)) "

#define CHOSEN_BUILDS_VALUES(request, period)                                                      \
	(period).first, (period).last, (request)->filter.service, (request)->filter.build

/* Describes the sites in `found`, for the build ?3, which has ?4 samples in the period. */
#define SELECT_FOUND_CALLS                                                                         \
	" SELECT callsite_id(s.caller, s.target, s.nth), method_name(s.caller),"                   \
	"  method_name(s.target), (SELECT path FROM file WHERE id = coalesce(c.file, b.file)),"    \
	"  c.line, (SELECT text FROM reason WHERE id = s.reason),"                                 \
	"  found.samples / CAST(?4 AS REAL), found.samples, found.shared_by,"                      \
	"  (SELECT callee FROM node WHERE caller = s.body AND il_offset = s.il_offset"             \
	"   AND reason = s.reason)"                                                                \
	" FROM found CROSS JOIN build_site s ON s.build = ?3 AND s.caller = found.caller"          \
	"  AND s.target = found.target AND s.nth = found.nth"                                      \
	" JOIN body b ON b.id = s.body"                                                            \
	" JOIN call c ON c.body = s.body AND c.il_offset = s.il_offset"                            \
	" ORDER BY found.samples DESC, s.caller, s.il_offset LIMIT ?6"

static const char calls_to_method[] =
	"WITH found AS (SELECT caller, target, nth, sum(samples) AS samples,"
	"  max(shared_by) AS shared_by"
	" FROM cpu_site WHERE build = ?3 AND bucket BETWEEN ?1 AND ?2 AND target = ?5"
	" GROUP BY caller, nth)" SELECT_FOUND_CALLS;

static const char calls_in_method[] =
	"WITH kept AS (SELECT DISTINCT caller.method AS caller, c.target, c.nth"
	" FROM body root CROSS JOIN tree t ON t.root = root.id"
	" CROSS JOIN node n ON n.tree = t.id"
	" CROSS JOIN call c ON c.body = n.caller AND c.il_offset = n.il_offset"
	" CROSS JOIN body caller ON caller.id = n.caller"
	" WHERE root.method = ?5 AND (n.reason IS NOT NULL OR n.flags & ?7) AND NOT n.flags & ?8"
	"  AND EXISTS (SELECT 1 FROM build_tree WHERE build = ?3 AND tree = t.id AND processes)),"
	" found AS (SELECT k.caller, k.target, k.nth, coalesce(sum(u.samples), 0) AS samples,"
	"  max(u.shared_by) AS shared_by"
	" FROM kept k LEFT JOIN cpu_site u ON u.build = ?3 AND u.bucket BETWEEN ?1 AND ?2"
	"  AND u.caller = k.caller AND u.target = k.target AND u.nth = k.nth"
	" GROUP BY k.caller, k.target, k.nth)" SELECT_FOUND_CALLS;

enum {
	COLUMN_METHOD = 0,
	COLUMN_BUILD_ID = 6,
	COLUMN_BUILD_SAMPLES
};

static json_t *describe_calls(struct request *request, int64_t build, struct sql *rows)
{
	json_t *calls = json_array();

	while (sql_next(rows)) {
		json_t *call = sql_object(rows, call_fields);

		add_real_reason(request, build, sql_integer(rows, COLUMN_CALLEE_BODY), call);
		json_array_append_new(calls, call);
	}
	return calls;
}

static json_t *describe_method(struct request *request, struct period period, const struct sql *row)
{
	int64_t method = sql_integer(row, COLUMN_METHOD);
	int64_t build = sql_integer(row, COLUMN_BUILD_ID);
	int64_t samples = sql_integer(row, COLUMN_BUILD_SAMPLES);
	AUTO_SQL struct sql *callers = sql_select(request, calls_to_method, period.first,
						  period.last, build, samples, method, CALLS_SHOWN);
	AUTO_SQL struct sql *calls =
		sql_select(request, calls_in_method, period.first, period.last, build, samples,
			   method, CALLS_SHOWN, NODE_GUARDED, NODE_DISCARDED);
	json_t *described = json_object();

	for (int i = 0; i < COLUMN_BUILD_ID; i++)
		json_object_set_new(described, method_fields[i].name,
				    sql_value(row, i, method_fields[i].type));
	json_object_set_new(described, "called_from", describe_calls(request, build, callers));
	json_object_set_new(described, "refused_calls", describe_calls(request, build, calls));
	return described;
}

static void add_methods(struct request *request, struct period period)
{
	int64_t position = request->page.after[0];
	AUTO_SQL struct sql *rows = sql_select(
		request,
		WITH_CHOSEN_BUILDS
		", ranked AS (SELECT m.method, m.build, sum(m.samples) AS samples"
		" FROM chosen b CROSS JOIN cpu_method m"
		" ON m.build = b.id AND m.bucket BETWEEN ?1 AND ?2"
		" WHERE NOT ?5 OR EXISTS (SELECT 1 FROM body CROSS JOIN build_module u"
		"  ON u.build = b.id AND u.module = body.module"
		"  WHERE body.method = m.method AND body.flags & ?5)"
		" GROUP BY m.build, m.method ORDER BY sum(m.samples) * ?6, 1, 2 LIMIT ?7 OFFSET ?8)"
		" SELECT r.method, method_name(r.method), service_name(b.service), b.hash,"
		"  r.samples / b.samples, r.samples, b.id, b.samples"
		" FROM ranked r JOIN chosen b ON b.id = r.build"
		" ORDER BY r.samples * ?6, r.method, r.build",
		CHOSEN_BUILDS_VALUES(request, period), request->filter.own ? BODY_OWN : 0,
		request->page.descending ? 1 : -1, (int64_t)request->page.limit + 1, position);

	while (sql_next(rows) && reply_has_room(request)) {
		reply_add_row(request, describe_method(request, period, rows));
		position++;
		reply_set_position(request, position);
	}
}

static int run(struct request *request)
{
	struct period period = period_of(&request->filter);
	int64_t samples =
		sql_scalar(request, WITH_CHOSEN_BUILDS "SELECT total(samples) FROM chosen",
			   CHOSEN_BUILDS_VALUES(request, period));
	AUTO_SQL struct sql *others =
		sql_select(request,
			   WITH_CHOSEN_BUILDS
			   "SELECT service_name(b.service), b.hash, o.kind, nullif(o.module, ''),"
			   "  sum(o.samples) / b.samples, sum(o.samples)"
			   " FROM chosen b CROSS JOIN cpu_other o"
			   " ON o.build = b.id AND o.bucket BETWEEN ?1 AND ?2"
			   " GROUP BY b.id, o.kind, o.module ORDER BY 6 DESC, o.module LIMIT ?5",
			   CHOSEN_BUILDS_VALUES(request, period), OTHERS_SHOWN);

	reply_set(request, "samples", json_integer(samples));
	reply_set(request, "other", sql_objects(others, other_fields));
	add_methods(request, period);
	return 0;
}

static double percent_of(const json_t *row)
{
	return 100 * json_number_value(json_object_get(row, "cpu_share"));
}

static void print_call(struct printer *printer, const json_t *call, const char *verb,
		       const char *other_end, const char *root)
{
	int64_t shared_by = member_integer(call, "cpu_shared_by", 1);

	print(printer, STYLE_PLAIN, "%17s%5.1f%% %s ", "", percent_of(call), verb);
	print(printer, STYLE_RED, "%s", member_text(call, other_end, "?"));
	print(printer, STYLE_PLAIN, ": %s", member_text(call, "real_reason", "missed its guard"));
	if (member_integer(call, "line", 0) > 0)
		print(printer, STYLE_DIM, "  %s:%" PRId64,
		      path_file_name(member_text(call, "file", "?")),
		      member_integer(call, "line", 0));
	if (shared_by > 1)
		print(printer, STYLE_DIM, "  (one figure for %" PRId64 " sites)", shared_by);
	if (root && !text_equal(member_text(call, "caller", NULL), root))
		print(printer, STYLE_DIM, "  (inlined code, under any root)");
	print_line_end(printer);
}

/* Calls on one line that share their samples would print the same. */
static bool prints_alike(const json_t *a, const json_t *b)
{
	static const char *const shown[] = { "caller", "callee", "line", "cpu_samples" };

	for (size_t i = 0; i < ARRAY_LENGTH(shown); i++) {
		if (!json_equal(json_object_get(a, shown[i]), json_object_get(b, shown[i])))
			return false;
	}
	return true;
}

/* `root` is NULL for the calls to a method. Its recursive calls are printed among those. */
static void print_calls(struct printer *printer, const json_t *calls, const char *verb,
			const char *other_end, const char *root)
{
	const json_t *previous = NULL;
	size_t printed = 0;

	for (size_t i = 0; i < json_array_size(calls) && printed < CALLS_PRINTED; i++) {
		const json_t *call = json_array_get(calls, i);

		if (member_integer(call, "cpu_samples", 0) == 0 || prints_alike(call, previous) ||
		    text_equal(member_text(call, other_end, "?"), root))
			continue;
		print_call(printer, call, verb, other_end, root);
		previous = call;
		printed++;
	}
}

static void print_share(struct printer *printer, const json_t *row)
{
	print(printer, STYLE_BOLD, "%5.1f%%", percent_of(row));
	print(printer, STYLE_PLAIN, " %8" PRId64 "  ", member_integer(row, "cpu_samples", 0));
}

static bool has_several_services(const json_t *rows)
{
	const json_t *first = json_object_get(json_array_get(rows, 0), "service");

	for (size_t i = 1; i < json_array_size(rows); i++) {
		if (!json_equal(first, json_object_get(json_array_get(rows, i), "service")))
			return true;
	}
	return false;
}

static void print_methods(struct printer *printer, const json_t *methods)
{
	bool name_services = has_several_services(methods);

	for (size_t i = 0; i < json_array_size(methods); i++) {
		const json_t *method = json_array_get(methods, i);
		const char *name = member_text(method, "name", "?");

		print_share(printer, method);
		if (name_services)
			print(printer, STYLE_DIM, "%s: ", member_text(method, "service", "?"));
		print_line(printer, STYLE_PLAIN, "%s", name);
		print_calls(printer, json_object_get(method, "called_from"), "from", "caller",
			    NULL);
		print_calls(printer, json_object_get(method, "refused_calls"), "calls", "callee",
			    name);
	}
}

static void print_others(struct printer *printer, const json_t *others)
{
	bool name_services = has_several_services(others);

	for (size_t i = 0;
	     i < json_array_size(others) && percent_of(json_array_get(others, i)) >= 1; i++) {
		const json_t *other = json_array_get(others, i);
		const char *module = member_text(other, "module", NULL);

		print_share(printer, other);
		if (name_services)
			print(printer, STYLE_DIM, "%s: ", member_text(other, "service", "?"));
		if (module)
			print_line(printer, STYLE_DIM, "%s code in %s",
				   member_text(other, "kind", "?"), module);
		else
			print_line(printer, STYLE_DIM,
				   "stubs, and code compiled before recording began");
	}
}

static void print_text(struct printer *printer, const json_t *reply)
{
	if (member_integer(reply, "samples", 0) == 0) {
		print_paragraph(printer, STYLE_PLAIN, 0,
				"No CPU samples. The daemon takes them once sample_hz is set; "
				"`inlinewatch status` says whether it can.");
		return;
	}
	print_line(printer, STYLE_BOLD, "%6s %8s  METHOD, and its refused calls", "CPU", "SAMPLES");
	print_methods(printer, json_object_get(reply, "items"));
	print_others(printer, json_object_get(reply, "other"));
}

const struct route hot_route = {
	.path = "/v1/hot",
	.name = "hot",
	.summary = "The hottest methods, with their refused calls",
	.description = "Ranked by samples of user-space CPU time, in each service's latest build "
		       "unless a build is named. since and until are rounded out to whole hours.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_TIME | FILTER_SCOPE,
	.fields = method_fields,
	.extra_fields = extra_fields,
	.run = run,
	.print_text = print_text,
};
