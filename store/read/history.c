#include "store/read/history.h"

#include "store/read/compilation_walk.h"

int64_t newest_compilation_id(struct reader *reader)
{
	return reader_select(reader, "SELECT seq FROM sqlite_sequence WHERE name = 'compilation'");
}

/* False if there is no such compilation. */
static bool read_heading(struct reader *reader, int64_t id, struct stored_compilation *row)
{
	static const char statement[] =
		"SELECT c.id, c.time, p.pid, p.service, p.build, c.tier, root.method,"
		" t.instantiation, coalesce(c.il_size, root.il_size, -1),"
		" coalesce(c.native_size, -1), coalesce(c.duration_us, -1), t.inlined, t.refused,"
		" NOT c.flags & ?2, c.flags & ?3"
		" FROM compilation c CROSS JOIN tree t ON t.id = c.tree"
		" CROSS JOIN body root ON root.id = t.root CROSS JOIN process p ON p.id = c.process"
		" CROSS JOIN build b ON b.id = p.build WHERE c.id = ?1";
	AUTO_SQL struct sql *found =
		reader_query(reader, statement, id, COMPILATION_INCOMPLETE, COMPILATION_FINAL);

	return sql_read(found, &row->id, &row->time, &row->pid, &row->service, &row->build,
			&row->tier, &row->root, &row->instantiation, &row->il_size,
			&row->native_size, &row->duration_us, &row->inlined, &row->refused,
			&row->complete, &row->final);
}

#define CALLER_METHOD "(SELECT method FROM body WHERE id = caller)"
#define CALLEE_METHOD "(SELECT method FROM body WHERE id = callee)"

/* Those that match, in the scan's order. */
static struct stored_decisions read_decisions(const struct scan *scan, int64_t tree,
					      const struct history_search *search)
{
	static const char statement[] =
		"SELECT ordinal, coalesce(parent, -1), depth, caller, coalesce(il_offset, -1),"
		" callee, instantiation, reason, flags FROM node WHERE tree = :tree"
		" AND (:reason = 0 OR (SELECT refused FROM tree WHERE id = :tree) > 0)"
		" AND :reason IN (0, reason) AND :inlined IN (-1, reason IS NULL)"
		" AND flags & :own_flag >= :own"
		" AND (:any_caller OR in_set(:callers, " CALLER_METHOD "))"
		" AND (:any_callee OR in_set(:callees, " CALLEE_METHOD "))"
		" ORDER BY ordinal ASC";
	struct reader *reader = scan->reader;
	AUTO_SQL struct sql *rows = scan_query(
		scan, statement, tree, search->reason, search->inlined, NODE_OWN, !search->callers,
		sql_pointer(search->callers), !search->callees, sql_pointer(search->callees));
	struct stored_decisions decisions = { 0 };
	struct stored_decision row;
	int64_t caller, callee;

	while (sql_read(rows, &row.ordinal, &row.parent, &row.depth, &caller, &row.il_offset,
			&callee, &row.instantiation, &row.reason, &row.flags)) {
		row.caller_body = stored_body(reader, caller);
		row.caller = row.caller_body->method;
		row.callee = *stored_body(reader, callee);

		const struct stored_call *call = call_at(reader, row.caller_body, row.il_offset);
		row.call = call ? *call : (struct stored_call){ 0 };
		if (!search->site ||
		    (call && memcmp(&call->site, search->site, sizeof(call->site)) == 0))
			LIST_ADD(reader_arena(reader), decisions, row);
	}
	return decisions;
}

static struct stored_tail_calls read_tail_calls(struct reader *reader, int64_t tree)
{
	static const char statement[] =
		"SELECT " CALLER_METHOD ", " CALLEE_METHOD ", prefixed, coalesce(kind, -1), reason"
		" FROM tail_call WHERE tree = ?1 ORDER BY ordinal";
	AUTO_SQL struct sql *rows = reader_query(reader, statement, tree);
	struct stored_tail_calls calls = { 0 };
	struct stored_tail_call row;

	while (sql_read(rows, &row.caller, &row.callee, &row.prefixed, &row.kind, &row.reason))
		LIST_ADD(reader_arena(reader), calls, row);
	return calls;
}

struct stored_compilation read_compilation(struct reader *reader, int64_t id)
{
	const struct scan backward = { reader, &(struct filter){ 0 }, .descending = true };
	int64_t tree = reader_select(reader, "SELECT tree FROM compilation WHERE id = ?1", id);
	struct stored_compilation compilation = {
		.decisions = read_decisions(&backward, tree,
					    &(struct history_search){ .inlined = NO_VALUE }),
		.tail_calls = read_tail_calls(reader, tree),
	};

	read_heading(reader, id, &compilation);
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
		if (read_heading(reader, walk.id, &row))
			LIST_ADD(reader_arena(reader), found, row);
	}
	return found;
}

/* Many compilations share a tree, so `by_tree` keeps what has been read. */
static struct stored_decisions decisions_left(const struct walk *walk, const struct page *page,
					      struct map *by_tree)
{
	bool added;
	struct stored_decisions *all = map_ensure_id(by_tree, walk->tree, sizeof(*all), &added);

	if (added)
		*all = read_decisions(&walk->scan, walk->tree, walk->search);

	struct stored_decisions left = *all;
	for (; left.count > 0 && was_on_earlier_page(page, walk->id, left.items->ordinal);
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

		if (row.decisions.count > 0 && read_heading(reader, walk.id, &row)) {
			LIST_ADD(reader_arena(reader), found, row);
			count += row.decisions.count;
		}
	}
	return found;
}
