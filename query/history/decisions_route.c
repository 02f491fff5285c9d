#include "api/parameters.h"
#include "common/map.h"
#include "query/history/compilation_walk.h"
#include "query/history/decision_sql.h"

#include <sys/param.h>

const char *const placement_names[] = { "exact", "inferred", "unplaced", NULL };

static const struct parameter parameters[] = {
	{ .name = "root",
	  .type = PARAMETER_METHOD,
	  .description = "Only decisions made while compiling this method." },
	{ .name = "root_id", .type = PARAMETER_INTEGER, .description = "The same, by its id." },
	{ .name = "caller", .type = PARAMETER_METHOD, .description = "Only calls in this method." },
	{ .name = "caller_id", .type = PARAMETER_INTEGER, .description = "The same, by its id." },
	{ .name = "callee", .type = PARAMETER_METHOD, .description = "Only calls to this method." },
	{ .name = "callee_id", .type = PARAMETER_INTEGER, .description = "The same, by its id." },
	{ .name = "inlined",
	  .type = PARAMETER_BOOLEAN,
	  .description = "Only successes; if false, only refusals." },
	{ .name = "reason", .description = "Only refusals with exactly this text." },
	TIER_PARAMETER,
	FINAL_PARAMETER,
	{ .name = "compilation",
	  .type = PARAMETER_INTEGER,
	  .description = "Only this compilation's." },
	{ .name = "callsite", .description = "Only this call site's." },
	WAIT_PARAMETER,
	{ 0 },
};

static const struct field fields[] = {
	{ "id", FIELD_ID, .description = "The decision." },
	{ "time", FIELD_TIME, .description = "When the root was compiled.", .in_table = true },
	{ "service", FIELD_TEXT, .description = "The service's name." },
	{ "build", FIELD_ID, .description = "The build." },
	{ "pid", FIELD_INTEGER, .description = "As the host sees it.", .in_table = true },
	{ "compilation", FIELD_ID, .description = "The compilation." },
	{ "tier", FIELD_TEXT, .description = "The compilation's.", .choices = tier_names,
	  .in_table = true },
	{ "ordinal", FIELD_INTEGER, .description = "1, 2, 3... in the order reported." },
	{ "parent", FIELD_INTEGER,
	  .description = "The ordinal of the decision whose callee holds this call; 0 for the "
			 "root; null if unplaced." },
	{ "depth", FIELD_INTEGER, .description = "1 for a call in the root." },
	{ "root", FIELD_TEXT, .description = "The method being compiled." },
	{ "root_id", FIELD_ID, .description = "That method." },
	{ "root_instantiation", FIELD_TEXT, .description = "The root's type arguments." },
	DECISION_FIELDS,
	{ 0 },
};

#define ORDINAL_COLUMN 7

/* ?1 is a compilation, and ?2 to ?3 are its ordinals. */
static const char select_decisions[] =
	"SELECT c.id || '_' || n.ordinal, c.time, service_name(p.service), b.hash, p.pid, c.id,"
	" tier_name(c.tier), n.ordinal, n.parent, n.depth, method_name(root.method), root.method,"
	" (SELECT arguments FROM instantiation WHERE id = t.instantiation), " DECISION_COLUMNS
	" FROM compilation c CROSS JOIN tree t ON t.id = c.tree"
	" CROSS JOIN body root ON root.id = t.root"
	" CROSS JOIN process p ON p.id = c.process CROSS JOIN build b ON b.id = p.build"
	" CROSS JOIN node n ON n.tree = c.tree" DECISION_JOINS
	" WHERE c.id = ?1 AND n.ordinal BETWEEN ?2 AND ?3";

struct search {
	struct walk_hints hints;
	int64_t site[3]; /* caller, target and nth */
	struct method_set site_caller;
	const char *statement;
	struct map trees_without_match;
	int64_t last_added[2]; /* compilation and ordinal */
};

static void search_free(struct search *search)
{
	map_free(&search->trees_without_match);
}

static const char *compose_statement(struct request *request, const struct search *search)
{
	int64_t inlined = request_number(request, "inlined", -1);
	const struct {
		bool applies;
		const char *text;
	} conditions[] = {
		{ request->filter.own, "n.flags & " SQL_NODE_OWN },
		{ search->hints.roots, "in_set(?6, root.method)" },
		{ search->hints.callers, "in_set(?7, caller.method)" },
		{ search->hints.callees, "in_set(?8, callee.method)" },
		{ search->hints.reason, "n.reason = (SELECT id FROM reason WHERE text = ?9)" },
		{ inlined == 1, "n.reason IS NULL" },
		{ inlined == 0, "n.reason IS NOT NULL" },
		{ request_text(request, "callsite"), "call.target = ?4 AND call.nth = ?5" },
	};
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(&text, select_decisions);
	for (size_t i = 0; i < ARRAY_LENGTH(conditions); i++) {
		if (conditions[i].applies)
			buffer_printf(&text, " AND %s", conditions[i].text);
	}
	return page_ordered(request, text.data, "n.ordinal");
}

static int restrict_to_site(struct request *request, struct search *search, const char *id)
{
	const struct method_set *callers = search->hints.callers;

	if (parse_keys(id, search->site, ARRAY_LENGTH(search->site)) != ARRAY_LENGTH(search->site))
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "callsite: expected a call site's id, not \"%.100s\"", id);
	search->site_caller.ids = &search->site[0];
	search->site_caller.count = !callers || method_set_contains(callers, search->site[0]);
	search->hints.callers = &search->site_caller;
	return 0;
}

static int prepare_search(struct request *request, struct search *search)
{
	const char *site = request_text(request, "callsite");

	if (request_methods(request, "root", &search->hints.roots) < 0 ||
	    request_methods(request, "caller", &search->hints.callers) < 0 ||
	    request_methods(request, "callee", &search->hints.callees) < 0 ||
	    (site && restrict_to_site(request, search, site) < 0))
		return -EINVAL;
	search->hints.reason = request_text(request, "reason");
	search->hints.tree_condition =
		request->filter.own ? "t.own > 0" : "t.inlined + t.refused > 0";
	search->statement = compose_statement(request, search);
	return 0;
}

/* A position is a compilation and an ordinal, so the compilation in `after` may have more. */
static struct id_range compilations_left(const struct request *request)
{
	const struct page *page = &request->page;
	int64_t only = request_number(request, "compilation", -1);
	struct id_range ids = { 0, INT64_MAX };

	if (page->continued && page->descending)
		ids.last = page->after[0];
	else if (page->continued)
		ids.first = page->after[0];
	if (only >= 0)
		ids = (struct id_range){ MAX(ids.first, only), MIN(ids.last, only) };
	return ids;
}

static struct id_range ordinals_left(const struct page *page, int64_t compilation)
{
	if (!page->continued || compilation != page->after[0])
		return (struct id_range){ 0, INT64_MAX };
	if (page->descending)
		return (struct id_range){ 0, page->after[1] - 1 };
	return (struct id_range){ page->after[1] + 1, INT64_MAX };
}

/* False once the page is full. */
static bool add_compilation(struct request *request, struct search *search,
			    const struct visited_compilation *compilation)
{
	struct id_range ordinals = ordinals_left(&request->page, compilation->id);
	bool is_whole = ordinals.first == 0 && ordinals.last == INT64_MAX;
	bool matched = false;
	AUTO_SQL struct sql *rows =
		sql_select(request, search->statement, compilation->id, ordinals.first,
			   ordinals.last, search->site[1], search->site[2]);

	sql_bind_set(rows, 6, search->hints.roots);
	sql_bind_set(rows, 7, search->hints.callers);
	sql_bind_set(rows, 8, search->hints.callees);
	sql_bind_text(rows, 9, search->hints.reason);
	while (sql_next(rows)) {
		if (!reply_has_room(request))
			return false;
		reply_add_columns(request, rows);
		search->last_added[0] = compilation->id;
		search->last_added[1] = sql_integer(rows, ORDINAL_COLUMN);
		matched = true;
	}
	if (is_whole && !matched)
		map_ensure_id(&search->trees_without_match, (uint64_t)compilation->tree, 1, NULL);
	return true;
}

static void set_cursor(struct request *request, const int64_t position[2])
{
	reply_set(request, "cursor",
		  json_sprintf("%" PRId64 "_%" PRId64, position[0], position[1]));
}

static int list_decisions(struct request *request)
{
	CLEANUP(search_free) struct search search = { 0 };
	struct visited_compilation compilation;
	bool has_room = true;

	if (prepare_search(request, &search) < 0)
		return -EINVAL;

	AUTO_WALK struct compilation_walk *walk =
		compilation_walk_new(request, compilations_left(request), &search.hints);
	while (has_room && compilation_walk_next(walk, &compilation)) {
		if (!map_find_id(&search.trees_without_match, (uint64_t)compilation.tree))
			has_room = add_compilation(request, &search, &compilation);
	}
	reply_set_position(request, search.last_added[0], search.last_added[1]);
	/* Past everything stored, so that the next poll need not pass over the same rows. */
	if (has_room || request->page.descending)
		set_cursor(request, (int64_t[]){ newest_compilation_id(request) + 1, 0 });
	else
		set_cursor(request, search.last_added);
	return 0;
}

const struct route decisions_route = {
	.path = "/v1/decisions",
	.name = "decisions",
	.summary = "Every inlining decision, in the order stored",
	.description = "To follow, pass each reply's cursor as after, with wait. No row is missed "
		       "or repeated.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = parameters,
	.fields = fields,
	.extra_fields = polling_fields,
	.run = list_decisions,
};
