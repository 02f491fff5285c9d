#include "query/changes/final_code.h"

#include "common/text.h"
#include "store/read/decisions.h"

struct node_row {
	size_t ordinal;
	size_t parent;
	int il_offset;
	unsigned flags;
	int64_t callee;
	int64_t reason;
};

/* One tree's nodes, in arrays that the next tree uses again. */
struct tree_buffer {
	struct code_node *nodes;
	size_t capacity;
	size_t *slots; /* by ordinal: the index + 1 of a kept inline, else 0 */
	size_t slot_count;
	size_t slot_capacity;
	struct node_row *refusals;
	size_t refusal_capacity;
};

/* Far above any real tree; it bounds what a damaged database can make us allocate. */
#define ORDINAL_MAX (1 << 24)
#define RECENT_BODIES (1 << 16)

void code_reader_free(struct code_reader *reader)
{
	free((void *)reader->recent_bodies);
	map_free(&reader->bodies);
	map_free(&reader->reasons);
	map_free(&reader->first_reasons);
	arena_free(&reader->arena);
}

struct code_build code_build_read(struct code_reader *reader, int64_t id)
{
	AUTO_SQL struct sql *row =
		sql_select(reader->request, "SELECT runtime FROM build WHERE id = ?1", id);
	struct code_build build = { .id = id };

	if (sql_next(row))
		build.runtime = arena_strdup(&reader->arena, sql_text(row, 0));
	return build;
}

static void read_body(struct request *request, struct code_body *body)
{
	AUTO_SQL struct sql *row = sql_select(
		request, "SELECT method, module, il_size, flags FROM body WHERE id = ?1", body->id);

	if (!sql_next(row))
		return;
	body->method = sql_integer(row, 0);
	body->module = sql_integer(row, 1);
	body->il_size = sql_integer(row, 2);
	body->flags = (unsigned)sql_integer(row, 3);
}

struct code_body *code_body(struct code_reader *reader, int64_t id)
{
	struct code_body **recent;
	bool added;

	if (!reader->recent_bodies)
		reader->recent_bodies = (struct code_body **)xcalloc(RECENT_BODIES, sizeof(void *));
	recent = &reader->recent_bodies[(uint64_t)id % RECENT_BODIES];
	if (*recent && (*recent)->id == id)
		return *recent;
	*recent = map_ensure_id(&reader->bodies, id, sizeof(**recent), &added);
	if (added) {
		(*recent)->id = id;
		read_body(reader->request, *recent);
	}
	return *recent;
}

struct code_body *code_body_in_build(struct code_reader *reader, int64_t build, int64_t method)
{
	int64_t id = sql_scalar(reader->request,
				"SELECT b.id FROM body b CROSS JOIN build_module m "
				"WHERE b.method = ?2 AND m.build = ?1 AND m.module = b.module",
				build, method);

	return id ? code_body(reader, id) : NULL;
}

static void read_calls(struct code_reader *reader, struct code_body *body)
{
	AUTO_SQL struct sql *rows = sql_select(
		reader->request,
		"SELECT target, il_offset, nth, flags FROM call WHERE body = ?1 ORDER BY il_offset",
		body->id);
	AUTO_FREE struct code_call *calls = NULL;
	size_t capacity = 0;

	while (sql_next(rows)) {
		ARRAY_APPEND(calls, body->call_count, capacity,
			     (struct code_call){ .target = sql_integer(rows, 0),
						 .il_offset = (int)sql_integer(rows, 1),
						 .nth = (int)sql_integer(rows, 2),
						 .flags = (unsigned)sql_integer(rows, 3) });
	}
	if (calls)
		body->calls =
			arena_memdup(&reader->arena, calls, body->call_count * sizeof(*calls));
}

void code_load_calls(struct code_reader *reader, struct code_body *body)
{
	if (!body->calls_loaded)
		read_calls(reader, body);
	body->calls_loaded = true;
}

int count_calls_to(const struct code_body *caller, int64_t target)
{
	int count = 0;

	for (size_t i = 0; i < caller->call_count; i++)
		count += caller->calls[i].target == target;
	return count;
}

static int compare_offset(const void *offset, const void *call)
{
	return *(const int *)offset - ((const struct code_call *)call)->il_offset;
}

struct code_call *code_call_at(struct code_reader *reader, struct code_body *body, int il_offset)
{
	code_load_calls(reader, body);
	if (body->call_count == 0)
		return NULL;
	return bsearch(&il_offset, body->calls, body->call_count, sizeof(*body->calls),
		       compare_offset);
}

static const char *read_reason(struct code_reader *reader, int64_t id)
{
	AUTO_SQL struct sql *row =
		sql_select(reader->request, "SELECT text FROM reason WHERE id = ?1", id);

	return sql_next(row) ? arena_strdup(&reader->arena, sql_text(row, 0)) : "";
}

static const char *cached_text(struct code_reader *reader, int64_t id)
{
	const char **text;

	if (id == 0)
		return NULL;
	text = (const char **)map_ensure_id(&reader->reasons, id, sizeof(*text), NULL);
	if (!*text)
		*text = read_reason(reader, id);
	return *text;
}

static void set_slot(struct tree_buffer *buffer, size_t ordinal, size_t slot)
{
	if (ordinal > ORDINAL_MAX)
		return;
	while (buffer->slot_count <= ordinal)
		ARRAY_APPEND(buffer->slots, buffer->slot_count, buffer->slot_capacity, 0);
	buffer->slots[ordinal] = slot;
}

static void sum_subtrees(struct code_tree *tree)
{
	for (size_t i = tree->count; i-- > 0;) {
		struct code_node *node = &tree->nodes[i];

		if (node->reason)
			continue;
		node->il_with_inlines += node->callee->il_size;
		if (node->parent) {
			struct code_node *parent = &tree->nodes[node->parent - 1];

			parent->il_with_inlines += node->il_with_inlines;
			parent->inlines_below += node->inlines_below + 1;
		}
	}
}

static void add_node(struct code_reader *reader, struct code_tree *tree, struct tree_buffer *buffer,
		     const struct node_row *row)
{
	struct code_node node = { .flags = row->flags, .caller = tree->root };

	if (row->parent != 0) {
		if (row->parent >= buffer->slot_count || buffer->slots[row->parent] == 0)
			return;
		node.parent = buffer->slots[row->parent];
		node.caller = buffer->nodes[node.parent - 1].callee;
	}
	node.call = code_call_at(reader, node.caller, row->il_offset);
	if (!node.call)
		return;
	node.callee = code_body(reader, row->callee);
	node.reason = cached_text(reader, row->reason);
	ARRAY_APPEND(buffer->nodes, tree->count, buffer->capacity, node);
	if (!node.reason)
		set_slot(buffer, row->ordinal, tree->count);
}

/* A refusal may be reported before its parent's success, so the refusals are added last. */
static void read_nodes(struct code_reader *reader, int64_t id, struct code_tree *tree,
		       struct tree_buffer *buffer)
{
	AUTO_SQL struct sql *rows =
		sql_select(reader->request,
			   "SELECT ordinal, parent, il_offset, flags, callee, reason FROM node "
			   "WHERE tree = ?1 AND parent IS NOT NULL AND il_offset IS NOT NULL "
			   "ORDER BY ordinal",
			   id);
	size_t refusal_count = 0;

	buffer->slot_count = 0;
	while (sql_next(rows)) {
		const struct node_row row = {
			.ordinal = (size_t)sql_integer(rows, 0),
			.parent = (size_t)sql_integer(rows, 1),
			.il_offset = (int)sql_integer(rows, 2),
			.flags = (unsigned)sql_integer(rows, 3),
			.callee = sql_integer(rows, 4),
			.reason = sql_integer(rows, 5),
		};

		if (row.flags & NODE_DISCARDED)
			continue;
		if (row.reason)
			ARRAY_APPEND(buffer->refusals, refusal_count, buffer->refusal_capacity,
				     row);
		else
			add_node(reader, tree, buffer, &row);
	}
	for (size_t i = 0; i < refusal_count; i++)
		add_node(reader, tree, buffer, &buffer->refusals[i]);
	tree->nodes = buffer->nodes;
	sum_subtrees(tree);
}

void code_visit_trees(struct code_reader *reader, int64_t build, bool own,
		      void (*visit)(const struct code_tree *tree, void *context), void *context)
{
	AUTO_SQL struct sql *rows = sql_select(
		reader->request,
		"SELECT t.id, t.root, t.instantiation, b.mode, b.osr, b.processes, "
		"(SELECT instr(', ' || arguments, ', ?') FROM instantiation WHERE id = t.instantiation) "
		"FROM build_tree b CROSS JOIN tree t ON t.id = b.tree "
		"WHERE b.build = ?1 AND b.processes > 0 AND t.inlined + t.refused > 0 "
		"AND t.own >= ?2",
		build, own);
	struct tree_buffer buffer = { 0 };

	while (sql_next(rows)) {
		struct code_tree tree = {
			.root = code_body(reader, sql_integer(rows, 1)),
			.instantiation = sql_integer(rows, 2),
			.mode = (enum process_mode)sql_integer(rows, 3),
			.osr = sql_integer(rows, 4) != 0,
			.processes = sql_integer(rows, 5),
			.has_unknown_argument = sql_integer(rows, 6) != 0,
		};

		read_nodes(reader, sql_integer(rows, 0), &tree, &buffer);
		visit(&tree, context);
	}
	free(buffer.nodes);
	free(buffer.slots);
	free(buffer.refusals);
}

struct code_tree code_read_tree(struct code_reader *reader, int64_t id)
{
	AUTO_SQL struct sql *row = sql_select(
		reader->request, "SELECT root, instantiation FROM tree WHERE id = ?1", id);
	struct tree_buffer buffer = { 0 };
	struct code_tree tree = { 0 };

	if (!sql_next(row))
		return tree;
	tree.root = code_body(reader, sql_integer(row, 0));
	tree.instantiation = sql_integer(row, 1);
	read_nodes(reader, id, &tree, &buffer);
	free(buffer.slots);
	free(buffer.refusals);
	return tree;
}

static const char *first_reason(struct code_reader *reader, int64_t build, int64_t callee)
{
	const int64_t key[] = { build, callee };
	bool added;
	const char **text = (const char **)map_ensure(&reader->first_reasons, key, sizeof(key),
						      sizeof(*text), &added);

	if (added) {
		AUTO_FREE char *found =
			xstrdup(first_refusal(reader->request->reader, build, callee));

		*text = arena_strdup(&reader->arena, found);
	}
	return *text;
}

struct refusal code_refusal(struct code_reader *reader, const struct code_build *build,
			    const struct code_body *callee, const struct code_call *call,
			    const char *reason)
{
	struct refusal refusal = {
		.reason = reason,
		.runtime = build->runtime,
		.callee_il_size = callee->il_size,
		.callee_flags = callee->flags,
		.call_flags = call->flags,
	};

	if (text_equal(reason, REASON_CACHED_TEXT) && !(callee->flags & BODY_NO_INLINING))
		refusal.first_reason = first_reason(reader, build->id, callee->id);
	return refusal;
}

static struct source_position read_position(struct sql *row, struct arena *arena)
{
	if (!sql_next(row))
		return (struct source_position){ 0 };
	return (struct source_position){
		.file = arena_strdup(arena, sql_text(row, 0)),
		.line = (int)sql_integer(row, 1),
		.column = (int)sql_integer(row, 2),
	};
}

struct source_position code_body_position(struct request *request, struct arena *arena,
					  int64_t body)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT f.path, b.line, 0 FROM body b JOIN file f ON f.id = b.file WHERE b.id = ?1",
		body);

	return read_position(row, arena);
}

struct source_position code_call_position(struct request *request, struct arena *arena,
					  int64_t body, int il_offset)
{
	AUTO_SQL struct sql *row =
		sql_select(request,
			   "SELECT f.path, c.line, c.col FROM call c JOIN body b ON b.id = c.body "
			   "JOIN file f ON f.id = coalesce(c.file, b.file) "
			   "WHERE c.body = ?1 AND c.il_offset = ?2",
			   body, il_offset);

	return read_position(row, arena);
}

json_t *value_if_known(int64_t number)
{
	return number ? json_integer(number) : json_null();
}
