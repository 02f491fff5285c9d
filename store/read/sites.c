#include "store/read/sites.h"

#include "store/read/scan.h"
#include "store/read/tally_columns.h"

/* With more methods than this, reading a build's sites in order beats looking each one up. */
#define LOOKED_UP_MAX 2000

_Static_assert((CALL_VIRTUAL | CALL_DELEGATE | CALL_CONSTRAINED) == 67, "see call_dispatched");

/*
 * Sites have no index by callee, but decisions do, and so do the calls that are dispatched at run
 * time. That leaves the making of delegates, and methods that are unresolved: then this gives NULL.
 */
static const char *find_callers_of(struct reader *reader, const char *callees)
{
	static const char has_no_index[] =
		"SELECT 1 FROM json_each(?1) j CROSS JOIN method m ON m.id = j.value"
		" WHERE (m.name = '.ctor' AND m.signature = '(object, nint)')"
		" OR (SELECT assembly FROM type WHERE id = m.type) IS NULL"
		" OR EXISTS (SELECT 1 FROM body WHERE method = m.id AND module IS NULL)";
	static const char statement[] =
		"SELECT json_group_array((SELECT method FROM body WHERE id = calling)), count(*)"
		" FROM (SELECT DISTINCT calling FROM (SELECT body AS calling FROM json_each(?1) j"
		"  CROSS JOIN call ON target = j.value AND flags & 67"
		"  UNION ALL SELECT n.caller FROM json_each(?1) j"
		"  CROSS JOIN body b ON b.method = j.value CROSS JOIN node n ON n.callee = b.id)"
		" LIMIT ?2 + 1)";
	AUTO_SQL struct sql *row = reader_query(reader, statement, callees, LOOKED_UP_MAX);
	const char *callers;
	int64_t count;

	if (reader_select(reader, has_no_index, callees) || !sql_read(row, &callers, &count))
		return NULL;
	return count <= LOOKED_UP_MAX ? callers : NULL;
}

/* A JSON array that has the caller of every match, or NULL. */
static const char *find_callers(struct reader *reader, const struct site_search *search)
{
	struct arena *arena = reader_arena(reader);

	if (search->callers && search->callers->count <= LOOKED_UP_MAX)
		return method_set_text(arena, search->callers);
	if (search->callees && search->callees->count <= LOOKED_UP_MAX)
		return find_callers_of(reader, method_set_text(arena, search->callees));
	return NULL;
}

/* Without statistics, SQLite would take the primary key, which gives the same order. */
static const char *choose_index(const struct site_search *search)
{
	if (search->reason > COMMON_REASONS)
		return "INDEXED BY build_site_by_rare_reason"
		       " WHERE reason = :reason AND " REASON_IS_RARE " AND";
	if (!(search->verdicts & (1 << VERDICT_INLINED | 1 << VERDICT_REFUSED)))
		return "INDEXED BY build_site_partly_inlined"
		       " WHERE inlined > 0 AND refused + guarded > 0 AND";
	return "WHERE";
}

static const char *compose_search(const struct scan *scan, const struct site_search *search,
				  bool by_callers)
{
	return arena_printf(
		reader_arena(scan->reader),
		"SELECT caller, target, nth, body, il_offset, " TALLY_COLUMNS ", own"
		" FROM build_site %s :reason IN (0, reason) AND build = :this AND own >= :own"
		" AND (%scaller, target, nth) %s (:caller, :target, :nth) AND :only_nth IN (0, nth)"
		" AND in_set(:callees, target) AND in_set(:callers, caller)"
		" AND :verdicts & (1 << site_verdict(inlined, guarded, refused))%s"
		" ORDER BY caller ASC, target ASC, nth ASC",
		by_callers ? "WHERE" : choose_index(search), by_callers ? "+" : "",
		scan->descending ? "<" : ">",
		by_callers ? " AND caller IN (SELECT value FROM json_each(:looked_up))" : "");
}

static void add_sites(const struct scan *scan, const struct site_search *search, int64_t build,
		      struct sql *rows, struct build_sites *sites)
{
	struct reader *reader = scan->reader;
	size_t wanted = sites->count + scan->limit;
	struct build_site row = { .build = build };
	struct stored_call key = { 0 };

	while (sites->count < wanted &&
	       sql_read(rows, &key.site.caller, &key.site.target, &key.site.nth, &row.body,
			&key.il_offset, TALLY_TARGETS(row.tally), &row.own)) {
		row.call = key;
		if (search->keeps && !search->keeps(&row, search->context))
			continue;
		row.call = *(call_at(reader, stored_body(reader, row.body), key.il_offset) ?: &key);
		LIST_ADD(reader_arena(reader), *sites, row);
	}
}

struct build_sites find_sites(struct reader *reader, const struct filter *filter,
			      const struct page *page, const struct site_search *search)
{
	const int64_t start[POSITION_KEYS] = { 0, page->descending ? INT64_MAX : -1 };
	const char *callers = find_callers(reader, search);
	struct scan scan = scan_from(reader, filter, page);
	const char *statement = compose_search(&scan, search, callers);
	AUTO_SQL struct sql *builds = scan_query(&scan, "SELECT id" FROM_BUILDS);
	struct build_sites sites = { 0 };
	int64_t build;

	while (search->reason != NO_VALUE && scan.limit > 0 && sql_read(builds, &build)) {
		const int64_t *after = page->after[0] == build ? page->after : start;
		AUTO_SQL struct sql *rows =
			scan_query(&scan, statement, search->reason, build, after[1], after[2],
				   after[3], search->nth, sql_pointer(search->callees),
				   sql_pointer(search->callers), search->verdicts, callers);

		add_sites(&scan, search, build, rows, &sites);
		scan.limit = page->limit + 1 - sites.count;
	}
	return sites;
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
	return reader_select(reader,
			     "SELECT 1 FROM body b CROSS JOIN call ON call.body = b.id"
			     " WHERE b.method = ?1 AND call.target = ?2 AND call.nth = ?3",
			     site->caller, site->target, site->nth);
}
