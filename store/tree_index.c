#include "store/tree_index.h"

#include "store/ids.h"

#define ROLE_BITS 3
#define ROLE_MASK ((1 << ROLE_BITS) - 1)
#define BLOCK_TREES 8192
#define QUEUE_ENTRIES_MAX 65536

/* The row of "does not return" in the table of reasons. */
#define NO_RETURN_REASON_ID 2

struct tree_index_entry {
	int64_t key;
	int64_t tree_and_roles;
};

static int64_t tree_of(const struct tree_index_entry *entry)
{
	return entry->tree_and_roles >> ROLE_BITS;
}

static void enqueue(struct tree_index_queue *queue, int64_t key, int64_t tree, unsigned role)
{
	ARRAY_APPEND(queue->entries, queue->count, queue->capacity,
		     (struct tree_index_entry){ key, tree << ROLE_BITS | role });
}

/* The index on roots serves for the root as a caller. */
static void enqueue_tree(struct tree_index_queue *queue, int64_t id, const struct tree_record *tree)
{
	int64_t last_caller = tree->root;

	for (size_t i = 0; i < tree->node_count; i++) {
		const struct node_record *node = &tree->nodes[i];

		if (node->caller != last_caller && node->caller != tree->root)
			enqueue(queue, node->caller, id, AS_CALLER);
		last_caller = node->caller;
		enqueue(queue, node->callee, id, node->reason ? AS_REFUSED : AS_INLINED);
		if (node->reason > COMMON_REASONS)
			enqueue(queue, rare_reason_key(node->reason), id, AS_REFUSED);
	}
}

/* Only a "never" verdict is cached, and "does not return" is not even then. */
static bool is_first_refusal(const struct node_record *node)
{
	return node->flags & NODE_FAIL_ALWAYS && node->reason && node->reason != CACHED_REASON_ID &&
	       node->reason != NO_RETURN_REASON_ID;
}

static void run_on_first_refusals(struct sql_connection *sql, const char *statement, int64_t id,
				  const struct tree_record *tree)
{
	for (size_t i = 0; i < tree->node_count; i++) {
		const struct node_record *node = &tree->nodes[i];

		if (is_first_refusal(node))
			sql_run(sql, statement,
				SQL_VALUES(node->callee, (node->flags & NODE_THUNK) != 0, id,
					   node->reason));
	}
}

void tree_index_add(struct sql_connection *sql, struct tree_index_queue *queue, int64_t id,
		    const struct tree_record *tree)
{
	run_on_first_refusals(sql, "INSERT OR IGNORE INTO first_refusal VALUES (?, ?, ?, ?)", id,
			      tree);
	enqueue_tree(queue, id, tree);
	if (queue->count >= QUEUE_ENTRIES_MAX)
		tree_index_write(sql, queue);
}

static int compare_entries(const void *left, const void *right)
{
	const struct tree_index_entry *a = left;
	const struct tree_index_entry *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->tree_and_roles, b->tree_and_roles);
}

static void sort_queue(struct tree_index_queue *queue)
{
	if (queue->count > 0)
		qsort(queue->entries, queue->count, sizeof(*queue->entries), compare_entries);
}

/* Packs the entries that belong in the same row as the first, and returns the next one. */
static const struct tree_index_entry *pack_row(const struct tree_index_entry *first,
					       const struct tree_index_entry *end,
					       struct buffer *packed)
{
	const struct tree_index_entry *entry = first;

	buffer_clear(packed);
	while (entry < end && entry->key == first->key &&
	       tree_of(entry) / BLOCK_TREES == tree_of(first) / BLOCK_TREES) {
		int64_t tree = tree_of(entry);
		uint16_t item = 0;

		for (; entry < end && entry->key == first->key && tree_of(entry) == tree; entry++)
			item |= (uint16_t)entry->tree_and_roles;
		buffer_add_u16(packed, item);
	}
	return entry;
}

void tree_index_write(struct sql_connection *sql, struct tree_index_queue *queue)
{
	AUTO_BUFFER struct buffer packed = { 0 };

	sort_queue(queue);
	for (size_t i = 0; i < queue->count;) {
		const struct tree_index_entry *first = &queue->entries[i];

		i += (size_t)(pack_row(first, queue->entries + queue->count, &packed) - first);
		sql_run(sql,
			"INSERT OR FAIL INTO tree_index VALUES (?, ?, ?)"
			" ON CONFLICT DO UPDATE SET trees = CAST(trees || excluded.trees AS BLOB)",
			SQL_VALUES(first->key, tree_of(first) / BLOCK_TREES, buffer_span(&packed)));
	}
	free(queue->entries);
	*queue = (struct tree_index_queue){ 0 };
}

static void read_others(struct sql_connection *sql, int64_t key, int64_t tree,
			struct buffer *others)
{
	AUTO_SQL struct sql *row =
		sql_query(sql, "SELECT trees FROM tree_index WHERE key = ? AND block = ?", key,
			  tree / BLOCK_TREES);
	struct span items = { 0 };
	uint16_t item;

	if (!sql_peek(row, &items) || items.size == 0)
		return;
	for (struct span rest = items; span_u16(&rest, &item);) {
		if (item >> ROLE_BITS == tree % BLOCK_TREES) {
			buffer_add(others, items.data, items.size - rest.size - sizeof(item));
			items = rest;
			break;
		}
	}
	buffer_add(others, items.data, items.size);
}

static void remove_entry(struct sql_connection *sql, int64_t key, int64_t tree)
{
	AUTO_BUFFER struct buffer others = { 0 };

	read_others(sql, key, tree, &others);
	sql_run(sql,
		others.size > 0
			? "UPDATE OR FAIL tree_index SET trees = ?3 WHERE key = ?1 AND block = ?2"
			: "DELETE FROM tree_index WHERE key = ?1 AND block = ?2",
		SQL_VALUES(key, tree / BLOCK_TREES, buffer_span(&others)));
}

void tree_index_remove(struct sql_connection *sql, int64_t id, const struct tree_record *tree)
{
	struct tree_index_queue queue = { 0 };

	run_on_first_refusals(
		sql, "DELETE FROM first_refusal WHERE callee = ? AND thunk = ? AND tree = ?", id,
		tree);
	enqueue_tree(&queue, id, tree);
	sort_queue(&queue);
	for (size_t i = 0; i < queue.count; i++) {
		if (i == 0 || queue.entries[i].key != queue.entries[i - 1].key)
			remove_entry(sql, queue.entries[i].key, id);
	}
	free(queue.entries);
}

static void add_indexed(struct sql_connection *sql, int64_t key, unsigned roles,
			struct arena *arena, struct ids *trees)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql, "SELECT block, trees FROM tree_index WHERE key = ? ORDER BY block", key);
	struct span items;
	uint64_t block;

	while (sql_peek(rows, &block, &items)) {
		for (uint16_t item; span_u16(&items, &item);) {
			if (item & roles & ROLE_MASK)
				LIST_ADD(arena, *trees,
					 (int64_t)(block * BLOCK_TREES + (item >> ROLE_BITS)));
		}
	}
}

void tree_index_find(struct sql_connection *sql, int64_t key, unsigned roles, struct arena *arena,
		     struct ids *trees)
{
	size_t start = trees->count;

	add_indexed(sql, key, roles, arena, trees);
	if (!(roles & AS_CALLER))
		return;

	AUTO_SQL struct sql *rows =
		sql_query(sql, "SELECT id FROM tree WHERE root = ? AND inlined + refused > 0", key);

	while (sql_next(rows))
		LIST_ADD(arena, *trees, sql_integer(rows, 0));
	if (trees->count == start)
		return;

	struct ids added = { trees->items + start, trees->count - start };

	ids_sort_unique(&added);
	trees->count = start + added.count;
}

char *tree_member_view_sql(void)
{
	AUTO_FREE char *rows = packed_rows_sql("length(i.trees) / 2");
	/* The items are a packed table of two columns. */
	AUTO_FREE char *layout = xasprintf("char(%d, 17)", ROLE_BITS + 1);
	AUTO_FREE char *roles = packed_get_sql(layout, "i.trees", "n.key", 0);
	AUTO_FREE char *tree = packed_get_sql(layout, "i.trees", "n.key", 1);

	return xasprintf("CREATE VIEW tree_member AS SELECT i.key AS key,\n"
			 "i.block * %d + %s AS tree,\n"
			 "%s AS roles\n"
			 "FROM tree_index i JOIN %s n",
			 BLOCK_TREES, tree, roles, rows);
}
