/* /v1/why and /v1/methods/{id}: the calls in a method, and the calls to it. */
#include "analysis/refusal.h"
#include "query/explain/explain_text.h"
#include "query/explain/explainer.h"
#include "query/sql.h"
#include "query/stored_codes.h"
#include "store/flags.h"

#define METHODS_MAX 12 /* apart from generated ones; more are an ambiguous name */
#define GENERATED_MAX 200
#define CALLERS_MAX 100
#define UNPLACED_MAX "500"
#define BUILDS_MAX "100"

static const struct field related_fields[] = {
	{ "id", FIELD_ID, .description = "The method." },
	{ "name", FIELD_TEXT, .description = "Its name." },
	{ 0 },
};

static const struct field build_fields[] = {
	{ "id", FIELD_TEXT, .description = "The build." },
	{ "service", FIELD_TEXT, .description = "Its service." },
	{ "label", FIELD_TEXT, .description = "Its label." },
	{ "il_size", FIELD_INTEGER, .description = "The method's size in it." },
	{ 0 },
};

static const struct field method_fields[] = {
	SUBJECT_FIELDS,
	{ "tier", FIELD_TEXT, .description = "Of its final code, or else of its last compilation.",
	  .choices = tier_names },
	{ "attributes", FIELD_TEXTS,
	  .description = "Those that bear on inlining, such as NoInlining." },
	{ "calls", FIELD_OBJECTS, .description = "Every call in its IL.", .fields = call_fields },
	{ "no_calls", FIELD_TEXT, .description = "Why its calls are not known." },
	{ "unplaced", FIELD_OBJECTS, .description = "Decisions in its final code that fit no call.",
	  .fields = call_fields },
	{ "callers", FIELD_OBJECTS,
	  .description = "Up to 100 sites that inlined or refused it, own code and refusals first; "
			 "then those that did so with an override. With none of either, the calls "
			 "to it in own code.",
	  .fields = call_fields },
	{ "caller_count", FIELD_INTEGER, .description = "How many such sites there are." },
	{ "related", FIELD_OBJECTS,
	  .description = "Its owner, lambdas, local functions and state machine.",
	  .fields = related_fields },
	{ "builds", FIELD_OBJECTS, .description = "The builds that have it, newest first.",
	  .fields = build_fields },
	{ 0 },
};

static json_t *list_attributes(unsigned flags)
{
	static const struct {
		unsigned flag;
		const char *name;
	} attributes[] = {
		{ BODY_NO_INLINING, "NoInlining" },
		{ BODY_AGGRESSIVE_INLINING, "AggressiveInlining" },
		{ BODY_NO_OPTIMIZATION, "NoOptimization" },
		{ BODY_AGGRESSIVE_OPTIMIZATION, "AggressiveOptimization" },
		{ BODY_SYNCHRONIZED, "Synchronized" },
		{ BODY_INTRINSIC, "Intrinsic" },
	};
	json_t *names = json_array();

	for (size_t i = 0; i < ARRAY_LENGTH(attributes); i++)
		if (flags & attributes[i].flag)
			json_array_append_new(names, value_text(attributes[i].name));
	return names;
}

static json_t *find_tier(struct request *request, const struct subject *subject)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT c.tier FROM tree t CROSS JOIN compilation c ON c.tree = t.id"
		" CROSS JOIN process p ON p.id = c.process WHERE t.root = ?1 AND p.build = ?2"
		" ORDER BY c.flags & ?3 DESC, c.id DESC LIMIT 1",
		subject->body, subject->build.id, COMPILATION_FINAL);

	return value_text(sql_next(row) ? tier_name(sql_integer(row, 0)) : NULL);
}

static const char *why_no_calls(struct request *request, const struct subject *subject)
{
	AUTO_SQL struct sql *problem = NULL;

	if ((subject->flags & BODY_CALLS_LISTED) || (subject->module != 0 && subject->il_size <= 0))
		return NULL;
	if (subject->module != 0 || subject->body == 0)
		return "Its calls are listed once the JIT has optimised or inlined it.";
	problem = sql_select(request, "SELECT path, cause FROM build_problem WHERE build = ?1",
			     subject->build.id);
	if (!sql_next(problem))
		return "Its IL is in no file that could be read: it may have been generated at run time.";
	return arena_printf(request->arena,
			    "Its IL is in no file that could be read. It may be in %s: %s",
			    sql_text(problem, 0), sql_text(problem, 1));
}

/* The columns of read_site. A cached verdict says least, so any other reason goes before it. */
#define SITE_COLUMNS                                                                               \
	"n.caller, coalesce(n.il_offset, -1), count(*) - count(n.reason),"                         \
	" total(n.reason IS NULL AND n.flags & ?4), count(n.reason),"                              \
	" coalesce(min(nullif(r.text, '" REASON_CACHED_TEXT "')), min(r.text)), n.callee,"         \
	" min(iif(n.reason IS NULL, NULL, n.tree))"

static struct site read_site(struct request *request, const struct sql *row)
{
	return (struct site){
		.body = sql_integer(row, 0),
		.il_offset = sql_integer(row, 1),
		.inlined = sql_integer(row, 2),
		.guarded = sql_integer(row, 3),
		.refused = sql_integer(row, 4),
		.reason = sql_text(row, 5),
		.callee = sql_integer(row, 6),
		.root_il_size =
			sql_scalar(request,
				   "SELECT y.il_size FROM tree t JOIN body y ON y.id = t.root"
				   " WHERE t.id = ?1",
				   sql_integer(row, 7)),
	};
}

static json_t *list_unplaced(struct explainer *explainer, const struct subject *subject)
{
	AUTO_SQL struct sql *rows = sql_select(
		explainer->request,
		"SELECT " SITE_COLUMNS " FROM tree t"
		" CROSS JOIN build_tree f ON f.build = ?2 AND f.tree = t.id"
		" CROSS JOIN node n ON n.tree = t.id LEFT JOIN reason r ON r.id = n.reason"
		" WHERE t.root = ?1 AND n.il_offset IS NULL AND NOT n.flags & ?3"
		" GROUP BY n.caller, n.callee ORDER BY min(n.ordinal) LIMIT " UNPLACED_MAX,
		subject->body, subject->build.id, NODE_DISCARDED, NODE_GUARDED);
	json_t *sites = json_array();

	while (sql_next(rows)) {
		struct site site = read_site(explainer->request, rows);

		json_array_append_new(sites, explain_site(explainer, &subject->build, &site));
	}
	return sites;
}

/* This and the next two append to `sites`, and return how many there are, listed or not. */
static int64_t add_deciding_sites(struct explainer *explainer, const struct subject *subject,
				  json_t *sites)
{
	AUTO_SQL struct sql *rows = sql_select(
		explainer->request,
		"SELECT " SITE_COLUMNS ", count(*) OVER () FROM node n"
		" CROSS JOIN build_tree f ON f.build = ?2 AND f.tree = n.tree"
		" LEFT JOIN reason r ON r.id = n.reason WHERE n.callee = ?1 AND NOT n.flags & ?3"
		" GROUP BY n.caller, n.il_offset"
		" ORDER BY (SELECT flags & ?5 FROM body WHERE id = n.caller) DESC,"
		" count(n.reason) > 0 DESC, n.caller, n.il_offset LIMIT ?6",
		subject->body, subject->build.id, NODE_DISCARDED, NODE_GUARDED, BODY_OWN,
		CALLERS_MAX);
	int64_t count = 0;

	while (sql_next(rows)) {
		struct site site = read_site(explainer->request, rows);

		json_array_append_new(sites, explain_site(explainer, &subject->build, &site));
		count = sql_integer(rows, 8);
	}
	return count;
}

/* Each row is a body, an offset in it, and the number of rows. */
static int64_t add_calls(struct explainer *explainer, const struct subject *subject,
			 struct sql *rows, json_t *sites)
{
	int64_t count = 0;

	while (sql_next(rows)) {
		struct subject caller;

		count = sql_integer(rows, 2);
		if (json_array_size(sites) >= CALLERS_MAX)
			break;
		caller = subject_of_body(explainer->request, subject->build, sql_integer(rows, 0));
		json_array_append_new(sites,
				      explain_call(explainer, &caller, sql_integer(rows, 1)));
	}
	return count;
}

/* Where the IL names the subject, and the JIT only an override or a delegate's target. */
static int64_t add_dispatching_sites(struct explainer *explainer, const struct subject *subject,
				     json_t *sites)
{
	AUTO_SQL struct sql *rows = sql_select(
		explainer->request,
		"SELECT c.body, c.il_offset, count(*) OVER () FROM call c"
		" CROSS JOIN body y ON y.id = c.body CROSS JOIN build_site s ON s.build = ?2"
		"  AND s.caller = y.method AND s.target = c.target AND s.nth = c.nth AND s.body = y.id"
		" WHERE c.target = ?3 AND c." SQL_CALL_IS_DISPATCHED
		" AND NOT EXISTS (SELECT 1 FROM node n CROSS JOIN build_tree f"
		"  ON f.build = ?2 AND f.tree = n.tree WHERE n.caller = c.body"
		"  AND n.il_offset = c.il_offset AND +n.callee = ?1 AND NOT n.flags & ?4)"
		" ORDER BY y.flags & ?5 DESC, s.refused > 0 DESC, c.body, c.il_offset",
		subject->body, subject->build.id, subject->method, NODE_DISCARDED, BODY_OWN);

	return add_calls(explainer, subject, rows, sites);
}

/* Calls on which the JIT has decided nothing: intrinsic, unreported or not yet optimised. */
static int64_t add_undecided_sites(struct explainer *explainer, const struct subject *subject,
				   json_t *sites)
{
	AUTO_SQL struct sql *rows = sql_select(
		explainer->request,
		"SELECT c.body, c.il_offset, count(*) OVER () FROM build_module m"
		" CROSS JOIN module o ON o.id = m.module CROSS JOIN body y ON y.module = o.id"
		" CROSS JOIN call c ON c.body = y.id"
		" WHERE m.build = ?1 AND o.flags & ?3 AND c.target = ?2 ORDER BY c.body, c.il_offset",
		subject->build.id, subject->method, MODULE_OWN);

	return add_calls(explainer, subject, rows, sites);
}

static void add_callers(struct explainer *explainer, const struct subject *subject, json_t *object)
{
	json_t *sites = json_array();
	int64_t count = add_deciding_sites(explainer, subject, sites);

	if ((subject->flags & BODY_VIRTUAL) || subject->il_size <= 0)
		count += add_dispatching_sites(explainer, subject, sites);
	/* This reads every call in own code, so it is not done for each of a method's lambdas. */
	if (count == 0 && !*subject->part)
		count = add_undecided_sites(explainer, subject, sites);
	json_object_set_new(object, "callers", sites);
	json_object_set_new(object, "caller_count", json_integer(count));
}

static json_t *list_related(struct request *request, const struct subject *subject)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT g.id, method_name(g.id) FROM method m CROSS JOIN method g"
		"  ON g.name = m.name COLLATE NOCASE AND g.type = m.type"
		" CROSS JOIN body y ON y.method = g.id AND y.module = ?2"
		" WHERE m.id = ?1 AND g.name = m.name AND g.signature = m.signature AND g.id <> m.id"
		" AND (g.part = '' OR y.line IS NOT NULL OR g.part LIKE '%.MoveNext()'"
		"  OR (?3 AND g.part NOT LIKE '%..c%tor(%')) ORDER BY y.line, g.part LIMIT ?4",
		subject->method, subject->module, subject->no_lines != NULL, GENERATED_MAX);

	return sql_objects(rows, related_fields);
}

static json_t *list_builds(struct request *request, const struct subject *subject)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT b.hash, service_name(b.service), b.label, y.il_size FROM body y"
		" CROSS JOIN build b CROSS JOIN build_module m ON m.build = b.id AND m.module = y.module"
		" WHERE y.method = ?1 AND ?2 IN (0, b.service)"
		" GROUP BY b.id ORDER BY b.last_started DESC LIMIT " BUILDS_MAX,
		subject->method, request->filter.service);

	return sql_objects(rows, build_fields);
}

static json_t *method_object(struct explainer *explainer, const struct subject *subject)
{
	struct request *request = explainer->request;
	json_t *object = subject_object(request, subject);

	json_object_set_new(object, "tier", find_tier(request, subject));
	json_object_set_new(object, "attributes", list_attributes(subject->flags));
	json_object_set_new(object, "calls", explain_calls(explainer, subject));
	json_object_set_new(object, "no_calls", value_text(why_no_calls(request, subject)));
	json_object_set_new(object, "unplaced", list_unplaced(explainer, subject));
	add_callers(explainer, subject, object);
	json_object_set_new(object, "related", list_related(request, subject));
	json_object_set_new(object, "builds", list_builds(request, subject));
	return object;
}

static int show_method(struct request *request)
{
	AUTO_EXPLAINER struct explainer explainer = { .request = request };
	struct subject subject;
	int result = subject_of_path(request, &subject);

	if (result < 0)
		return result;
	reply_set_all(request, method_object(&explainer, &subject));
	return 0;
}

const struct route method_route = {
	.path = "/v1/methods/{id}",
	.name = "method",
	.summary = "One method: every call in it, and where it was inlined or refused",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = method_fields,
	.run = show_method,
	.print_text = print_method,
};

/* The compiler's plumbing, such as a closure's constructor, is shown only when asked for by name.
 */
static bool is_plumbing(const struct subject *subject)
{
	if (subject->line > 0 || text_ends_with(subject->part, ".MoveNext()"))
		return false;
	return !subject->no_lines || strstr(subject->part, "..c") ||
	       !(subject->flags & BODY_CALLS_LISTED);
}

static int fail_as_ambiguous(struct request *request)
{
	int64_t method;

	return request_one_method(request, "q", NAMING_PREFER_OWNER, &method);
}

/* A generated method that follows its owner in these rows is not counted, and may be left out. */
static int explain_methods(struct request *request, const struct method_set *set)
{
	AUTO_EXPLAINER struct explainer explainer = { .request = request };
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT m.id, row_number() OVER family > 1, count(*) OVER () -"
		" total(EXISTS (SELECT 1 FROM method o WHERE o.name = m.name COLLATE NOCASE"
		"  AND o.type = m.type AND o.signature = m.signature AND o.part < m.part"
		"  AND o.id IN (SELECT value FROM json_each(?3)))) OVER ()"
		" FROM json_each(?3) j CROSS JOIN method m ON m.id = j.value"
		" WINDOW family AS (PARTITION BY m.type, m.name, m.signature ORDER BY m.part)"
		" ORDER BY EXISTS (SELECT 1 FROM body WHERE method = m.id AND flags & ?1) DESC,"
		" m.type, m.name, m.signature, m.part LIMIT ?2",
		BODY_OWN, GENERATED_MAX);
	const char *ids = method_set_text(request->arena, set);
	AUTO_JSON json_t *methods = json_array();

	sql_bind_text(rows, 3, ids);
	while (sql_next(rows)) {
		struct subject subject;

		if (sql_integer(rows, 2) > METHODS_MAX && fail_as_ambiguous(request) < 0)
			return -EINVAL;
		if (subject_find(request, sql_integer(rows, 0), &subject) < 0)
			return -EINVAL;
		if (!sql_integer(rows, 1) || (subject.body != 0 && !is_plumbing(&subject)))
			json_array_append_new(methods, method_object(&explainer, &subject));
	}
	reply_set(request, "methods", TAKE(methods));
	return 0;
}

static int explain_name(struct request *request)
{
	const struct method_argument name = request_method_argument(request, "q");
	struct method_set set;

	if (naming_find_some(request->reader, &name, &set) < 0 ||
	    (set.count > GENERATED_MAX && fail_as_ambiguous(request) < 0))
		return -EINVAL;
	naming_add_generated(request->reader, &set);
	return explain_methods(request, &set);
}

static const struct field why_fields[] = {
	{ "methods", FIELD_OBJECTS,
	  .description = "Each match, followed by its lambdas and its state machine.",
	  .fields = method_fields },
	{ 0 },
};

const struct route why_route = {
	.path = "/v1/why",
	.name = "why",
	.summary = "Each call in a method with its verdict, reason and advice, and the calls to it",
	.description = "A name that matches more than 12 methods is ambiguous, and gives the "
		       "candidates. One that matches none gives the nearest names.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = why_fields,
	.run = explain_name,
	.print_text = print_why,
};
