#include "store/read/method_search.h"

#include "dotnet/names/method_name.h"
#include "store/block_rows.h"
#include "store/call_list.h"
#include "store/read/internal.h"
#include "store/tree_index.h"

#define SELECT_METHODS                                                                             \
	"SELECT m.id, (SELECT name FROM assembly WHERE id = t.assembly), t.name, m.name,"          \
	" m.signature, m.part FROM method m CROSS JOIN type t ON t.id = m.type"
/* Joins the method ?1, `m`, to each `g` that differs from it at most by its part. */
#define FROM_FAMILY                                                                                \
	" FROM method m CROSS JOIN method g ON m.id = ?1 AND g.name = m.name COLLATE NOCASE"       \
	" AND g.type = m.type AND g.name = m.name AND g.signature = m.signature"

/* Ranking fewer methods than this costs too little to be worth remembering. */
#define COSTLY_METHODS 200
/* Most calls repeat a target, and this many are kept at hand to see that. */
#define RECENT_TARGETS 32768

struct method_visitor {
	void (*visit)(void *context, const struct stored_method *method);
	void *context;
};

static void visit_methods(struct reader *reader, const char *statement, const char *text,
			  struct id_range range, const struct method_visitor *visitor)
{
	AUTO_SQL struct sql *rows = reader_query(reader, statement, text, range.first, range.last);
	struct stored_method method;

	while (sql_peek(rows, &method.id, &method.assembly, &method.type, &method.name,
			&method.signature, &method.part))
		visitor->visit(visitor->context, &method);
}

#define IN_RANGE " WHERE m.id BETWEEN ?2 AND ?3"
#define NAME_HOLDS_IT "(m.name LIKE ?1 OR m.part <> '' AND m.part LIKE ?1)"

static void search_anywhere(struct reader *reader, const char *text, int64_t after,
			    const struct method_visitor *visitor)
{
	const char *pattern = arena_printf(reader_arena(reader), "%%%s%%", text);
	const struct id_range rest = { after + 1, INT64_MAX };

	if (after > 0) {
		visit_methods(reader,
			      SELECT_METHODS IN_RANGE " AND (" NAME_HOLDS_IT " OR t.name LIKE ?1)",
			      pattern, rest, visitor);
		return;
	}

	struct id_ranges ranges = name_sketch_search(&reader->names, &reader->sql, text);

	visit_methods(reader,
		      SELECT_METHODS " WHERE m.type IN (SELECT id FROM type WHERE name LIKE ?1)",
		      pattern, rest, visitor);
	LIST_FOREACH (range, ranges)
		visit_methods(reader,
			      SELECT_METHODS IN_RANGE " AND " NAME_HOLDS_IT
						      " AND t.name NOT LIKE ?1",
			      pattern, *range, visitor);
}

/* Only the methods whose ids are above `after`. */
static void search_after(struct reader *reader, enum search_kind search, const char *text,
			 int64_t after, const struct method_visitor *visitor)
{
	static const char *const statements[] = {
		[SEARCH_MEMBER] = SELECT_METHODS
		" WHERE m.name COLLATE NOCASE IN (?1, 'get_' || ?1, 'set_' || ?1, 'add_' || ?1,"
		" 'remove_' || ?1, '.' || ?1, '<' || ?1 || '>$') AND +m.id >= ?2",
		[SEARCH_EXPLICIT] = SELECT_METHODS
		" WHERE m.id IN (SELECT id FROM method"
		"  WHERE instr(substr(name, 2), '.') AND +id >= ?2 AND name LIKE '%' || ?1)",
		[SEARCH_SAMPLE] = SELECT_METHODS
		" WHERE m.name = ?1 COLLATE NOCASE AND m.part = '' AND +m.id >= ?2 LIMIT 1000",
	};

	if (search != SEARCH_ANYWHERE)
		visit_methods(reader, statements[search], text,
			      (struct id_range){ after + 1, INT64_MAX }, visitor);
	else if (text)
		search_anywhere(reader, text, after, visitor);
}

void search_methods(struct reader *reader, enum search_kind search, const char *text,
		    void (*visit)(void *context, const struct stored_method *method), void *context)
{
	search_after(reader, search, text, 0, &(struct method_visitor){ visit, context });
}

struct ranker {
	const struct method_ranking *ranking;
	struct arena *arena;
	struct ranked_methods matches;
	size_t visited;
};

static void rank_method(void *context, const struct stored_method *method)
{
	struct ranker *ranker = context;
	int rank = ranker->ranking->rank(ranker->ranking->context, method);

	ranker->visited++;
	if (rank > 0)
		LIST_ADD(ranker->arena, ranker->matches,
			 (struct ranked_method){ method->id, rank });
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_method *a = left;
	const struct ranked_method *b = right;

	return COMPARE(b->rank, a->rank) ?: COMPARE(a->id, b->id);
}

static void forget_deleted_methods(struct reader *reader)
{
	int64_t deleted = reader_select(reader, "SELECT count FROM deleted_methods");

	if (deleted == reader->deleted_methods)
		return;
	reader->deleted_methods = deleted;
	name_sketch_free(&reader->names);
	match_memo_free(&reader->matches);
}

struct ranked_methods rank_found_methods(struct reader *reader, enum search_kind search,
					 const char *text, const struct method_ranking *ranking)
{
	struct ranker ranker = { .ranking = ranking, .arena = reader_arena(reader) };
	const char *key = arena_printf(ranker.arena, "%d %zu %s%s", search, strlen(ranking->name),
				       ranking->name, text ?: "");

	forget_deleted_methods(reader);

	int64_t last = reader_select(reader, "SELECT max(id) FROM method");
	int64_t after = match_memo_recall(&reader->matches, key, ranker.arena, &ranker.matches);
	size_t recalled = ranker.matches.count;

	if (last > after)
		search_after(reader, search, text, after,
			     &(struct method_visitor){ rank_method, &ranker });
	if (ranker.matches.count > recalled)
		LIST_SORT(ranker.matches, compare_ranked);

	bool is_costly = after > 0 || search == SEARCH_ANYWHERE || ranker.visited >= COSTLY_METHODS;

	if (is_costly && !reader_stopped(reader))
		match_memo_keep(&reader->matches, key, last, ranker.matches);
	return ranker.matches;
}

void visit_member_names(struct reader *reader, void (*visit)(void *context, const char *name),
			void *context)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, "SELECT DISTINCT name COLLATE NOCASE FROM method");

	while (sql_next(rows))
		visit(context, sql_text(rows, 0));
}

struct ids methods_printed_as(struct reader *reader, const char *assembly, const char *type,
			      const char *member)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT m.id FROM type t CROSS JOIN method m ON m.type = t.id"
		" WHERE t.name = ?1 AND m.name || m.signature || m.part = ?2 AND (?3 IS NULL OR"
		"  t.assembly IN (SELECT id FROM assembly WHERE name = ?3 COLLATE NOCASE))",
		type, member, assembly);

	return reader_collect_ids(reader, rows);
}

struct ids methods_generated_from(struct reader *reader, int64_t method)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT g.id" FROM_FAMILY
		" WHERE g.part <> m.part AND substr(g.part, 1, length(m.part)) = m.part",
		method);

	return reader_collect_ids(reader, rows);
}

int64_t state_machine_of(struct reader *reader, int64_t method)
{
	return reader_select(reader, "SELECT g.id" FROM_FAMILY " WHERE g.part = m.part || ?2",
			     method, STATE_MACHINE_PART);
}

int64_t state_machine_owner(struct reader *reader, int64_t method)
{
	return reader_select(reader, "SELECT g.id" FROM_FAMILY " WHERE m.part = g.part || ?2",
			     method, STATE_MACHINE_PART);
}

struct ids related_bodies(struct reader *reader, const struct stored_body *body)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT y.id" FROM_FAMILY " CROSS JOIN body y ON y.method = g.id AND y.module = ?2"
		" WHERE g.id <> m.id ORDER BY y.line, g.part",
		body->method, body->module);

	return reader_collect_ids(reader, rows);
}

struct family_members methods_by_family(struct reader *reader, const struct method_set *set)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT m.id, row_number() OVER (PARTITION BY m.type, m.name, m.signature"
		"  ORDER BY m.part) > 1 FROM json_each(?1) j CROSS JOIN method m ON m.id = j.value"
		" ORDER BY EXISTS (SELECT 1 FROM body WHERE method = m.id AND flags & ?2) DESC,"
		" m.type, m.name, m.signature, m.part",
		method_set_text(reader_arena(reader), set), BODY_OWN);
	struct family_members members = { 0 };
	struct family_member member;

	while (sql_read(rows, &member.method, &member.follows_owner))
		LIST_ADD(reader_arena(reader), members, member);
	return members;
}

bool method_is_own_anywhere(struct reader *reader, int64_t method)
{
	return reader_select(reader, "SELECT 1 FROM body WHERE method = ?1 AND flags & ?2", method,
			     BODY_OWN);
}

/* The build `b` is in the scope of the service ?2 and the build ?3. */
#define IN_SCOPE "?2 IN (0, b.service) AND ?3 IN (0, b.id)"

static bool has_body_in(struct reader *reader, struct search_scope scope, int64_t method)
{
	return reader_select(reader,
			     "SELECT 1 FROM body y CROSS JOIN build b CROSS JOIN build_module bm"
			     "  ON bm.build = b.id AND bm.module = y.module"
			     " WHERE y.method = ?1 AND " IN_SCOPE,
			     method, scope.service, scope.build);
}

/* A method that is in no module has one body for all services, and only its trees tell whose. */
int64_t build_that_met_unresolved(struct reader *reader, struct search_scope scope, int64_t method)
{
	int64_t body = reader_select(
		reader, "SELECT id FROM body WHERE method = ?1 AND module IS NULL", method);
	AUTO_ARENA struct arena arena = { 0 };
	struct ids calling = { 0 };

	if (!body)
		return 0;
	tree_index_find(&reader->sql, body, AS_CALLEE, &arena, &calling);
	return reader_select(
		reader,
		"WITH t AS MATERIALIZED (SELECT id FROM tree WHERE root = ?1"
		"  UNION SELECT value FROM json_each(?4))"
		" SELECT b.id FROM (SELECT f.build, 1 AS final FROM t"
		"  CROSS JOIN build_tree f ON f.tree = t.id"
		"  UNION SELECT p.build, 0 FROM t" JOIN_COMPILATIONS_OF(
			"t.id") ") used"
				" CROSS JOIN build b ON b.id = used.build WHERE " IN_SCOPE
				" ORDER BY used.final DESC, " LATEST_FIRST " LIMIT 1",
		body, scope.service, scope.build, ids_json(&arena, calling));
}

/* Calls have no index by their target, so all of the scope's are read, once. */
static struct ids read_call_targets(struct reader *reader, struct search_scope scope)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT " CALL_LIST_COLUMNS " FROM body y CROSS JOIN call_list ON body = y.id"
		" WHERE y.module IN (SELECT bm.module FROM build b"
		"  CROSS JOIN build_module bm ON bm.build = b.id WHERE " IN_SCOPE ")",
		0, scope.service, scope.build);
	AUTO_FREE int64_t *recent = xcalloc(RECENT_TARGETS, sizeof(*recent));
	AUTO_ARENA struct arena arena = { 0 };
	struct ids targets = { 0 };
	struct call_records calls;

	for (; call_list_next(&reader->sql, rows, &arena, &calls); arena_reset(&arena)) {
		LIST_FOREACH (call, calls) {
			int64_t *seen = &recent[(uint64_t)call->target % RECENT_TARGETS];

			if (*seen != call->target)
				LIST_ADD(reader_arena(reader), targets, call->target);
			*seen = call->target;
		}
	}
	ids_sort_unique(&targets);
	return targets;
}

static bool is_called_in(struct reader *reader, struct search_scope scope, int64_t method)
{
	bool unread;
	struct ids *targets = map_ensure(&reader->caches[CACHED_CALL_TARGETS], &scope,
					 sizeof(scope), sizeof(*targets), &unread);

	if (unread)
		*targets = read_call_targets(reader, scope);
	return ids_contain(*targets, method);
}

bool method_may_be_in(struct reader *reader, struct search_scope scope, int64_t method)
{
	if ((scope.service == 0 && scope.build == 0) || has_body_in(reader, scope, method))
		return true;
	if (method_is_own_anywhere(reader, method))
		return false;
	return build_that_met_unresolved(reader, scope, method) ||
	       is_called_in(reader, scope, method);
}

struct ids newest_files_named(struct reader *reader, struct search_scope scope, const char *name)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT DISTINCT id FROM (SELECT f.id, o.id = first_value(o.id) OVER (PARTITION BY"
		"  o.assembly, b.service ORDER BY " LATEST_FIRST ", o.id DESC) AS is_newest"
		"  FROM file f CROSS JOIN module o ON o.id = f.module CROSS JOIN build b"
		"  CROSS JOIN build_module bm ON bm.build = b.id AND bm.module = o.id"
		"  WHERE f.path LIKE '%' || ?1 AND ?2 IN (0, b.service) AND ?3 IN (0, b.id))"
		" WHERE is_newest",
		name, scope.service, scope.build);

	return reader_collect_ids(reader, rows);
}

struct ids bodies_in_file(struct reader *reader, int64_t file)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, "SELECT id FROM body WHERE file = ?1 ORDER BY line, id", file);

	return reader_collect_ids(reader, rows);
}
