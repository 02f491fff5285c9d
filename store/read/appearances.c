#include "store/read/appearances.h"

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
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT c.tier, c.flags FROM tree t CROSS JOIN compilation c ON c.tree = t.id"
		" CROSS JOIN process p ON p.id = c.process WHERE t.root = ?1 AND p.build = ?2"
		" ORDER BY c.flags & ?3 DESC, c.id DESC",
		body, build, COMPILATION_FINAL);
	struct compiled_versions versions = { 0 };
	struct compiled_version version;

	while (sql_read(rows, &version.tier, &version.flags))
		LIST_ADD(reader_arena(reader), versions, version);
	return versions;
}

static struct call_places read_places(struct reader *reader, const char *statement, int64_t build,
				      int64_t method, unsigned own_flag)
{
	AUTO_SQL struct sql *rows = reader_query(reader, statement, build, method, own_flag);
	struct call_places places = { 0 };
	struct call_place place;

	while (sql_read(rows, &place.body, &place.il_offset))
		LIST_ADD(reader_arena(reader), places, place);
	return places;
}

/* SQLite uses the partial index only for a statement that repeats its condition. */
_Static_assert((CALL_VIRTUAL | CALL_DELEGATE | CALL_CONSTRAINED) == 67, "the SQL is out of step");

struct ranked_place {
	int rank;
	struct call_place place;
};

static int compare_ranked_places(const void *left, const void *right)
{
	const struct ranked_place *a = left;
	const struct ranked_place *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return COMPARE(a->place.body, b->place.body)
		       ?: COMPARE(a->place.il_offset, b->place.il_offset);
}

struct call_places dispatched_calls_to(struct reader *reader, int64_t build, int64_t method)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT c.body, c.il_offset, y.method, c.nth, y.flags FROM call c"
		" CROSS JOIN body y ON y.id = c.body WHERE c.target = ?1 AND c.flags & 67",
		method);
	struct LIST_OF(struct ranked_place) ranked = { 0 };
	struct site_key key = { .target = method };
	struct call_places places = { 0 };
	struct call_place place;
	unsigned flags;

	while (sql_read(rows, &place.body, &place.il_offset, &key.caller, &key.nth, &flags)) {
		const struct site_row site = site_row_find(&reader->sql, build, &key);
		int rank = (flags & BODY_OWN ? 2 : 0) + (site.tally.refused > 0);

		if (site.body == place.body)
			LIST_ADD(reader_arena(reader), ranked,
				 (struct ranked_place){ rank, place });
	}
	LIST_SORT(ranked, compare_ranked_places);
	LIST_FOREACH (item, ranked)
		LIST_ADD(reader_arena(reader), places, item->place);
	return places;
}

struct call_places own_calls_to(struct reader *reader, int64_t build, int64_t method)
{
	return read_places(
		reader,
		"SELECT c.body, c.il_offset FROM build_module m CROSS JOIN module o ON o.id = m.module"
		" CROSS JOIN body y ON y.module = o.id CROSS JOIN call c ON c.body = y.id"
		" WHERE m.build = ?1 AND o.flags & ?3 AND c.target = ?2 ORDER BY c.body, c.il_offset",
		build, method, MODULE_OWN);
}
