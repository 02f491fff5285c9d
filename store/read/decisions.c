#include "store/read/decisions.h"

#include "store/read/internal.h"
#include "store/read/tally_columns.h"

#define DECISION_COLUMNS                                                                           \
	"n.tree, n.ordinal, n.caller, coalesce(n.il_offset, -1), n.callee, n.reason, n.flags"
#define SELECT_DECISIONS(from)                                                                     \
	"SELECT " DECISION_COLUMNS " FROM " from " AND " IS_KEPT                                   \
	" ORDER BY n.tree, n.ordinal LIMIT ?3"

static bool read_decision(struct sql *rows, struct final_decision *row)
{
	return sql_read(rows, &row->tree, &row->ordinal, &row->caller, &row->il_offset,
			&row->callee, &row->reason, &row->flags);
}

static void add_decisions(struct reader *reader, int64_t build, enum role role, int64_t body,
			  int64_t limit, struct final_decisions *decisions)
{
	static const char *const statements[] = {
		[ROLE_ROOT] = SELECT_DECISIONS(FINAL_TREES " CROSS JOIN node n ON n.tree = t.id"
							   " WHERE t.root = ?2"),
		[ROLE_CALLER] = SELECT_DECISIONS(FINAL_NODES " WHERE n.caller IS ?2"),
		[ROLE_CALLEE] = SELECT_DECISIONS(FINAL_NODES " WHERE n.callee = ?2"),
	};
	AUTO_SQL struct sql *rows =
		reader_query(reader, statements[role], build, sql_id(body), limit);
	struct final_decision row;

	while (read_decision(rows, &row))
		LIST_ADD(reader_arena(reader), *decisions, row);
}

struct final_decisions final_decisions(struct reader *reader, int64_t build, enum role role,
				       int64_t body, int64_t limit)
{
	struct final_decisions decisions = { 0 };

	add_decisions(reader, build, role, body, limit, &decisions);
	return decisions;
}

struct final_decisions method_decisions(struct reader *reader, int64_t build, enum role role,
					int64_t method)
{
	AUTO_SQL struct sql *bodies =
		reader_query(reader, "SELECT id FROM body WHERE method = ?1", method);
	struct final_decisions all = { 0 };
	int64_t body;

	while (sql_read(bodies, &body))
		add_decisions(reader, build, role, body, ALL_DECISIONS, &all);
	return all;
}

struct ids tree_bodies(struct reader *reader, int64_t tree)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader,
			     "SELECT root FROM tree WHERE id = ?1 UNION ALL"
			     " SELECT callee FROM node WHERE tree = ?1 AND reason IS NULL",
			     tree);

	return reader_collect_ids(reader, rows);
}

const struct stored_body *tree_root(struct reader *reader, int64_t tree)
{
	return stored_body(reader,
			   reader_select(reader, "SELECT root FROM tree WHERE id = ?1", tree));
}

bool body_is_optimized(struct reader *reader, int64_t build, const struct stored_body *body)
{
	/* The first test only saves time, for a method that is inlined in many other builds. */
	return reader_select(
		reader,
		"SELECT EXISTS (SELECT 1 FROM build_site WHERE build = ?1 AND caller = ?3 AND body = ?2)"
		" OR EXISTS (SELECT 1 FROM " FINAL_TREES " WHERE t.root = ?2)"
		" OR EXISTS (SELECT 1 FROM " FINAL_NODES
		"  WHERE n.callee = ?2 AND n.reason IS NULL AND " IS_KEPT ")",
		build, body->id, body->method);
}

bool call_is_before_osr_code(struct reader *reader, int64_t build, const struct stored_body *caller,
			     const struct stored_call *call)
{
	if (!(call->flags & CALL_BEFORE_ALL_LOOPS))
		return false;
	return reader_select(reader,
			     "SELECT (SELECT min(f.osr) FROM " FINAL_TREES " WHERE t.root = ?2)"
			     " AND NOT EXISTS (SELECT 1 FROM " FINAL_NODES
			     "  WHERE n.callee = ?2 AND n.reason IS NULL AND " IS_KEPT ")",
			     build, caller->id);
}

struct site_outcome site_outcome(struct reader *reader, int64_t build, const struct site_key *site)
{
	AUTO_SQL struct sql *row =
		reader_query(reader,
			     "SELECT body, il_offset, " TALLY_COLUMNS " FROM build_site"
			     " WHERE build = ?1 AND caller = ?2 AND target = ?3 AND nth = ?4",
			     build, site->caller, site->target, site->nth);
	struct site_outcome found = { 0 };

	sql_read(row, &found.body, &found.il_offset, TALLY_TARGETS(found.tally));
	return found;
}

struct final_decision telling_refusal(struct reader *reader, int64_t build,
				      const struct site_key *site, int64_t reason)
{
	/* A build may have loaded several versions of the caller. */
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT " DECISION_COLUMNS " FROM body y"
		" CROSS JOIN build_module m ON m.build = ?1 AND m.module = y.module"
		" CROSS JOIN call c ON c.body = y.id AND +c.target = ?3 AND c.nth = ?4"
		" CROSS JOIN " FINAL_NODES " WHERE y.method = ?2 AND n.caller = y.id"
		" AND n.il_offset = c.il_offset AND +n.reason = ?5 AND " IS_KEPT " LIMIT 1",
		build, site->caller, site->target, site->nth, reason);
	struct final_decision refusal = { 0 };

	read_decision(row, &refusal);
	return refusal;
}

struct site_tally stored_tally(struct reader *reader, int64_t build, const struct site_key *site)
{
	return site_outcome(reader, build, site).tally;
}

const char *first_refusal(struct reader *reader, int64_t build, int64_t callee_body, bool of_thunk)
{
	/* Only a "never" verdict is cached, and "does not return" is not even then. */
	static const char statement[] =
		"WITH first AS MATERIALIZED (SELECT n.tree, r.text FROM node n CROSS JOIN reason r"
		"  ON r.id = n.reason WHERE n.callee = ?2 AND n.flags & ?3 AND n.reason != ?4"
		"  AND r.text != 'does not return' AND (n.flags & ?5 != 0) = ?6),"
		" used AS (SELECT first.*, f.build, 1 AS final FROM first"
		"  CROSS JOIN build_tree f USING (tree)"
		"  UNION SELECT first.*, p.build, 0 FROM first CROSS JOIN compilation c USING (tree)"
		"  CROSS JOIN process p ON p.id = c.process)"
		" SELECT text FROM used CROSS JOIN build b ON b.id = used.build CROSS JOIN build this"
		" ON this.id = ?1 AND this.service = b.service AND this.runtime IS b.runtime"
		" ORDER BY b.id != ?1, NOT final, tree LIMIT 1";
	const int64_t key[] = { build, callee_body, of_thunk };
	bool added;
	const char **text = (const char **)map_ensure(&reader->caches[CACHED_FIRST_REASONS], key,
						      sizeof(key), sizeof(*text), &added);

	if (added) {
		AUTO_SQL struct sql *row =
			reader_query(reader, statement, build, callee_body, NODE_FAIL_ALWAYS,
				     CACHED_REASON_ID, NODE_THUNK, of_thunk);

		sql_read(row, text);
	}
	return *text;
}
