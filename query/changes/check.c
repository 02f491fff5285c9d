/* The route behind `inlinewatch check`: what became of the calls from some methods to others. */
#include "analysis/naming/naming_find.h"
#include "query/changes/final_code.h"
#include "query/sql.h"

struct checker {
	struct code_reader reader;
	struct code_build build;
	struct method_set callers;
	struct method_set callees;
	json_t *rows;
	bool callees_are_own;
	struct map callee_names; /* without their types; filled on first use */
};

/* What the final code did with one call. */
struct tally {
	bool names_callee; /* an override or a delegate's target was the callee */
	int64_t inlined;
	int64_t refused;
	const char *reason;
	int64_t refusing_root;
};

static void checker_free(struct checker *checker)
{
	map_free(&checker->callee_names);
	json_decref(checker->rows);
	code_reader_free(&checker->reader);
}

static bool is_optimized(struct checker *checker, const struct code_body *body)
{
	return sql_scalar(
		checker->reader.request,
		"SELECT EXISTS (SELECT 1 FROM tree t CROSS JOIN build_tree b WHERE t.root = ?2 "
		"  AND b.build = ?1 AND b.tree = t.id AND b.processes > 0) "
		"OR EXISTS (SELECT 1 FROM node n CROSS JOIN build_tree b WHERE n.callee = ?2 "
		"  AND n.reason IS NULL AND n.flags & ?3 = 0 AND b.build = ?1 AND b.tree = n.tree "
		"  AND b.processes > 0)",
		checker->build.id, body->id, NODE_DISCARDED);
}

static void note_refusal(struct checker *checker, struct tally *tally, const struct sql *row,
			 const struct code_body *callee, const struct code_call *call)
{
	struct refusal refusal;

	if (tally->refused++ > 0)
		return;
	refusal = code_refusal(&checker->reader, &checker->build, callee, call, sql_text(row, 2));
	tally->reason = arena_strdup(&checker->reader.arena, reason_resolve(&refusal));
	tally->refusing_root = code_body(&checker->reader, sql_integer(row, 3))->method;
}

/* `tallies` has one for each of the caller's calls. */
static void count_decisions(struct checker *checker, struct code_body *caller,
			    struct tally *tallies)
{
	AUTO_SQL struct sql *rows = sql_select(
		checker->reader.request,
		"SELECT n.il_offset, n.callee, (SELECT text FROM reason WHERE id = n.reason), "
		"(SELECT root FROM tree WHERE id = n.tree) FROM node n WHERE n.caller = ?2 "
		"AND n.il_offset IS NOT NULL AND n.flags & ?3 = 0 AND EXISTS (SELECT 1 "
		"FROM build_tree WHERE build = ?1 AND tree = n.tree AND processes > 0)",
		checker->build.id, caller->id, NODE_DISCARDED);

	while (sql_next(rows)) {
		const struct code_call *call =
			code_call_at(&checker->reader, caller, (int)sql_integer(rows, 0));
		const struct code_body *callee = code_body(&checker->reader, sql_integer(rows, 1));
		bool names_callee = method_set_contains(&checker->callees, callee->method);
		struct tally *tally;

		if (!call)
			continue;
		tally = &tallies[call - caller->calls];
		tally->names_callee |= names_callee;
		if (!sql_is_null(rows, 2) && (names_callee || callee->method == call->target))
			note_refusal(checker, tally, rows, callee, call);
		else if (sql_is_null(rows, 2) &&
			 (names_callee || method_set_contains(&checker->callees, call->target)))
			tally->inlined++;
	}
}

static const char *verdict_of(struct checker *checker, const struct code_body *caller,
			      const struct tally *tally)
{
	if (tally->inlined)
		return tally->refused ? "mixed" : "inlined";
	if (tally->refused)
		return "refused";
	return is_optimized(checker, caller) ? "unreported" : "not_optimized";
}

static json_t *add_row(struct checker *checker, const struct code_body *caller, const char *verdict,
		       struct source_position position)
{
	struct request *request = checker->reader.request;
	json_t *row = json_object();

	json_object_set_new(row, "caller",
			    value_text(catalog_method_name(request, caller->method)));
	json_object_set_new(row, "file", value_text(position.file));
	json_object_set_new(row, "line", value_if_known(position.line));
	json_object_set_new(row, "verdict", value_text(verdict));
	json_array_append_new(checker->rows, row);
	return row;
}

static void add_call(struct checker *checker, const struct code_body *caller,
		     const struct code_call *call, const struct tally *tally)
{
	struct request *request = checker->reader.request;
	const struct site_key site = { caller->method, call->target, call->nth };
	json_t *row =
		add_row(checker, caller, verdict_of(checker, caller, tally),
			code_call_position(request, request->arena, caller->id, call->il_offset));

	json_object_set_new(row, "callsite", value_site(&site));
	json_object_set_new(row, "callee", value_text(catalog_method_name(request, call->target)));
	json_object_set_new(row, "inlined_count", json_integer(tally->inlined));
	json_object_set_new(row, "refused_count", json_integer(tally->refused));
	json_object_set_new(row, "reason", value_text(tally->reason));
	json_object_set_new(row, "root",
			    value_text(catalog_method_name(request, tally->refusing_root)));
}

static bool is_framework(struct checker *checker, const struct code_body *body)
{
	return sql_scalar(checker->reader.request,
			  "SELECT a.name GLOB 'System.*' OR a.name GLOB 'Microsoft.*' "
			  "FROM module m JOIN assembly a ON a.id = m.assembly WHERE m.id = ?1",
			  body->module);
}

/* Whether IL that has not been stored, and has no verdicts yet, may call a callee. */
static bool may_hide_calls(struct checker *checker, const struct code_body *caller)
{
	if ((caller->flags & BODY_CALLS_LISTED) || caller->il_size <= 0)
		return false;
	if (checker->callees_are_own && is_framework(checker, caller))
		return false;
	return !is_optimized(checker, caller);
}

static bool are_own(struct checker *checker, const struct method_set *methods)
{
	for (size_t i = 0; i < methods->count; i++) {
		const struct code_body *body =
			code_body_in_build(&checker->reader, checker->build.id, methods->ids[i]);

		if (!body || !(body->flags & BODY_OWN))
			return false;
	}
	return true;
}

static void check_caller(struct checker *checker, struct code_body *caller)
{
	struct request *request = checker->reader.request;
	AUTO_FREE struct tally *tallies = NULL;

	if (checker->callees.count > 0 && may_hide_calls(checker, caller))
		add_row(checker, caller, "not_optimized",
			code_body_position(request, request->arena, caller->id));
	code_load_calls(&checker->reader, caller);
	if (caller->call_count == 0)
		return;
	tallies = xcalloc(caller->call_count, sizeof(*tallies));
	count_decisions(checker, caller, tallies);
	for (size_t i = 0; i < caller->call_count; i++)
		if (tallies[i].names_callee ||
		    method_set_contains(&checker->callees, caller->calls[i].target))
			add_call(checker, caller, &caller->calls[i], &tallies[i]);
}

/* Without the interface that an explicit implementation has before it. */
static const char *bare_name(struct checker *checker, int64_t method)
{
	AUTO_SQL struct sql *row = sql_select(checker->reader.request,
					      "SELECT name FROM method WHERE id = ?1", method);
	const char *name = sql_next(row) ? sql_text(row, 0) : "";
	const char *dot = strrchr(name, '.');

	return arena_strdup(&checker->reader.arena, dot ? dot + 1 : name);
}

/* With no call to go by, only its name ties an override or an unresolved method to a callee. */
static bool may_be_callee(struct checker *checker, const struct code_body *body)
{
	const char *name;

	if (method_set_contains(&checker->callees, body->method))
		return true;
	if (body->module && !(body->flags & BODY_VIRTUAL))
		return false;
	if (map_count(&checker->callee_names) == 0) {
		for (size_t i = 0; i < checker->callees.count; i++) {
			name = bare_name(checker, checker->callees.ids[i]);
			map_ensure(&checker->callee_names, name, strlen(name) + 1, 1, NULL);
		}
	}
	name = bare_name(checker, body->method);
	return map_find(&checker->callee_names, name, strlen(name) + 1);
}

/* One of the rule's callers whose code is in the tree, or NULL. */
static const struct code_body *caller_in_tree(struct checker *checker, int64_t tree)
{
	AUTO_SQL struct sql *rows =
		sql_select(checker->reader.request,
			   "SELECT root FROM tree WHERE id = ?1 UNION ALL "
			   "SELECT callee FROM node WHERE tree = ?1 AND reason IS NULL",
			   tree);

	while (sql_next(rows)) {
		const struct code_body *body = code_body(&checker->reader, sql_integer(rows, 0));

		if (method_set_contains(&checker->callers, body->method))
			return body;
	}
	return NULL;
}

#define UNPLACED_DECISIONS(condition)                                                              \
	"SELECT n.caller, n.callee, n.tree, count(*) - count(n.reason), count(n.reason) "          \
	"FROM node n WHERE " condition " AND n.il_offset IS NULL AND n.flags & ?2 = 0 "            \
	"AND EXISTS (SELECT 1 FROM build_tree WHERE build = ?1 AND tree = n.tree "                 \
	"AND processes > 0) GROUP BY n.tree, n.caller, n.callee"

/* Adds the decisions that have no call site, and may be about the rule's calls. */
static void add_unplaced(struct checker *checker, struct sql *rows)
{
	struct request *request = checker->reader.request;

	while (sql_next(rows)) {
		const struct code_body *callee = code_body(&checker->reader, sql_integer(rows, 1));
		const struct code_body *caller;
		json_t *row;

		if (!may_be_callee(checker, callee))
			continue;
		caller = sql_is_null(rows, 0) ? caller_in_tree(checker, sql_integer(rows, 2))
					      : code_body(&checker->reader, sql_integer(rows, 0));
		if (!caller)
			continue;
		row = add_row(checker, caller, "unplaced",
			      code_body_position(request, request->arena, caller->id));
		json_object_set_new(row, "callee",
				    value_text(catalog_method_name(request, callee->method)));
		json_object_set_new(row, "inlined_count", json_integer(sql_integer(rows, 3)));
		json_object_set_new(row, "refused_count", json_integer(sql_integer(rows, 4)));
	}
}

static void add_unplaced_in(struct checker *checker, int64_t caller_method)
{
	AUTO_SQL struct sql *rows = sql_select(
		checker->reader.request,
		UNPLACED_DECISIONS("n.caller IN (SELECT id FROM body WHERE method = ?3)"),
		checker->build.id, NODE_DISCARDED, caller_method);

	add_unplaced(checker, rows);
}

static void add_unplaced_without_caller(struct checker *checker)
{
	AUTO_SQL struct sql *rows =
		sql_select(checker->reader.request, UNPLACED_DECISIONS("n.caller IS NULL"),
			   checker->build.id, NODE_DISCARDED);

	add_unplaced(checker, rows);
}

/* A name that matches nothing is no error here: the reply's `problem` says so. */
static int find_methods(struct request *request, const char *parameter, int64_t build,
			struct method_set *methods)
{
	const struct method_argument name = { parameter,
					      request_text(request, parameter),
					      { .build = build } };

	if (naming_find(request->reader, &name, methods) < 0)
		return -EINVAL;
	if (methods->count == 0)
		reply_set(
			request, "problem",
			json_sprintf("%s: %s", parameter, naming_absence(request->reader, &name)));
	return 0;
}

static void set_build(struct request *request, int64_t build)
{
	AUTO_SQL struct sql *row =
		sql_select(request, "SELECT hash FROM build WHERE id = ?1", build);

	if (sql_next(row))
		reply_set(request, "build", value_text(sql_text(row, 0)));
}

static int list_calls(struct request *request)
{
	CLEANUP(checker_free)
	struct checker checker = { .reader.request = request, .rows = json_array() };
	int64_t build = request->filter.build;

	if (!build &&
	    catalog_find_build(request, "build", "latest", request->filter.service, &build) < 0)
		return -EINVAL;
	set_build(request, build);
	checker.build = code_build_read(&checker.reader, build);
	if (find_methods(request, "callee", build, &checker.callees) < 0 ||
	    find_methods(request, "caller", build, &checker.callers) < 0)
		return -EINVAL;
	checker.callees_are_own = are_own(&checker, &checker.callees);
	for (size_t i = 0; i < checker.callers.count && !request_stopped(request); i++) {
		struct code_body *caller =
			code_body_in_build(&checker.reader, build, checker.callers.ids[i]);

		if (caller)
			check_caller(&checker, caller);
		add_unplaced_in(&checker, checker.callers.ids[i]);
	}
	add_unplaced_without_caller(&checker);
	reply_add_page(request, checker.rows);
	return 0;
}

static const char *const verdicts[] = { "inlined",	 "refused",  "mixed", "unreported",
					"not_optimized", "unplaced", NULL };

static const struct field call_fields[] = {
	{ "callsite", FIELD_ID,
	  .description = "The call site; null if unplaced, or if the caller's IL is not stored" },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call",
	  .in_table = true },
	{ "callee", FIELD_TEXT, .description = "The method that the IL names", .in_table = true },
	{ "file", FIELD_TEXT, .description = "The call's source file" },
	{ "line", FIELD_INTEGER, .description = "Its line", .in_table = true },
	{ "verdict", FIELD_TEXT,
	  .description = "In all final code; unreported is an intrinsic or a dead branch",
	  .choices = verdicts, .in_table = true },
	{ "inlined_count", FIELD_INTEGER,
	  .description = "Decisions that inlined it, guarded ones included" },
	{ "refused_count", FIELD_INTEGER, .description = "Decisions that refused it" },
	{ "reason", FIELD_TEXT, .description = "Of one refusal, with a cached reason resolved",
	  .in_table = true },
	{ "root", FIELD_TEXT, .description = "The compiled method of that refusal" },
	{ 0 },
};

const struct route check_route = {
	.path = "/v1/check",
	.name = "check",
	.summary = "The calls that one rule of `inlinewatch check` is about",
	.description = "Unlike /v1/callsites, it also lists the calls that have no verdict yet. "
		       "The build is by default the latest.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters =
		(const struct parameter[]){
			{ "caller", PARAMETER_METHOD,
			  .description = "The methods whose IL holds the calls", .required = true },
			{ "callee", PARAMETER_METHOD, .description = "The methods called",
			  .required = true },
			{ 0 },
		},
	.fields = call_fields,
	.extra_fields =
		(const struct field[]){
			{ "build", FIELD_ID, .description = "The build examined" },
			{ "problem", FIELD_TEXT,
			  .description = "Which name matched no method, with the nearest" },
			{ 0 },
		},
	.run = list_calls,
};
