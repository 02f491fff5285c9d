#include "store/migration/pack_trees.h"

#include "store/compilation_blocks.h"
#include "store/site_rows.h"
#include "store/tree_index.h"

static void read_nodes(struct sql_connection *sql, int64_t id, struct arena *arena,
		       struct tree_record *tree)
{
	AUTO_SQL struct sql *rows =
		sql_query(sql,
			  "SELECT caller, callee, instantiation, reason, ifnull(parent, -1), depth,"
			  " ifnull(il_offset, -1), flags FROM node WHERE tree = ? ORDER BY ordinal",
			  id);
	struct LIST_OF(struct node_record) nodes = { 0 };
	struct node_record node;

	while (sql_read(rows, &node.caller, &node.callee, &node.instantiation, &node.reason,
			&node.parent, &node.depth, &node.il_offset, &node.flags))
		LIST_ADD(arena, nodes, node);
	tree->nodes = nodes.items;
	tree->node_count = nodes.count;
}

static void read_tail_calls(struct sql_connection *sql, int64_t id, struct arena *arena,
			    struct tree_record *tree)
{
	AUTO_SQL struct sql *rows =
		sql_query(sql,
			  "SELECT caller, callee, reason, ifnull(kind, -1), prefixed"
			  " FROM tail_call WHERE tree = ? ORDER BY ordinal",
			  id);
	struct LIST_OF(struct tail_call_record) calls = { 0 };
	struct tail_call_record call;

	while (sql_read(rows, &call.caller, &call.callee, &call.reason, &call.kind, &call.prefixed))
		LIST_ADD(arena, calls, call);
	tree->tail_calls = calls.items;
	tree->tail_call_count = calls.count;
}

void pack_trees(struct sql_connection *sql, int64_t after, int64_t last)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql,
		"SELECT id, root, instantiation FROM old_tree WHERE id > ? AND id <= ? ORDER BY id",
		after, last);
	AUTO_ARENA struct arena arena = { 0 };
	struct tree_index_queue queue = { 0 };
	struct tree_record tree;
	int64_t id;

	while (sql_read(rows, &id, &tree.root, &tree.instantiation)) {
		read_nodes(sql, id, &arena, &tree);
		read_tail_calls(sql, id, &arena, &tree);

		AUTO_TREE_ROW struct tree_row row = tree_row_of(&tree);

		tree_row_insert(sql, id, &row);
		tree_index_add(sql, &queue, id, &tree);
		arena_reset(&arena);
	}
	tree_index_write(sql, &queue);
	sql_run_script(sql,
		       "DELETE FROM node WHERE tree <= ?1; DELETE FROM tail_call WHERE tree <= ?1;"
		       "DELETE FROM old_tree WHERE id <= ?1",
		       SQL_VALUES(last));
}

static bool read_site(struct sql *rows, struct site_row *site)
{
	struct site_tally *tally = &site->tally;

	return sql_read(rows, &site->key.caller, &site->key.target, &site->key.nth, &site->body,
			&site->il_offset, &tally->inlined, &tally->guarded, &tally->refused,
			&tally->reason, &site->own, &tally->inferred_inlined,
			&tally->inferred_guarded, &tally->inferred_refused);
}

static void pack_build(struct sql_connection *sql, int64_t build)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql,
		"SELECT caller, target, nth, body, il_offset, inlined, guarded, refused, reason, own,"
		" inferred_inlined, inferred_guarded, inferred_refused FROM build_site"
		" WHERE build = ? ORDER BY caller",
		build);
	AUTO_ARENA struct arena arena = { 0 };
	struct site_row site;

	for (bool more = read_site(rows, &site); more; arena_reset(&arena)) {
		struct site_rows sites = { 0 };
		int64_t caller = site.key.caller;

		for (; more && site.key.caller == caller; more = read_site(rows, &site)) {
			site_row_index(sql, build, &site, &(struct site_tally){ 0 });
			LIST_ADD(&arena, sites, site);
		}
		site_rows_save(sql, build, caller, sites);
	}
}

void pack_sites(struct sql_connection *sql, int64_t after, int64_t last)
{
	static const char next[] =
		"SELECT min(build) FROM build_site WHERE build > ? AND build <= ?";

	for (int64_t build = after; (build = sql_select_number(sql, next, build, last));) {
		pack_build(sql, build);
		sql_run(sql, "DELETE FROM build_site WHERE build = ?", SQL_VALUES(build));
	}
}

static bool read_compilation(struct sql *rows, struct compilation_row *row)
{
	return sql_read(rows, &row->id, &row->process, &row->time, &row->tree, &row->tier,
			&row->flags, &row->il_size, &row->native_size, &row->duration);
}

void pack_compilations(struct sql_connection *sql, int64_t after, int64_t last)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql,
		"SELECT id, process, time, tree, tier, flags, il_size, native_size,"
		" ifnull(duration_us, -1) FROM compilation WHERE id > ? AND id <= ? ORDER BY id",
		after, last);
	struct compilation_block block;

	block_load(sql, after, &block);
	for (struct compilation_row row; read_compilation(rows, &row);) {
		if (block_append(&block, &row))
			continue;
		block_save(sql, &block);
		block.count = block.indexed = 0;
		block_append(&block, &row);
	}
	block_save(sql, &block);
	sql_run_script(sql,
		       "INSERT INTO deciding_id SELECT c.id FROM compilation c"
		       " CROSS JOIN tree t ON t.id = c.tree"
		       " WHERE c.id <= ?1 AND t.inlined + t.refused > 0;"
		       "INSERT INTO osr_handle SELECT id, handle FROM compilation"
		       " WHERE id <= ?1 AND handle NOT NULL;"
		       "DELETE FROM compilation WHERE id <= ?1",
		       SQL_VALUES(last));
}

void replace_unpacked_tables(struct sql_connection *sql, int64_t after, int64_t last)
{
	AUTO_FREE char *node = node_view_sql();
	AUTO_FREE char *tree_member = tree_member_view_sql();
	AUTO_FREE char *build_site = build_site_view_sql();
	AUTO_FREE char *compilation = compilation_views_sql();
	AUTO_FREE char *script =
		xasprintf("DROP TABLE old_tree; DROP TABLE node; DROP TABLE tail_call;"
			  "DROP TABLE build_site; DROP TABLE compilation; %s; %s; %s; %s",
			  node, tree_member, build_site, compilation);
	uint8_t bytes[UINT8_MAX];

	(void)after;
	(void)last;
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)(i + 1);
	sql_run_script(sql, script, SQL_VALUES());
	sql_run(sql, "INSERT INTO byte_values VALUES (?)",
		SQL_VALUES(span_of(bytes, sizeof(bytes))));
}
