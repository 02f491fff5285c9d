#include "store/tree_rows.h"

#include "common/hash.h"

/* The hash only narrows the search among a root's trees, and this much of it takes two bytes. */
#define HASH_MASK 0x7fff

static int64_t usual_caller(const struct tree_record *tree, int32_t parent)
{
	if (parent == 0)
		return tree->root;
	return parent > 0 && (size_t)parent <= tree->node_count ? tree->nodes[parent - 1].callee
								: 0;
}

static void pack_nodes(const struct tree_record *tree, struct tree_row *row)
{
	AUTO_FREE struct packed_row *rows = xcalloc(tree->node_count, sizeof(*rows));

	for (size_t i = 0; i < tree->node_count; i++) {
		const struct node_record *node = &tree->nodes[i];
		uint64_t *columns = rows[i].columns;

		columns[NODE_COLUMN_CALLEE] = (uint64_t)node->callee;
		columns[NODE_COLUMN_IL_OFFSET] = (uint32_t)node->il_offset + 1;
		columns[NODE_COLUMN_PARENT] = (uint32_t)node->parent + 1;
		columns[NODE_COLUMN_DEPTH] = (uint32_t)node->depth;
		columns[NODE_COLUMN_REASON] = (uint64_t)node->reason;
		columns[NODE_COLUMN_FLAGS] = node->flags;
		columns[NODE_COLUMN_INSTANTIATION] = (uint64_t)node->instantiation;
		if (node->caller != usual_caller(tree, node->parent))
			columns[NODE_COLUMN_CALLER] = (uint64_t)node->caller + 1;
		row->inlined += node->reason == 0;
		row->refused += node->reason != 0;
		row->own += (node->flags & NODE_OWN) != 0;
	}
	packed_write(rows, tree->node_count, &row->nodes);
}

/* No view shows these, so they are plain varints. The caller is mostly the root, which gives 0. */
static void pack_tail_calls(const struct tree_record *tree, struct buffer *packed)
{
	for (size_t i = 0; i < tree->tail_call_count; i++) {
		const struct tail_call_record *call = &tree->tail_calls[i];

		buffer_add_varint(packed, (uint64_t)(call->caller ^ tree->root));
		buffer_add_varint(packed, (uint64_t)call->callee);
		buffer_add_varint(packed, (uint64_t)call->reason);
		buffer_add_varint(packed,
				  (uint64_t)((uint32_t)call->kind + 1) << 1 | !!call->prefixed);
	}
}

static int64_t hash_of(const struct tree_row *row)
{
	struct hasher hasher = hash_begin();
	uint16_t hash;

	hash_add(&hasher, &(uint64_t){ htole64((uint64_t)row->instantiation) }, sizeof(uint64_t));
	hash_add(&hasher, buffer_text(&row->nodes.bits), row->nodes.bits.size);
	hash_add(&hasher, buffer_text(&row->tail_calls), row->tail_calls.size);
	hash_finish(&hasher, &hash, sizeof(hash));
	return le16toh(hash) & HASH_MASK;
}

struct tree_row tree_row_of(const struct tree_record *tree)
{
	struct tree_row row = { .root = tree->root, .instantiation = tree->instantiation };

	if (tree->node_count > 0)
		pack_nodes(tree, &row);
	pack_tail_calls(tree, &row.tail_calls);
	/* Most trees are tier 0 code, and 0 takes no room. */
	if (tree->instantiation || tree->node_count > 0 || tree->tail_call_count > 0)
		row.hash = hash_of(&row);
	return row;
}

void tree_row_free(struct tree_row *row)
{
	packed_output_free(&row->nodes);
	buffer_free(&row->tail_calls);
}

#define ROW_VALUES(id, row)                                                                        \
	SQL_VALUES(sql_id(id), (row)->root, sql_id((row)->instantiation), (row)->hash,             \
		   (row)->inlined, (row)->refused, (row)->own, buffer_text(&(row)->nodes.layout),  \
		   buffer_span(&(row)->nodes.bits), buffer_span(&(row)->tail_calls))

int64_t tree_row_find(struct sql_connection *sql, const struct tree_row *row)
{
	return sql_first_number(sql,
				"SELECT id FROM tree WHERE root = ?2 AND hash = ?4"
				" AND instantiation IS ?3 AND inlined = ?5 AND refused = ?6"
				" AND layout = ?8 AND nodes = ?9 AND tail_calls = ?10",
				ROW_VALUES(0, row));
}

int64_t tree_row_insert(struct sql_connection *sql, int64_t id, const struct tree_row *row)
{
	if (sql_run(sql, "INSERT INTO tree VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		    ROW_VALUES(id, row)) == 0)
		return 0;
	return sqlite3_last_insert_rowid(sql->db);
}

struct open_tree tree_open(struct sql_connection *sql, int64_t id)
{
	struct open_tree tree = {
		.id = id,
		.row = sql_query(sql,
				 "SELECT root, instantiation, inlined + refused, layout, nodes,"
				 " tail_calls FROM tree WHERE id = ?1",
				 id),
	};
	struct span layout, bits;
	uint64_t count;

	if (sql_peek(tree.row, &tree.root, &tree.instantiation, &count, &layout, &bits,
		     &tree.tail_calls) &&
	    !packed_open(&tree.nodes, layout, bits, count))
		sql_report_damage(sql);
	return tree;
}

void tree_close(struct open_tree *tree)
{
	if (tree->row)
		sql_release(tree->row);
	*tree = (struct open_tree){ 0 };
}

int64_t tree_caller(const struct open_tree *tree, size_t index)
{
	uint64_t caller = packed_get(&tree->nodes, index, NODE_COLUMN_CALLER);
	uint64_t parent = packed_get(&tree->nodes, index, NODE_COLUMN_PARENT) - 1;

	if (caller)
		return (int64_t)caller - 1;
	if (parent == 0)
		return tree->root;
	return parent <= tree->nodes.count ? tree_callee(tree, parent - 1) : 0;
}

struct node_record tree_node(const struct open_tree *tree, size_t index)
{
	const struct packed *nodes = &tree->nodes;

	return (struct node_record){
		.caller = tree_caller(tree, index),
		.callee = tree_callee(tree, index),
		.instantiation = (int64_t)packed_get(nodes, index, NODE_COLUMN_INSTANTIATION),
		.reason = tree_reason(tree, index),
		.parent = (int32_t)(packed_get(nodes, index, NODE_COLUMN_PARENT) - 1),
		.depth = (int32_t)packed_get(nodes, index, NODE_COLUMN_DEPTH),
		.il_offset = (int32_t)(packed_get(nodes, index, NODE_COLUMN_IL_OFFSET) - 1),
		.flags = (uint32_t)packed_get(nodes, index, NODE_COLUMN_FLAGS),
	};
}

static bool unpack_tail_call(struct span *packed, int64_t root, struct tail_call_record *call)
{
	uint64_t caller, callee, reason, form;

	if (!span_varint(packed, &caller) || !span_varint(packed, &callee) ||
	    !span_varint(packed, &reason) || !span_varint(packed, &form))
		return false;
	*call = (struct tail_call_record){
		.caller = (int64_t)caller ^ root,
		.callee = (int64_t)callee,
		.reason = (int64_t)reason,
		.kind = (int32_t)((form >> 1) - 1),
		.prefixed = (int32_t)(form & 1),
	};
	return true;
}

struct tree_record tree_unpack(const struct open_tree *tree, struct arena *arena)
{
	struct node_record *nodes = arena_alloc(arena, tree->nodes.count * sizeof(*nodes));
	struct LIST_OF(struct tail_call_record) tail_calls = { 0 };
	struct span left = tree->tail_calls;

	for (size_t i = 0; i < tree->nodes.count; i++)
		nodes[i] = tree_node(tree, i);
	for (struct tail_call_record call; unpack_tail_call(&left, tree->root, &call);)
		LIST_ADD(arena, tail_calls, call);
	return (struct tree_record){
		.root = tree->root,
		.instantiation = tree->instantiation,
		.nodes = nodes,
		.node_count = tree->nodes.count,
		.tail_calls = tail_calls.items,
		.tail_call_count = tail_calls.count,
	};
}

struct tree_record tree_load(struct sql_connection *sql, int64_t id, struct arena *arena)
{
	AUTO_TREE struct open_tree tree = tree_open(sql, id);

	return tree_unpack(&tree, arena);
}

static char *column_sql(const char *row, enum node_column column)
{
	return packed_get_sql("t.layout", "t.nodes", row, column);
}

char *node_view_sql(void)
{
	AUTO_FREE char *rows = packed_rows_sql("t.inlined + t.refused");
	AUTO_FREE char *parent = column_sql("n.key", NODE_COLUMN_PARENT);
	AUTO_FREE char *depth = column_sql("n.key", NODE_COLUMN_DEPTH);
	AUTO_FREE char *caller = column_sql("n.key", NODE_COLUMN_CALLER);
	AUTO_FREE char *parents_callee = column_sql("above - 1", NODE_COLUMN_CALLEE);
	AUTO_FREE char *il_offset = column_sql("n.key", NODE_COLUMN_IL_OFFSET);
	AUTO_FREE char *callee = column_sql("n.key", NODE_COLUMN_CALLEE);
	AUTO_FREE char *instantiation = column_sql("n.key", NODE_COLUMN_INSTANTIATION);
	AUTO_FREE char *reason = column_sql("n.key", NODE_COLUMN_REASON);
	AUTO_FREE char *flags = column_sql("n.key", NODE_COLUMN_FLAGS);

	return xasprintf("CREATE VIEW node AS SELECT t.id AS tree, n.key + 1 AS ordinal,\n"
			 "nullif(%s, 0) - 1 AS parent,\n"
			 "nullif(%s, 0) AS depth,\n"
			 "(SELECT nullif(CASE WHEN named THEN named - 1 WHEN above = 0 THEN t.root"
			 " WHEN above BETWEEN 1 AND t.inlined + t.refused THEN %s END, 0)"
			 " FROM (SELECT %s AS named, %s - 1 AS above)) AS caller,\n"
			 "nullif(%s, 0) - 1 AS il_offset,\n"
			 "%s AS callee,\n"
			 "nullif(%s, 0) AS instantiation,\n"
			 "nullif(%s, 0) AS reason,\n"
			 "%s AS flags\n"
			 "FROM tree t JOIN %s n",
			 parent, depth, parents_callee, caller, parent, il_offset, callee,
			 instantiation, reason, flags, rows);
}
