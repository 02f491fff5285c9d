#include "store/read/history.h"

#include "store/read/compilation_walk.h"
#include "store/tree_rows.h"

int64_t newest_compilation_id(struct reader *reader)
{
	return reader_select(reader, "SELECT id FROM last_compilation");
}

/* False if retention is removing it. */
static bool read_heading(struct reader *reader, const struct compilation_row *stored,
			 struct stored_compilation *row)
{
	static const char statement[] =
		"SELECT p.pid, p.service, p.build, root.method, t.instantiation,"
		" coalesce(?3, root.il_size, -1), t.inlined, t.refused"
		" FROM tree t CROSS JOIN body root ON root.id = t.root CROSS JOIN process p ON p.id = ?2"
		" CROSS JOIN build b ON b.id = p.build WHERE t.id = ?1";
	AUTO_SQL struct sql *found = reader_query(reader, statement, stored->tree, stored->process,
						  sql_id(stored->il_size));

	if (!sql_read(found, &row->pid, &row->service, &row->build, &row->root, &row->instantiation,
		      &row->il_size, &row->inlined, &row->refused))
		return false;
	row->id = stored->id;
	row->time = stored->time;
	row->tier = stored->tier;
	row->native_size = stored->native_size ?: NO_VALUE;
	row->duration_us = stored->duration;
	row->complete = !(stored->flags & COMPILATION_INCOMPLETE);
	row->final = stored->flags & COMPILATION_FINAL;
	return true;
}

static struct stored_decision decision_of(struct reader *reader, const struct node_record *node,
					  size_t index)
{
	static const struct stored_call no_call;
	const struct stored_body *caller = stored_body(reader, node->caller);
	const struct stored_call *call = call_at(reader, caller, node->il_offset);

	return (struct stored_decision){
		.ordinal = (int64_t)index + 1,
		.parent = node->parent,
		.depth = node->depth,
		.caller = caller->method,
		.caller_body = caller,
		.il_offset = node->il_offset,
		.call = *(call ?: &no_call),
		.callee = *stored_body(reader, node->callee),
		.instantiation = node->instantiation,
		.reason = node->reason,
		.flags = node->flags,
	};
}

/* The cheapest tests come first. */
static bool node_matches(const struct walk *walk, const struct open_tree *tree, size_t index)
{
	const struct history_search *search = walk->search;
	struct reader *reader = walk->scan.reader;
	int64_t reason = tree_reason(tree, index);

	if (search->reason && search->reason != reason)
		return false;
	if (search->inlined != NO_VALUE && search->inlined != (reason == 0))
		return false;
	if (walk->scan.filter->own &&
	    !(packed_get(&tree->nodes, index, NODE_COLUMN_FLAGS) & NODE_OWN))
		return false;
	return body_set_contains(reader, &walk->callees, tree_callee(tree, index)) &&
	       body_set_contains(reader, &walk->callers, tree_caller(tree, index));
}

/* Those of the walk's tree that match, in its order. */
static struct stored_decisions read_decisions(const struct walk *walk)
{
	struct reader *reader = walk->scan.reader;
	const struct site_key *site = walk->search->site;
	AUTO_TREE struct open_tree tree = tree_open(&reader->sql, walk->row.tree);
	struct stored_decisions decisions = { 0 };

	for (size_t step = 0; step < tree.nodes.count; step++) {
		size_t index = walk->scan.descending ? tree.nodes.count - 1 - step : step;

		if (!node_matches(walk, &tree, index))
			continue;

		const struct node_record node = tree_node(&tree, index);
		const struct stored_decision row = decision_of(reader, &node, index);

		if (!site ||
		    (row.call.site.nth && memcmp(&row.call.site, site, sizeof(*site)) == 0))
			LIST_ADD(reader_arena(reader), decisions, row);
	}
	return decisions;
}

static void read_tree_of(struct reader *reader, int64_t id, struct stored_compilation *compilation)
{
	struct arena *arena = reader_arena(reader);
	const struct tree_record tree = tree_load(&reader->sql, id, arena);

	for (size_t i = tree.node_count; i-- > 0;)
		LIST_ADD(arena, compilation->decisions, decision_of(reader, &tree.nodes[i], i));
	for (size_t i = 0; i < tree.tail_call_count; i++) {
		const struct tail_call_record *call = &tree.tail_calls[i];

		LIST_ADD(arena, compilation->tail_calls,
			 (struct stored_tail_call){
				 .caller = stored_body(reader, call->caller)->method,
				 .callee = stored_body(reader, call->callee)->method,
				 .prefixed = call->prefixed,
				 .kind = call->kind,
				 .reason = call->reason,
			 });
	}
}

struct stored_compilation read_compilation(struct reader *reader, int64_t id)
{
	struct stored_compilation compilation = { 0 };
	struct compilation_row row;

	if (compilation_from(&reader->sql, id, &row) && row.id == id &&
	    read_heading(reader, &row, &compilation))
		read_tree_of(reader, row.tree, &compilation);
	return compilation;
}

struct stored_compilations find_compilations(struct reader *reader, const struct filter *filter,
					     const struct page *page,
					     const struct history_search *search)
{
	AUTO_WALK struct walk walk = { scan_after(reader, filter, page), .search = search };
	struct stored_compilations found = { 0 };
	struct stored_compilation row = { 0 };

	while (found.count <= page->limit && walk_next(&walk)) {
		if (read_heading(reader, &walk.row, &row))
			LIST_ADD(reader_arena(reader), found, row);
	}
	return found;
}

/* Many compilations share a tree, so `by_tree` keeps what has been read. */
static struct stored_decisions decisions_left(const struct walk *walk, const struct page *page,
					      struct map *by_tree)
{
	bool added;
	struct stored_decisions *all = map_ensure_id(by_tree, walk->row.tree, sizeof(*all), &added);

	if (added)
		*all = read_decisions(walk);

	struct stored_decisions left = *all;
	for (; left.count > 0 && was_on_earlier_page(page, walk->row.id, left.items->ordinal);
	     left.count--)
		left.items++;
	return left;
}

/* A site has one caller, so asking for it narrows the callers as a name does. */
static const struct method_set *callers_asked_for(const struct history_search *search,
						  struct arena *arena)
{
	if (!search->site)
		return search->callers;

	struct method_set *only = arena_alloc(arena, sizeof(*only));
	struct ids ids = { 0 };

	if (!search->callers || method_set_contains(search->callers, search->site->caller))
		LIST_ADD(arena, ids, search->site->caller);
	*only = (struct method_set){ ids.items, ids.count };
	return only;
}

struct stored_compilations find_decisions(struct reader *reader, const struct filter *filter,
					  const struct page *page,
					  const struct history_search *search)
{
	struct history_search narrowed = *search;
	AUTO_WALK struct walk walk = { scan_from(reader, filter, page), .search = &narrowed };
	AUTO_MAP struct map by_tree = { 0 };
	struct stored_compilations found = { 0 };
	size_t count = 0;

	narrowed.callers = callers_asked_for(search, reader_arena(reader));
	if (search->compilation != NO_VALUE)
		scan_restrict(&walk.scan, search->compilation, search->compilation);
	while (search->reason != NO_VALUE && count <= page->limit && walk_next(&walk)) {
		struct stored_compilation row = { .decisions =
							  decisions_left(&walk, page, &by_tree) };

		if (row.decisions.count > 0 && read_heading(reader, &walk.row, &row)) {
			LIST_ADD(reader_arena(reader), found, row);
			count += row.decisions.count;
		}
	}
	return found;
}
