#include "store/read/appearances.h"

#include "store/block_rows.h"
#include "store/call_list.h"
#include "store/node_search.h"
#include "store/read/internal.h"
#include "store/site_rows.h"

struct appearances method_appearances(struct reader *reader, struct search_scope scope,
				      int64_t method)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader,
			     "SELECT b.id, y.id FROM body y CROSS JOIN build b"
			     " CROSS JOIN build_module m ON m.build = b.id AND m.module = y.module"
			     " WHERE y.method = ?1 AND ?2 IN (0, b.service) AND ?3 IN (0, b.id)"
			     " ORDER BY " LATEST_FIRST ", y.id DESC",
			     method, scope.service, scope.build);
	struct appearances appearances = { 0 };
	struct appearance appearance;

	while (sql_read(rows, &appearance.build, &appearance.body))
		LIST_ADD(reader_arena(reader), appearances, appearance);
	return appearances;
}

struct appearance unresolved_appearance(struct reader *reader, struct search_scope scope,
					int64_t method)
{
	int64_t body = reader_select(
		reader, "SELECT id FROM body WHERE method = ?1 AND module IS NULL", method);

	return (struct appearance){ build_that_met_unresolved(reader, scope, method), body };
}

bool appears_in_final_code(struct reader *reader, struct appearance appearance)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct ids trees = { 0 };

	if (reader_select(reader, "SELECT 1 FROM " FINAL_TREES " WHERE t.root = ?2",
			  appearance.build, appearance.body))
		return true;
	tree_index_find(&reader->sql, appearance.body, AS_CALLEE, &arena, &trees);
	return skip_to_final_tree(&reader->sql, appearance.build, &trees) > 0;
}

struct compiled_versions compiled_versions(struct reader *reader, int64_t build, int64_t body)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader,
			     "SELECT c.tier, c.flags FROM tree t" JOIN_COMPILATIONS_OF(
				     "t.id") " WHERE t.root = ?1 AND p.build = ?2"
					     " ORDER BY c.flags & ?3 DESC, c.id DESC",
			     body, build, COMPILATION_FINAL);
	struct compiled_versions versions = { 0 };
	struct compiled_version version;

	while (sql_read(rows, &version.tier, &version.flags))
		LIST_ADD(reader_arena(reader), versions, version);
	return versions;
}

static int compare_places(const void *left, const void *right)
{
	const struct call_place *a = left;
	const struct call_place *b = right;

	return COMPARE(a->body, b->body) ?: COMPARE(a->il_offset, b->il_offset);
}

struct ranked_place {
	int rank;
	struct call_place place;
};

static int compare_ranked_places(const void *left, const void *right)
{
	const struct ranked_place *a = left;
	const struct ranked_place *b = right;

	return COMPARE(b->rank, a->rank) ?: compare_places(&a->place, &b->place);
}

struct call_places dispatched_calls_to(struct reader *reader, int64_t build, int64_t method)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT " CALL_LIST_COLUMNS ", y.id, y.method, y.flags FROM dispatched_call d"
		" CROSS JOIN body y ON y.id = d.body"
		" CROSS JOIN build_module m ON m.build = ?1 AND m.module = y.module"
		" CROSS JOIN call_list l ON l.body = y.id WHERE d.target = ?2",
		build, method);
	AUTO_ARENA struct arena scratch = { 0 };
	struct LIST_OF(struct ranked_place) ranked = { 0 };
	struct call_places places = { 0 };
	struct call_records calls;

	for (; call_list_next(&reader->sql, rows, &scratch, &calls); arena_reset(&scratch)) {
		int64_t body = sql_integer(rows, 3);

		LIST_FOREACH (call, calls) {
			if (call->target != method || !(call->flags & CALL_DISPATCHED))
				continue;

			const struct site_key key = { sql_integer(rows, 4), method, call->nth };
			const struct site_row site = site_row_find(&reader->sql, build, &key);
			int rank = (sql_integer(rows, 5) & BODY_OWN ? 2 : 0) +
				   (site.tally.refused > 0);

			if (site.body == body)
				LIST_ADD(reader_arena(reader), ranked,
					 (struct ranked_place){ rank, { body, call->il_offset } });
		}
	}
	LIST_SORT(ranked, compare_ranked_places);
	LIST_FOREACH (item, ranked)
		LIST_ADD(reader_arena(reader), places, item->place);
	return places;
}

struct call_places own_calls_to(struct reader *reader, int64_t build, int64_t method)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT " CALL_LIST_COLUMNS ", y.id FROM build_module m"
		" CROSS JOIN module o ON o.id = m.module CROSS JOIN body y ON y.module = o.id"
		" CROSS JOIN call_list l ON l.body = y.id WHERE m.build = ?1 AND o.flags & ?2",
		build, MODULE_OWN);
	AUTO_ARENA struct arena scratch = { 0 };
	struct call_places places = { 0 };
	struct call_records calls;

	for (; call_list_next(&reader->sql, rows, &scratch, &calls); arena_reset(&scratch)) {
		LIST_FOREACH (call, calls) {
			if (call->target == method)
				LIST_ADD(reader_arena(reader), places,
					 (struct call_place){ sql_integer(rows, 3),
							      call->il_offset });
		}
	}
	LIST_SORT(places, compare_places);
	return places;
}
