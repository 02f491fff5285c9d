#include "store/read/sites.h"

#include "store/node_search.h"
#include "store/read/body_set.h"
#include "store/read/scan.h"
#include "store/site_rows.h"

/* With more methods than this, reading a build's sites in order beats looking each one up. */
#define LOOKED_UP_MAX 2000

static void add_deciding_bodies(struct reader *reader, int64_t callee, struct map *calling)
{
	AUTO_NODE_SEARCH struct node_search search =
		node_search_of(&reader->sql, callee, AS_CALLEE, 0);

	while (map_count(calling) <= LOOKED_UP_MAX && node_search_next(&search))
		*(int64_t *)map_ensure_id(calling, search.node.caller, sizeof(int64_t), NULL) =
			search.node.caller;
}

static void add_dispatching_bodies(struct reader *reader, int64_t target, struct map *calling)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, "SELECT body FROM dispatched_call WHERE target = ?1", target);
	int64_t body;

	while (map_count(calling) <= LOOKED_UP_MAX && sql_read(rows, &body))
		*(int64_t *)map_ensure_id(calling, body, sizeof(body), NULL) = body;
}

/*
 * Sites have no index by callee, but decisions do, and so do the calls that are dispatched at run
 * time. That leaves the making of delegates, and methods that are unresolved: then this gives NULL.
 */
static const char *find_callers_of(struct reader *reader, const struct method_set *callees)
{
	static const char has_no_index[] =
		"SELECT 1 FROM json_each(?1) j CROSS JOIN method m ON m.id = j.value"
		" WHERE (m.name = '.ctor' AND m.signature = '(object, nint)')"
		" OR (SELECT assembly FROM type WHERE id = m.type) IS NULL"
		" OR EXISTS (SELECT 1 FROM body WHERE method = m.id AND module IS NULL)";
	struct arena *arena = reader_arena(reader);
	AUTO_MAP struct map calling = { 0 };
	struct ids callers = { 0 };

	if (reader_select(reader, has_no_index, method_set_text(arena, callees)))
		return NULL;

	struct ids bodies = body_set_list(reader, &(struct body_set){ .methods = callees });

	for (size_t i = 0; i < callees->count; i++)
		add_dispatching_bodies(reader, callees->ids[i], &calling);
	LIST_FOREACH (body, bodies)
		add_deciding_bodies(reader, *body, &calling);
	if (map_count(&calling) > LOOKED_UP_MAX)
		return NULL;
	MAP_FOREACH (int64_t, body, &calling)
		LIST_ADD(arena, callers, stored_body(reader, *body)->method);
	return ids_json(arena, callers);
}

/* A JSON array that has the caller of every match, or NULL. */
static const char *find_callers(struct reader *reader, const struct site_search *search)
{
	if (search->callers && search->callers->count <= LOOKED_UP_MAX)
		return method_set_text(reader_arena(reader), search->callers);
	if (search->callees && search->callees->count <= LOOKED_UP_MAX)
		return find_callers_of(reader, search->callees);
	return NULL;
}

/* A JSON array that has a rare kind of every match, or NULL. */
static const char *find_rare_kinds(struct arena *arena, const struct site_search *search)
{
	struct ids kinds = { 0 };

	if (search->reason > COMMON_REASONS) {
		LIST_ADD(arena, kinds, search->reason);
		return ids_json(arena, kinds);
	}
	if (search->verdicts & (1 << VERDICT_INLINED | 1 << VERDICT_REFUSED))
		return NULL;
	if (search->verdicts & 1 << VERDICT_MIXED)
		LIST_ADD(arena, kinds, rare_verdict_kind(VERDICT_MIXED));
	if (search->verdicts & 1 << VERDICT_GUARDED)
		LIST_ADD(arena, kinds, rare_verdict_kind(VERDICT_GUARDED));
	return ids_json(arena, kinds);
}

struct site_finder {
	struct scan scan;
	const struct site_search *search;
	const char *statement; /* selects the callers of one build that can have a match */
	const char *narrowing; /* its JSON array, if it has one */
	struct build_sites found;
};

static void choose_statement(struct site_finder *finder)
{
	struct reader *reader = finder->scan.reader;
	const char *among = "";

	if ((finder->narrowing = find_callers(reader, finder->search)))
		among = " AND caller IN (SELECT value FROM json_each(:narrowing))";
	else if ((finder->narrowing = find_rare_kinds(reader_arena(reader), finder->search)))
		among = " AND caller IN (SELECT caller FROM rare_site WHERE build = :this"
			" AND kind IN (SELECT value FROM json_each(:narrowing)))";
	finder->statement =
		arena_printf(reader_arena(reader),
			     "SELECT " CALLER_SITES_COLUMNS " FROM build_caller WHERE build = :this"
			     " AND %scaller %s :caller AND own >= :own%s ORDER BY caller ASC",
			     *among ? "+" : "", finder->scan.descending ? "<=" : ">=", among);
}

static bool matches(const struct site_finder *finder, const struct site_row *site,
		    const struct site_key *after)
{
	const struct site_search *search = finder->search;
	enum verdict verdict = site_verdict(&site->tally);

	return compare_site_keys(&site->key, after) == (finder->scan.descending ? -1 : 1) &&
	       (site->own || !finder->scan.filter->own) &&
	       (!search->reason || search->reason == site->tally.reason) &&
	       (!search->nth || search->nth == site->key.nth) && verdict != VERDICT_NONE &&
	       search->verdicts & 1 << verdict;
}

static void add_site(struct site_finder *finder, int64_t build, const struct site_row *site)
{
	struct reader *reader = finder->scan.reader;
	const struct site_search *search = finder->search;
	struct build_site row = {
		.build = build,
		.body = site->body,
		.call = { .site = site->key, .il_offset = site->il_offset },
		.tally = site->tally,
		.own = site->own,
	};

	if (search->keeps && !search->keeps(&row, search->context))
		return;
	row.call = *(call_at(reader, stored_body(reader, row.body), site->il_offset) ?: &row.call);
	LIST_ADD(reader_arena(reader), finder->found, row);
}

static bool is_full(const struct site_finder *finder)
{
	return finder->found.count >= finder->scan.limit;
}

static void search_caller(struct site_finder *finder, int64_t build,
			  const struct caller_sites *caller, const struct site_key *after)
{
	const struct method_set *callees = finder->search->callees;
	size_t count = caller->sites.count;

	for (size_t step = 0; step < count && !is_full(finder); step++) {
		size_t index = finder->scan.descending ? count - 1 - step : step;

		if (callees && !method_set_contains(callees, caller_site_target(caller, index)))
			continue;

		const struct site_row site = caller_site(caller, index);

		if (matches(finder, &site, after))
			add_site(finder, build, &site);
	}
}

static void search_build(struct site_finder *finder, int64_t build, const struct site_key *after)
{
	const struct method_set *callers = finder->search->callers;
	AUTO_SQL struct sql *rows = scan_query(&finder->scan, finder->statement, build,
					       after->caller, finder->narrowing);
	struct caller_sites caller;

	while (!is_full(finder) && caller_sites_read(&finder->scan.reader->sql, rows, &caller)) {
		if (!callers || method_set_contains(callers, caller.caller))
			search_caller(finder, build, &caller, after);
	}
}

struct build_sites find_sites(struct reader *reader, const struct filter *filter,
			      const struct page *page, const struct site_search *search)
{
	const struct site_key start = { .caller = page->descending ? INT64_MAX : -1 };
	const struct site_key position = { page->after[1], page->after[2], page->after[3] };
	struct site_finder finder = { scan_from(reader, filter, page), .search = search };

	choose_statement(&finder);

	AUTO_SQL struct sql *builds = scan_query(&finder.scan, "SELECT id" FROM_BUILDS);
	int64_t build;

	while (search->reason != NO_VALUE && !is_full(&finder) && sql_read(builds, &build))
		search_build(&finder, build, page->after[0] == build ? &position : &start);
	return finder.found;
}

struct texts guarded_targets(struct reader *reader, const struct build_site *site)
{
	struct final_decisions decisions = { 0 };
	AUTO_MAP struct map seen = { 0 };
	struct texts names = { 0 };
	bool is_new;

	if (site->tally.guarded > 0)
		decisions = final_decisions(reader, site->build, ROLE_CALLER, site->body,
					    ALL_DECISIONS);
	LIST_FOREACH (decision, decisions) {
		if (decision->il_offset != site->call.il_offset || decision->reason ||
		    !(decision->flags & NODE_GUARDED))
			continue;

		const char *name =
			method_name(reader, stored_body(reader, decision->callee)->method) ?: "";
		map_ensure_text(&seen, name, 1, &is_new);
		if (is_new)
			LIST_ADD(reader_arena(reader), names, name);
	}
	return names;
}

bool site_exists(struct reader *reader, const struct site_key *site)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, "SELECT id FROM body WHERE method = ?1", site->caller);
	int64_t body;

	while (sql_read(rows, &body)) {
		const struct stored_calls calls = body_calls(reader, stored_body(reader, body));

		LIST_FOREACH (call, calls) {
			if (call->site.target == site->target && call->site.nth == site->nth)
				return true;
		}
	}
	return false;
}
