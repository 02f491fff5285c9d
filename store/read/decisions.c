#include "store/read/decisions.h"

#include "store/block_rows.h"
#include "store/node_search.h"
#include "store/read/internal.h"
#include "store/site_rows.h"

static struct final_decision decision_of(int64_t tree, size_t ordinal,
					 const struct node_record *node)
{
	return (struct final_decision){
		.tree = tree,
		.ordinal = (int)ordinal,
		.caller = node->caller,
		.il_offset = node->il_offset,
		.callee = node->callee,
		.reason = node->reason,
		.flags = node->flags,
	};
}

struct decision_list {
	struct reader *reader;
	struct final_decisions *decisions;
	int64_t room; /* or ALL_DECISIONS */
};

static void add_decision(struct decision_list *list, struct final_decision decision, int64_t uses)
{
	for (int64_t use = 0; use < uses && list->room != 0; use++) {
		LIST_ADD(reader_arena(list->reader), *list->decisions, decision);
		list->room -= list->room != ALL_DECISIONS;
	}
}

static void add_decisions_of_root(struct decision_list *list, int64_t build, int64_t body)
{
	AUTO_SQL struct sql *rows = reader_query(list->reader,
						 "SELECT t.id, count(*) FROM " FINAL_TREES
						 " WHERE t.root = ?2 GROUP BY +t.id ORDER BY +t.id",
						 build, body);
	int64_t id, uses;

	while (list->room != 0 && sql_read(rows, &id, &uses)) {
		AUTO_TREE struct open_tree tree = tree_open(&list->reader->sql, id);

		for (size_t i = 0; i < tree.nodes.count; i++) {
			const struct node_record node = tree_node(&tree, i);

			if (!(node.flags & NODE_DISCARDED))
				add_decision(list, decision_of(id, i + 1, &node), uses);
		}
	}
}

static void add_decisions(struct reader *reader, int64_t build, enum role role, int64_t body,
			  int64_t limit, struct final_decisions *decisions)
{
	struct decision_list list = { reader, decisions, limit };
	AUTO_NODE_SEARCH struct node_search search = node_search_of(
		&reader->sql, body, role == ROLE_CALLER ? AS_CALLER : AS_CALLEE, build);

	if (role == ROLE_ROOT) {
		add_decisions_of_root(&list, build, body);
		return;
	}
	while (list.room != 0 && node_search_next(&search))
		add_decision(&list, decision_of(search.tree.id, search.ordinal, &search.node),
			     search.uses);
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
	AUTO_TREE struct open_tree stored = tree_open(&reader->sql, tree);
	struct ids bodies = { 0 };

	if (stored.root)
		LIST_ADD(reader_arena(reader), bodies, stored.root);
	for (size_t i = 0; i < stored.nodes.count; i++) {
		if (!tree_reason(&stored, i))
			LIST_ADD(reader_arena(reader), bodies, tree_callee(&stored, i));
	}
	return bodies;
}

const struct stored_body *tree_root(struct reader *reader, int64_t tree)
{
	return stored_body(reader,
			   reader_select(reader, "SELECT root FROM tree WHERE id = ?1", tree));
}

static bool is_inlined_in_final_code(struct reader *reader, int64_t build, int64_t body)
{
	AUTO_NODE_SEARCH struct node_search search =
		node_search_of(&reader->sql, body, AS_INLINED, build);

	return node_search_next(&search);
}

bool body_is_optimized(struct reader *reader, int64_t build, const struct stored_body *body)
{
	/* The first test only saves time, for a method that is inlined in many other builds. */
	static const char statement[] =
		"SELECT EXISTS (SELECT 1 FROM build_caller WHERE build = ?1 AND caller = ?3 AND body = ?2)"
		" OR EXISTS (SELECT 1 FROM " FINAL_TREES " WHERE t.root = ?2)";

	return reader_select(reader, statement, build, body->id, body->method) ||
	       is_inlined_in_final_code(reader, build, body->id);
}

bool call_is_before_osr_code(struct reader *reader, int64_t build, const struct stored_body *caller,
			     const struct stored_call *call)
{
	return call->flags & CALL_BEFORE_ALL_LOOPS &&
	       reader_select(reader, "SELECT min(f.osr) FROM " FINAL_TREES " WHERE t.root = ?2",
			     build, caller->id) &&
	       !is_inlined_in_final_code(reader, build, caller->id);
}

struct site_outcome site_outcome(struct reader *reader, int64_t build, const struct site_key *site)
{
	const struct site_row row = site_row_find(&reader->sql, build, site);

	return (struct site_outcome){ row.body, row.il_offset, row.tally };
}

static struct final_decision refusal_in_body(struct reader *reader, int64_t build,
					     const struct stored_body *body,
					     const struct site_key *site, int64_t reason)
{
	AUTO_NODE_SEARCH struct node_search search =
		node_search_of(&reader->sql, body->id, AS_CALLER, build);
	struct stored_calls calls = body_calls(reader, body);

	LIST_FOREACH (call, calls) {
		while (compare_site_keys(&call->site, site) == 0 && node_search_next(&search)) {
			if (search.node.il_offset == call->il_offset &&
			    search.node.reason == reason)
				return decision_of(search.tree.id, search.ordinal, &search.node);
		}
	}
	return (struct final_decision){ 0 };
}

struct final_decision telling_refusal(struct reader *reader, int64_t build,
				      const struct site_key *site, int64_t reason)
{
	/* A build may have loaded several versions of the caller. */
	AUTO_SQL struct sql *bodies =
		reader_query(reader,
			     "SELECT y.id FROM body y CROSS JOIN build_module m"
			     " ON m.build = ?1 AND m.module = y.module WHERE y.method = ?2",
			     build, site->caller);
	struct final_decision refusal = { 0 };
	int64_t body;

	while (reason && !refusal.tree && sql_read(bodies, &body))
		refusal = refusal_in_body(reader, build, stored_body(reader, body), site, reason);
	return refusal;
}

struct site_tally stored_tally(struct reader *reader, int64_t build, const struct site_key *site)
{
	return site_outcome(reader, build, site).tally;
}

const char *first_refusal(struct reader *reader, int64_t build, int64_t callee_body, bool of_thunk)
{
	static const char statement[] =
		"WITH first AS MATERIALIZED (SELECT n.tree, r.text FROM first_refusal n"
		"  CROSS JOIN reason r ON r.id = n.reason WHERE n.callee = ?2 AND n.thunk = ?3),"
		" used AS (SELECT first.*, f.build, 1 AS final FROM first"
		"  CROSS JOIN build_tree f USING (tree)"
		"  UNION SELECT first.*, p.build, 0 FROM first" JOIN_NON_FINAL_USES_OF(
			"first.tree") ")"
				      " SELECT text FROM used CROSS JOIN build b ON b.id = used.build CROSS JOIN build this"
				      " ON this.id = ?1 AND this.service = b.service AND this.runtime IS b.runtime"
				      " ORDER BY b.id != ?1, NOT final, tree LIMIT 1";
	const int64_t key[] = { build, callee_body, of_thunk };
	bool added;
	const char **text = (const char **)map_ensure(&reader->caches[CACHED_FIRST_REASONS], key,
						      sizeof(key), sizeof(*text), &added);

	if (added) {
		AUTO_SQL struct sql *row =
			reader_query(reader, statement, build, callee_body, of_thunk);

		sql_read(row, text);
	}
	return *text;
}
