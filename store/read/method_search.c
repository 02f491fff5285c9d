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

static void visit_methods(struct sql *rows,
			  void (*visit)(void *context, const struct stored_method *method),
			  void *context)
{
	struct stored_method method;

	while (sql_peek(rows, &method.id, &method.assembly, &method.type, &method.name,
			&method.signature, &method.part))
		visit(context, &method);
}

static void search_within_names(struct reader *reader, const char *text,
				void (*visit)(void *context, const struct stored_method *method),
				void *context)
{
	static const char statement[] = SELECT_METHODS
		" WHERE m.id BETWEEN ?2 AND ?3 AND (m.name LIKE ?1 OR m.part <> '' AND m.part LIKE ?1)"
		" AND t.name NOT LIKE ?1";
	struct id_ranges ranges = name_sketch_search(&reader->names, &reader->sql, text ?: "");
	const char *pattern = text ? arena_printf(reader_arena(reader), "%%%s%%", text) : NULL;

	LIST_FOREACH (range, ranges) {
		AUTO_SQL struct sql *rows =
			reader_query(reader, statement, pattern, range->first, range->last);

		visit_methods(rows, visit, context);
	}
}

void search_methods(struct reader *reader, enum search_kind search, const char *text,
		    void (*visit)(void *context, const struct stored_method *method), void *context)
{
	static const char *const statements[] = {
		[SEARCH_MEMBER] = SELECT_METHODS
		" WHERE m.name COLLATE NOCASE IN (?1, 'get_' || ?1, 'set_' || ?1, 'add_' || ?1,"
		" 'remove_' || ?1, '.' || ?1, '<' || ?1 || '>$')",
		[SEARCH_EXPLICIT] = SELECT_METHODS
		" WHERE m.id IN (SELECT id FROM method"
		"  WHERE instr(substr(name, 2), '.') AND name LIKE '%' || ?1)",
		[SEARCH_ANYWHERE] = SELECT_METHODS
		" WHERE m.type IN (SELECT id FROM type WHERE name LIKE '%' || ?1 || '%')",
		[SEARCH_SAMPLE] = SELECT_METHODS
		" WHERE m.name = ?1 COLLATE NOCASE AND m.part = '' LIMIT 1000",
	};
	AUTO_SQL struct sql *rows = reader_query(reader, statements[search], text);

	visit_methods(rows, visit, context);
	if (search == SEARCH_ANYWHERE)
		search_within_names(reader, text, visit, context);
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
static bool is_called_in(struct reader *reader, struct search_scope scope, int64_t method)
{
	struct map *targets = &reader->caches[CACHED_CALL_TARGETS];
	int64_t key[] = { scope.service, scope.build, 0 };
	bool unread;

	map_ensure(targets, key, sizeof(key), 1, &unread);
	if (unread) {
		AUTO_SQL struct sql *rows = reader_query(
			reader,
			"SELECT " CALL_LIST_COLUMNS
			" FROM body y CROSS JOIN call_list ON body = y.id"
			" WHERE y.module IN (SELECT bm.module FROM build b"
			"  CROSS JOIN build_module bm ON bm.build = b.id WHERE " IN_SCOPE ")",
			0, scope.service, scope.build);
		AUTO_ARENA struct arena arena = { 0 };
		struct call_records calls;

		for (; call_list_next(&reader->sql, rows, &arena, &calls); arena_reset(&arena)) {
			LIST_FOREACH (call, calls) {
				key[2] = call->target;
				map_ensure(targets, key, sizeof(key), 1, NULL);
			}
		}
	}
	key[2] = method;
	return map_find(targets, key, sizeof(key));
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
