/* Call sites in final code, a row for each build. */
#include "api/parameters.h"
#include "query/lists.h"
#include "query/stored_codes.h"
#include "store/verdict.h"

static const char *const verdicts[] = { "inlined", "refused", "mixed", "guarded", NULL };

/* An enum verdict. */
#define SITE_VERDICT                                                                               \
	"CASE WHEN s.inlined = 0 THEN 1 WHEN s.refused > 0 THEN 2 WHEN s.guarded > 0 THEN 3"       \
	" ELSE 0 END"

static const struct field fields[] = {
	{ "id", FIELD_ID, .description = "The call site, the same in every build.",
	  .in_table = true },
	{ "service", FIELD_TEXT, .description = "The service's name." },
	{ "build", FIELD_ID, .description = "The build.", .in_table = true },
	{ "label", FIELD_TEXT, .description = "The build's label." },
	{ "first_seen", FIELD_TIME, .description = "When the build was first recorded." },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call.",
	  .in_table = true },
	{ "caller_id", FIELD_ID, .description = "That method." },
	{ "callee", FIELD_TEXT, .description = "The method that the IL names.", .in_table = true },
	{ "callee_id", FIELD_ID, .description = "That method." },
	{ "il_offset", FIELD_INTEGER, .description = "Of the call instruction." },
	{ "file", FIELD_TEXT, .description = "The source file, as the PDB names it." },
	{ "line", FIELD_INTEGER, .description = "Of the call's statement.", .in_table = true },
	{ "column", FIELD_INTEGER, .description = "Of the call's statement." },
	{ "verdict", FIELD_TEXT, .description = "In the build's final code.", .choices = verdicts,
	  .in_table = true },
	{ "inlined_count", FIELD_INTEGER,
	  .description = "Times inlined, in distinct final trees." },
	{ "refused_count", FIELD_INTEGER,
	  .description = "Times refused, in distinct final trees." },
	{ "reason", FIELD_TEXT, .description = "The most telling of the refusals' reasons.",
	  .in_table = true },
	{ "targets", FIELD_TEXTS,
	  .description = "The methods inlined behind a type check, if any." },
	{ "own", FIELD_BOOLEAN, .description = "Whether the caller or callee is own code." },
	{ "cpu_share", FIELD_NUMBER,
	  .description = "The build's samples in the callee when called from here, from 0 to 1." },
	{ "cpu_samples", FIELD_INTEGER, .description = "Null if the build was never sampled." },
	{ "cpu_shared_by", FIELD_INTEGER,
	  .description = "Above 1: that many sites fit these samples, and each shows them." },
	{ 0 },
};

/* The columns that follow the fields. */
enum {
	COLUMN_BUILD = ARRAY_LENGTH(fields) - 1,
	COLUMN_CALLER,
	COLUMN_TARGET,
	COLUMN_NTH,
};

/* Up to the table build_site s. */
static const char select_sites[] =
	"SELECT callsite_id(s.caller, s.target, s.nth), service_name(b.service), b.hash, b.label,"
	" b.first_seen, method_name(s.caller), s.caller, method_name(s.target), s.target,"
	" s.il_offset, (SELECT path FROM file WHERE call.line IS NOT NULL AND"
	"  id = coalesce(call.file, (SELECT file FROM body WHERE id = s.body))),"
	" call.line, call.col,"
	" CASE " SITE_VERDICT " WHEN 0 THEN 'inlined' WHEN 1 THEN 'refused' WHEN 2 THEN 'mixed'"
	"  ELSE 'guarded' END,"
	" s.inlined, s.refused, (SELECT text FROM reason WHERE id = s.reason),"
	" iif(s.guarded = 0, NULL, (SELECT json_group_array(DISTINCT"
	"  method_name((SELECT method FROM body WHERE id = n.callee))) FROM node n"
	"  WHERE n.caller = s.body AND n.il_offset = s.il_offset AND n.reason IS NULL"
	"  AND n.flags & " SQL_NODE_GUARDED
	"  AND EXISTS (SELECT 1 FROM build_tree WHERE build = b.id AND tree = n.tree))),"
	" s.own, coalesce(cpu.samples, 0) * 1.0 / nullif(b.samples, 0),"
	" iif(b.samples = 0, NULL, coalesce(cpu.samples, 0)), cpu.shared_by,"
	" b.id, s.caller, s.target, s.nth"
	" FROM build b CROSS JOIN build_site s";

/* ?1 is the build. */
static const char join_sites[] =
	" ON s.build = b.id"
	" LEFT JOIN call ON call.body = s.body AND call.il_offset = s.il_offset"
	" LEFT JOIN cpu_site cpu ON cpu.build = b.id AND cpu.bucket = 0 AND cpu.caller = s.caller"
	"  AND cpu.target = s.target AND cpu.nth = s.nth"
	" WHERE b.id = ?1";

/* The builds that the filter allows, from the page's position on, in the page's order. */
static struct sql *select_builds(struct request *request)
{
	const struct filter *filter = &request->filter;
	const struct page *page = &request->page;
	int64_t first = page->continued && !page->descending ? page->after[0] : 0;
	int64_t last = page->continued && page->descending ? page->after[0] : INT64_MAX;
	const char *text = "SELECT id FROM build WHERE id BETWEEN ?1 AND ?2"
			   " AND ?3 IN (0, service) AND ?4 IN (0, id)"
			   " AND (?5 = 0 OR +id IN (SELECT build FROM process WHERE pid = ?5))"
			   " AND last_seen >= ?6 AND first_seen < ?7";

	return sql_select(request, page_ordered(request, text, "id"), first, last, filter->service,
			  filter->build, filter->pid, filter->since, filter->until);
}

/* False once the page is full. */
static bool add_sites(struct request *request, struct sql *rows)
{
	while (sql_next(rows)) {
		if (!reply_has_room(request))
			return false;
		reply_add_columns(request, rows);
		reply_set_position(request, sql_integer(rows, COLUMN_BUILD),
				   sql_integer(rows, COLUMN_CALLER),
				   sql_integer(rows, COLUMN_TARGET), sql_integer(rows, COLUMN_NTH));
	}
	return true;
}

struct site_search {
	const struct method_set *callers;
	const struct method_set *callees;
	const char *looked_up_callers; /* a JSON array that has every match's caller, or NULL */
	const char *statement;
};

/* With more methods than this, reading a build's sites in order beats looking each one up. */
#define LOOKED_UP_MAX 2000

/*
 * Sites have no index by callee, but decisions do, and so do the calls that are dispatched at run
 * time. That leaves the making of delegates, and methods that are unresolved: then this gives NULL.
 */
static const char *find_callers_of(struct request *request, const struct method_set *callees)
{
	static const char has_no_index[] =
		"SELECT 1 FROM json_each(?1) j CROSS JOIN method m ON m.id = j.value"
		" WHERE (m.name = '.ctor' AND m.signature = '(object, nint)')"
		" OR (SELECT assembly FROM type WHERE id = m.type) IS NULL"
		" OR EXISTS (SELECT 1 FROM body WHERE method = m.id AND module IS NULL)";
	static const char callers[] =
		"SELECT count(*), json_group_array((SELECT method FROM body WHERE id = calling)) FROM"
		" (SELECT DISTINCT calling FROM (SELECT body AS calling FROM json_each(?1) j"
		"  CROSS JOIN call ON target = j.value AND " SQL_CALL_IS_DISPATCHED
		"  UNION ALL SELECT n.caller FROM json_each(?1) j"
		"  CROSS JOIN body b ON b.method = j.value CROSS JOIN node n ON n.callee = b.id)"
		" LIMIT ?2 + 1)";
	AUTO_SQL struct sql *unindexed = sql_select(request, has_no_index);
	AUTO_SQL struct sql *found = sql_select(request, callers, 0, LOOKED_UP_MAX);

	sql_bind_set_as_json(unindexed, 1, callees);
	sql_bind_set_as_json(found, 1, callees);
	if (sql_next(unindexed) || !sql_next(found) || sql_integer(found, 0) > LOOKED_UP_MAX)
		return NULL;
	return arena_strdup(request->arena, sql_text(found, 1));
}

static const char *choose_callers(struct request *request, const struct site_search *search)
{
	if (search->callers && search->callers->count <= LOOKED_UP_MAX)
		return method_set_text(request->arena, search->callers);
	if (search->callees && search->callees->count <= LOOKED_UP_MAX)
		return find_callers_of(request, search->callees);
	return NULL;
}

struct partial_index {
	const char *clause;
	const char *condition;
};

/* Without statistics, SQLite would take the primary key, which gives the same order. */
static struct partial_index choose_index(struct request *request, const struct site_search *search)
{
	const char *reason = request_text(request, "reason");
	int64_t wanted = request_number(request, "verdict", -1);

	if (search->looked_up_callers)
		return (struct partial_index){ "", "" };
	if (reason && find_reason_id(request, reason) > COMMON_REASONS)
		return (struct partial_index){ " INDEXED BY build_site_by_rare_reason",
					       " AND s." SQL_REASON_IS_RARE };
	if (wanted == 1 << VERDICT_GUARDED)
		return (struct partial_index){ " INDEXED BY build_site_partly_inlined",
					       " AND " SQL_SITE_IS_PARTLY_INLINED
					       " AND s.refused = 0" };
	if (!(wanted & (1 << VERDICT_INLINED | 1 << VERDICT_REFUSED)))
		return (struct partial_index){ " INDEXED BY build_site_partly_inlined",
					       " AND " SQL_SITE_IS_PARTLY_INLINED };
	return (struct partial_index){ "", "" };
}

static void compose_search(struct request *request, struct site_search *search)
{
	AUTO_BUFFER struct buffer text = { 0 };
	bool descending = request->page.descending;
	bool by_caller = search->looked_up_callers != NULL;
	struct partial_index index = choose_index(request, search);

	buffer_printf(&text, "%s%s%s%s", select_sites, index.clause, join_sites, index.condition);
	buffer_printf(&text, " AND (%ss.caller, s.target, s.nth) %s (?2, ?3, ?4)",
		      by_caller ? "+" : "", descending ? "<" : ">");
	if (by_caller)
		buffer_add_text(&text, " AND s.caller IN (SELECT value FROM json_each(?9))");
	if (search->callers)
		buffer_add_text(&text, " AND in_set(?6, s.caller)");
	if (search->callees)
		buffer_add_text(&text, " AND in_set(?7, s.target)");
	if (request_text(request, "verdict"))
		buffer_add_text(&text, " AND ?5 & (1 << " SITE_VERDICT ")");
	if (request_text(request, "reason"))
		buffer_add_text(&text, " AND s.reason = (SELECT id FROM reason WHERE text = ?8)");
	if (request->filter.own)
		buffer_add_text(&text, " AND s.own");
	search->statement = page_ordered(request, text.data,
					 descending ? "s.caller DESC, s.target DESC, s.nth"
						    : "s.caller, s.target, s.nth");
}

static bool add_build(struct request *request, const struct site_search *search, int64_t build)
{
	const struct page *page = &request->page;
	const int64_t start[POSITION_KEYS] = { build, page->descending ? INT64_MAX : -1 };
	const int64_t *after = page->continued && page->after[0] == build ? page->after : start;
	AUTO_SQL struct sql *rows =
		sql_select(request, search->statement, build, after[1], after[2], after[3],
			   request_number(request, "verdict", 0));

	sql_bind_set(rows, 6, search->callers);
	sql_bind_set(rows, 7, search->callees);
	sql_bind_text(rows, 8, request_text(request, "reason"));
	sql_bind_text(rows, 9, search->looked_up_callers);
	return add_sites(request, rows);
}

static int list_sites(struct request *request)
{
	const char *reason = request_text(request, "reason");
	struct site_search search;

	if (request_methods(request, "caller", &search.callers) < 0 ||
	    request_methods(request, "callee", &search.callees) < 0)
		return -EINVAL;
	if (method_set_is_empty(search.callers) || method_set_is_empty(search.callees) ||
	    (reason && find_reason_id(request, reason) < 0))
		return 0;
	search.looked_up_callers = choose_callers(request, &search);
	compose_search(request, &search);

	AUTO_SQL struct sql *builds = select_builds(request);
	while (sql_next(builds)) {
		if (!add_build(request, &search, sql_integer(builds, 0)))
			break;
	}
	return 0;
}

static const struct parameter parameters[] = {
	{ .name = "caller", .type = PARAMETER_METHOD, .description = "Only calls in this method." },
	{ .name = "caller_id", .type = PARAMETER_INTEGER, .description = "The same, by its id." },
	{ .name = "callee",
	  .type = PARAMETER_METHOD,
	  .description = "Only calls whose IL names this method." },
	{ .name = "callee_id", .type = PARAMETER_INTEGER, .description = "The same, by its id." },
	{ .name = "verdict",
	  .type = PARAMETER_CHOICES,
	  .choices = verdicts,
	  .description = "Only sites with one of these verdicts." },
	{ .name = "reason", .description = "Only sites refused with exactly this text." },
	{ 0 },
};

const struct route callsites_route = {
	.path = "/v1/callsites",
	.name = "callsites",
	.summary = "Each call site's verdict in final code, a row for each build",
	.description = "pid, since and until choose builds: those that the process ran, or that "
		       "were seen in that time.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = parameters,
	.fields = fields,
	.run = list_sites,
};

static int list_history(struct request *request)
{
	const char *statement = arena_printf(
		request->arena, "%s%s AND s.caller = ?2 AND s.target = ?3 AND s.nth = ?4",
		select_sites, join_sites);
	int64_t site[3];

	if (parse_keys(request->id, site, ARRAY_LENGTH(site)) != ARRAY_LENGTH(site) ||
	    !sql_scalar(request,
			"SELECT 1 FROM body b CROSS JOIN call ON call.body = b.id"
			" WHERE b.method = ?1 AND call.target = ?2 AND call.nth = ?3",
			site[0], site[1], site[2]))
		return request_fail(request, FAILURE_NOT_FOUND, "no such call site: %.100s",
				    request->id);

	AUTO_SQL struct sql *builds = select_builds(request);
	while (sql_next(builds)) {
		int64_t build = sql_integer(builds, 0);
		AUTO_SQL struct sql *rows =
			sql_select(request, statement, build, site[0], site[1], site[2]);

		if (request->page.continued && build == request->page.after[0])
			continue;
		if (!add_sites(request, rows))
			break;
	}
	return 0;
}

const struct route callsite_history_route = {
	.path = "/v1/callsites/{id}/history",
	.name = "callsite_history",
	.summary = "One call site, build by build",
	.description = "A build whose final code holds no decision on the site has no row.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.fields = fields,
	.run = list_history,
};
