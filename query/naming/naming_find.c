/* SQL narrows the methods down as cheaply as it can; method_pattern_rank() alone decides. */
#include "query/naming/naming_sql.h"

#include "collector/recorder/listing.h"
#include "common/buffer.h"
#include "common/map.h"
#include "store/flags.h"

#include <inttypes.h>

#define SELECT_METHODS "SELECT " METHOD_COLUMNS " FROM method m CROSS JOIN type t ON t.id = m.type "

/* A part has at most a lambda or local function, its state machine or closure, and a member. */
#define PART_SEGMENTS_MAX 3

struct search {
	sqlite3 *db;
	const struct naming_scope *scope;
	const struct method_pattern *pattern;
	struct error *error;
	sqlite3_stmt *scope_statement;
	int rank; /* of the methods found so far */
	struct method_set found;
	size_t capacity;
};

void method_set_clear(struct method_set *set)
{
	free(set->ids);
	*set = (struct method_set){ 0 };
}

char *method_set_json(const struct method_set *set)
{
	struct buffer json = { 0 };

	buffer_add_char(&json, '[');
	for (size_t i = 0; i < set->count; i++)
		buffer_printf(&json, "%s%" PRId64, i > 0 ? "," : "", set->ids[i]);
	buffer_add_char(&json, ']');
	return buffer_take(&json);
}

static void sort_and_deduplicate(struct method_set *set)
{
	size_t kept = 0;

	if (set->count == 0)
		return;
	qsort(set->ids, set->count, sizeof(*set->ids), compare_ids);
	for (size_t i = 0; i < set->count; i++)
		if (kept == 0 || set->ids[kept - 1] != set->ids[i])
			set->ids[kept++] = set->ids[i];
	set->count = kept;
}

int naming_sql_failure(sqlite3 *db, struct error *error)
{
	if (sqlite3_errcode(db) == SQLITE_INTERRUPT)
		return error_set(error, -ETIMEDOUT, "the search for methods took too long");
	return error_set(error, -EIO, "cannot search for methods: %s", sqlite3_errmsg(db));
}

static const char *column_text(sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);

	return text ? text : "";
}

struct named_method naming_read_method(sqlite3_stmt *row)
{
	return (struct named_method){
		.assembly = (const char *)sqlite3_column_text(row, 1),
		.type = column_text(row, 2),
		.name = column_text(row, 3),
		.signature = column_text(row, 4),
		.part = column_text(row, 5),
	};
}

/* Only own code is known well enough to rule out: a library's method may have no body stored. */
bool naming_in_scope(sqlite3 *db, const struct naming_scope *scope, int64_t method,
		     sqlite3_stmt **statement)
{
	static const char sql[] =
		"SELECT NOT EXISTS (SELECT 1 FROM body WHERE method = ?1 AND flags & ?4) "
		"OR EXISTS (SELECT 1 FROM body y CROSS JOIN build b CROSS JOIN build_module bm "
		" ON bm.build = b.id AND bm.module = y.module "
		" WHERE y.method = ?1 AND ?2 IN (0, b.service) AND ?3 IN (0, b.id))";
	bool inside;

	if (!scope || (scope->service == 0 && scope->build == 0))
		return true;
	if (!*statement && sqlite3_prepare_v2(db, sql, -1, statement, NULL) != SQLITE_OK)
		return true;
	sqlite3_bind_int64(*statement, 1, method);
	sqlite3_bind_int64(*statement, 2, scope->service);
	sqlite3_bind_int64(*statement, 3, scope->build);
	sqlite3_bind_int(*statement, 4, BODY_OWN);
	inside = sqlite3_step(*statement) != SQLITE_ROW || sqlite3_column_int(*statement, 0);
	sqlite3_reset(*statement);
	return inside;
}

static void consider(struct search *search, int64_t method, int rank)
{
	if (rank == 0 || rank < search->rank ||
	    !naming_in_scope(search->db, search->scope, method, &search->scope_statement))
		return;
	if (rank > search->rank)
		search->found.count = 0;
	search->rank = rank;
	ARRAY_APPEND(search->found.ids, search->found.count, search->capacity, method);
}

/* Ranks the rows of a query whose ?1 is `key`. */
static int rank_rows(struct search *search, const char *sql, const char *key)
{
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	int status;

	if (sqlite3_prepare_v2(search->db, sql, -1, &rows, NULL) != SQLITE_OK)
		return naming_sql_failure(search->db, search->error);
	sqlite3_bind_text(rows, 1, key, -1, SQLITE_STATIC);
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		struct named_method method = naming_read_method(rows);

		consider(search, sqlite3_column_int64(rows, 0),
			 method_pattern_rank(search->pattern, &method));
	}
	return status == SQLITE_DONE ? 0 : naming_sql_failure(search->db, search->error);
}

/* Needs no parsing, so that even the oddest name that we print is accepted back. */
static int find_printed(struct search *search, const char *text)
{
	static const char sql[] =
		"SELECT m.id FROM type t CROSS JOIN method m ON m.type = t.id "
		"WHERE t.name = ?1 AND m.name || m.signature || m.part = ?2 AND (?3 IS NULL OR "
		" t.assembly IN (SELECT id FROM assembly WHERE name = ?3 COLLATE NOCASE))";
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	struct slice name = slice_of(text);
	struct slice assembly = pattern_cut_assembly(&name);
	int status = SQLITE_DONE;
	size_t tries = 0;

	if (name.length > METHOD_PATTERN_MAX || !memchr(name.start, '(', name.length))
		return 0;
	if (sqlite3_prepare_v2(search->db, sql, -1, &rows, NULL) != SQLITE_OK)
		return naming_sql_failure(search->db, search->error);
	sqlite3_bind_text(rows, 3, assembly.start, (int)assembly.length, SQLITE_STATIC);
	for (size_t dot = 0; dot < name.length && status == SQLITE_DONE; dot++) {
		struct slice member = slice_from(name, dot + 1);

		if (name.start[dot] != '.' || tries++ > SEGMENTS_MAX)
			continue;
		sqlite3_reset(rows);
		sqlite3_bind_text(rows, 1, name.start, (int)dot, SQLITE_STATIC);
		sqlite3_bind_text(rows, 2, member.start, (int)member.length, SQLITE_STATIC);
		while ((status = sqlite3_step(rows)) == SQLITE_ROW)
			consider(search, sqlite3_column_int64(rows, 0), RANK_PRINTED);
	}
	return status == SQLITE_DONE ? 0 : naming_sql_failure(search->db, search->error);
}

static char *segment_name(const struct method_pattern *pattern, size_t from_end)
{
	struct slice name = pattern->segments.items[pattern->segments.count - 1 - from_end].name;

	return xstrndup(name.start, name.length);
}

static bool may_name_constructor(const struct segments *segments)
{
	for (size_t i = 1; i < segments->count; i++)
		if (slice_compare(segments->items[i - 1].name, segments->items[i].name) == ALIKE)
			return true;
	return false;
}

/* The method's own name is one of the last segments; those after it are a generated part. */
static int find_by_member(struct search *search)
{
	static const char by_name[] = SELECT_METHODS
		"WHERE m.name COLLATE NOCASE IN (?1, 'get_' || ?1, 'set_' || ?1, 'add_' || ?1, "
		" 'remove_' || ?1, '.' || ?1, '<' || ?1 || '>$')";
	static const char by_explicit_name[] =
		SELECT_METHODS "WHERE m.id IN (SELECT id FROM method "
			       " WHERE instr(substr(name, 2), '.') AND name LIKE '%' || ?1)";
	const struct segments *segments = &search->pattern->segments;
	int result = 0;

	for (size_t i = 0; i < segments->count && i <= PART_SEGMENTS_MAX && result == 0; i++) {
		AUTO_FREE char *name = segment_name(search->pattern, i);

		result = rank_rows(search, by_name, name);
		if (result == 0 && (i == 0 || search->found.count == 0))
			result = rank_rows(search, by_explicit_name, name);
	}
	if (result == 0 && may_name_constructor(segments))
		result = rank_rows(search, by_name, ".ctor");
	return result;
}

/* The longest run of plain characters, which the type, the name or the part must contain. */
static char *longest_literal(const char *text)
{
	struct slice best = { text, 0 };

	while (*text) {
		size_t length = strcspn(text, ".*?#");

		if (length > best.length)
			best = (struct slice){ text, length };
		text += length + (text[length] != '\0');
	}
	return xasprintf("%%%.*s%%", (int)best.length, best.start);
}

static int find_by_scan(struct search *search, const char *text)
{
	static const char sql[] =
		SELECT_METHODS "WHERE m.name LIKE ?1 OR (m.part <> '' AND m.part LIKE ?1) "
			       "OR m.type IN (SELECT id FROM type WHERE name LIKE ?1)";
	AUTO_FREE char *like = longest_literal(text);

	return rank_rows(search, sql, like);
}

static int find_by_name(struct search *search)
{
	AUTO_FREE char *last = segment_name(search->pattern, 0);
	int result = find_by_member(search);

	if (result < 0 || search->found.count > 0)
		return result;
	/* A type, or a local function without its owner: these rank lower, and have no index. */
	return find_by_scan(search, last);
}

/* A constructor's lines run from its class's first initialiser to its last, past other members. */
static bool lies_between_statements(sqlite3_stmt *row, int listing_column, int64_t line)
{
	AUTO_ARENA struct arena arena = { 0 };
	const void *packed = sqlite3_column_blob(row, listing_column);
	size_t size = (size_t)sqlite3_column_bytes(row, listing_column);
	struct listing listing;

	if (!packed || !listing_unpack(span_of(packed, size), &arena, &listing))
		return false;
	for (size_t i = 0; i < listing.statements.count; i++) {
		const struct sequence_point *point = &listing.statements.points[i];

		if (point->line <= line && line <= point->end_line)
			return false;
	}
	return true;
}

/* Each file has its own innermost method, so ranks start again with it. */
static int find_in_file(struct search *search, int64_t file, const char *path)
{
	static const char sql[] =
		"SELECT " METHOD_COLUMNS ", y.line, y.end_line, "
		"iif(m.name IN ('.ctor', '.cctor') AND m.part = '', "
		"(SELECT packed FROM listing WHERE body = y.id), NULL) FROM body y "
		"CROSS JOIN method m ON m.id = y.method "
		"CROSS JOIN type t ON t.id = m.type WHERE y.file = ?1";
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	size_t earlier = search->found.count;
	int best = 1;
	int status;

	if (sqlite3_prepare_v2(search->db, sql, -1, &rows, NULL) != SQLITE_OK)
		return naming_sql_failure(search->db, search->error);
	sqlite3_bind_int64(rows, 1, file);
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		struct named_method method = naming_read_method(rows);
		int rank;

		method.file = path;
		method.line = sqlite3_column_int(rows, 6);
		method.end_line = sqlite3_column_int(rows, 7);
		rank = method_pattern_rank(search->pattern, &method);
		if (rank > 0 && method.line < search->pattern->line &&
		    search->pattern->line < method.end_line &&
		    lies_between_statements(rows, 8, search->pattern->line))
			rank = 1;
		if (rank < best)
			continue;
		if (rank > best)
			search->found.count = earlier;
		best = rank;
		ARRAY_APPEND(search->found.ids, search->found.count, search->capacity,
			     sqlite3_column_int64(rows, 0));
	}
	return status == SQLITE_DONE ? 0 : naming_sql_failure(search->db, search->error);
}

static int find_by_line(struct search *search)
{
	/* An assembly's newest module counts: an older one may have been built in another folder.
	 */
	static const char sql[] =
		"SELECT f.id, f.path, o.id, o.assembly, b.service FROM file f "
		"CROSS JOIN module o ON o.id = f.module "
		"CROSS JOIN build b CROSS JOIN build_module bm ON bm.build = b.id AND bm.module = o.id "
		"WHERE f.path LIKE '%' || ?1 AND ?2 IN (0, b.service) AND ?3 IN (0, b.id) "
		"ORDER BY b.last_started DESC, o.id DESC";
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	AUTO_MAP struct map newest = { 0 };
	int status;

	if (sqlite3_prepare_v2(search->db, sql, -1, &rows, NULL) != SQLITE_OK)
		return naming_sql_failure(search->db, search->error);
	sqlite3_bind_text(rows, 1, path_file_name(search->pattern->file), -1, SQLITE_STATIC);
	sqlite3_bind_int64(rows, 2, search->scope ? search->scope->service : 0);
	sqlite3_bind_int64(rows, 3, search->scope ? search->scope->build : 0);
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		const int64_t key[] = { sqlite3_column_int64(rows, 3),
					sqlite3_column_int64(rows, 4) };
		int64_t *module = map_ensure(&newest, key, sizeof(key), sizeof(*module), NULL);
		int result;

		if (*module == 0)
			*module = sqlite3_column_int64(rows, 2);
		if (*module != sqlite3_column_int64(rows, 2))
			continue;
		result = find_in_file(search, sqlite3_column_int64(rows, 0), column_text(rows, 1));
		if (result < 0)
			return result;
	}
	return status == SQLITE_DONE ? 0 : naming_sql_failure(search->db, search->error);
}

static int find_parsed(struct search *search, const char *text)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	int result = method_pattern_parse(text, &pattern, search->error);

	if (result < 0)
		return result;
	search->pattern = pattern;
	if (pattern->kind == PATTERN_SOURCE_LINE)
		return find_by_line(search);
	if (pattern->kind == PATTERN_GLOB)
		return find_by_scan(search, pattern->glob);
	return find_by_name(search);
}

int naming_find(sqlite3 *db, const char *text, const struct naming_scope *scope,
		struct method_set *ret, struct error *error)
{
	struct search search = { .db = db, .scope = scope, .error = error };
	int result = find_printed(&search, text);

	if (result == 0 && search.found.count == 0)
		result = find_parsed(&search, text);
	sqlite3_finalize(search.scope_statement);
	if (result < 0) {
		method_set_clear(&search.found);
		return result;
	}
	sort_and_deduplicate(&search.found);
	*ret = search.found;
	return 0;
}

int naming_add_generated(sqlite3 *db, struct method_set *set, struct error *error)
{
	static const char sql[] =
		"SELECT g.id FROM method m CROSS JOIN method g "
		" ON g.name = m.name COLLATE NOCASE AND g.type = m.type "
		"WHERE m.id = ?1 AND g.name = m.name AND g.signature = m.signature AND g.part <> m.part "
		"AND substr(g.part, 1, length(m.part)) = m.part";
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	size_t owners = set->count;
	size_t capacity = set->count;
	int status = SQLITE_DONE;

	if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL) != SQLITE_OK)
		return naming_sql_failure(db, error);
	for (size_t i = 0; i < owners && status == SQLITE_DONE; i++) {
		sqlite3_reset(rows);
		sqlite3_bind_int64(rows, 1, set->ids[i]);
		while ((status = sqlite3_step(rows)) == SQLITE_ROW)
			ARRAY_APPEND(set->ids, set->count, capacity, sqlite3_column_int64(rows, 0));
	}
	sort_and_deduplicate(set);
	return status == SQLITE_DONE ? 0 : naming_sql_failure(db, error);
}
