/* Reads calls and their decisions, and finds them in the source. explainer_call.c words them. */
#include "query/explain/explainer_call.h"

#include "analysis/naming/naming_syntax.h"
#include "common/compress.h"
#include "query/explain/call_columns.h"
#include "query/sql.h"
#include "store/flags.h"

#define SOURCE_SIZE_MAX (64U << 20)

/* A much-used framework method is inlined in very many trees, which all say much the same. */
#define DECISIONS_READ_MAX "20000"

#define CALL_COLUMNS                                                                                \
	"c.il_offset, y.method, c.target, c.nth, c.flags, coalesce(c.file, y.file), c.line, c.col," \
	" c.end_line, c.end_col, m.name, m.part, t.name"
#define CALL_TABLES                                                                                \
	" FROM body y CROSS JOIN call c ON c.body = y.id CROSS JOIN method m ON m.id = c.target"   \
	" CROSS JOIN type t ON t.id = m.type"
#define CALL_COLUMN_COUNT 13

struct calls {
	struct call *items; /* by offset */
	size_t count;
	size_t capacity;
};

static void calls_free(struct calls *calls)
{
	for (size_t i = 0; i < calls->count; i++)
		json_decref(calls->items[i].targets);
	free(calls->items);
}

void explainer_free(struct explainer *explainer)
{
	MAP_FOREACH (struct source_file, file, &explainer->files)
		free(file->nested);
	map_free(&explainer->files);
	map_free(&explainer->first_reasons);
}

static struct extent read_extent(const struct sql *row, int first)
{
	return (struct extent){ { sql_integer(row, first), sql_integer(row, first + 1) },
				{ sql_integer(row, first + 2), sql_integer(row, first + 3) } };
}

static void read_nested_statements(struct request *request, int64_t id, struct source_file *file)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT DISTINCT c.line, c.col, c.end_line, c.end_col FROM body y"
		" CROSS JOIN method m ON m.id = y.method CROSS JOIN call c ON c.body = y.id"
		" WHERE y.file = ?1 AND m.part <> '' AND c.file IS NULL AND c.line > 0",
		id);
	size_t capacity = 0;

	while (sql_next(rows))
		ARRAY_APPEND(file->nested, file->nested_count, capacity, read_extent(rows, 0));
}

static void read_file(struct request *request, int64_t id, struct source_file *file)
{
	AUTO_SQL struct sql *row =
		sql_select(request,
			   "SELECT f.path, f.link, f.no_text, s.deflated FROM file f"
			   " LEFT JOIN source_text s ON s.id = f.text WHERE f.id = ?1",
			   id);
	AUTO_BUFFER struct buffer text = { 0 };

	file->no_text = "the source file is not known";
	if (!sql_next(row))
		return;
	file->path = arena_strdup(request->arena, sql_text(row, 0));
	file->link = arena_strdup(request->arena, sql_text(row, 1));
	if (sql_is_null(row, 3)) {
		file->no_text = sql_is_null(row, 2)
					? "source is kept only for own code"
					: arena_strdup(request->arena, sql_text(row, 2));
		return;
	}
	if (decompress_bytes(COMPRESSION_DEFLATE, sql_blob(row, 3), SOURCE_SIZE_MAX, &text) < 0) {
		file->no_text = "the stored source is damaged";
		return;
	}
	file->no_text = NULL;
	file->text = source_text_split(buffer_span(&text), request->arena);
	read_nested_statements(request, id, file);
}

const struct source_file *explainer_file(struct explainer *explainer, int64_t file)
{
	bool added;
	struct source_file *known =
		map_ensure_id(&explainer->files, (uint64_t)file, sizeof(*known), &added);

	if (added)
		read_file(explainer->request, file, known);
	return known;
}

/* Total of System.IFoo.Total, Helper of .Helper(int), List of System.List<T>. */
static const char *last_name(struct arena *arena, const char *text)
{
	struct segments segments;
	struct slice name;

	segments.count = 0;
	if (!text || !segments_split(slice_of(text), &segments) || segments.count == 0)
		return "";
	name = segments.items[segments.count - 1].name;
	return arena_strndup(arena, name.start, name.length);
}

static struct call read_call(struct request *request, int64_t body, const struct sql *row)
{
	const char *part = sql_text(row, 11);

	return (struct call){
		.site = { .body = body, .il_offset = sql_integer(row, 0) },
		.caller = sql_integer(row, 1),
		.target = sql_integer(row, 2),
		.nth = sql_integer(row, 3),
		.flags = (unsigned)sql_integer(row, 4),
		.file = sql_is_null(row, 6) ? 0 : sql_integer(row, 5),
		.statement = read_extent(row, 6),
		.member = last_name(request->arena, part && *part ? part : sql_text(row, 10)),
		.type = last_name(request->arena, sql_text(row, 12)),
	};
}

static void read_calls(struct request *request, const struct subject *subject, struct calls *calls)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT " CALL_COLUMNS ", s.inlined, s.guarded, s.refused,"
		" (SELECT text FROM reason WHERE id = s.reason)" CALL_TABLES
		" LEFT JOIN build_site s ON s.build = ?2 AND s.caller = y.method"
		"  AND s.target = c.target AND s.nth = c.nth WHERE y.id = ?1 ORDER BY c.il_offset",
		subject->body, subject->build.id);

	while (sql_next(rows)) {
		struct call call = read_call(request, subject->body, rows);

		call.site.inlined = sql_integer(rows, CALL_COLUMN_COUNT);
		call.site.guarded = sql_integer(rows, CALL_COLUMN_COUNT + 1);
		call.site.refused = sql_integer(rows, CALL_COLUMN_COUNT + 2);
		call.site.reason =
			arena_strdup(request->arena, sql_text(rows, CALL_COLUMN_COUNT + 3));
		ARRAY_APPEND(calls->items, calls->count, calls->capacity, call);
	}
}

static int compare_offset(const void *offset, const void *call)
{
	int64_t left = *(const int64_t *)offset;
	int64_t right = ((const struct call *)call)->site.il_offset;

	return (left > right) - (left < right);
}

static struct call *call_by_offset(const struct calls *calls, int64_t offset)
{
	if (calls->count == 0)
		return NULL;
	return bsearch(&offset, calls->items, calls->count, sizeof(*calls->items), compare_offset);
}

/* The JIT may name another method than the IL does: an override, or a delegate's target. */
static void read_callees(struct request *request, const struct subject *subject,
			 const struct calls *calls)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT d.il_offset, d.callee, (SELECT text FROM reason WHERE id = d.reason),"
		" (SELECT r.il_size FROM tree t JOIN body r ON r.id = t.root WHERE t.id = d.tree),"
		" method_name(y.method), y.method FROM"
		" (SELECT n.il_offset, n.callee, n.reason, n.tree FROM node n"
		"  CROSS JOIN build_tree f ON f.build = ?2 AND f.tree = n.tree"
		"  WHERE n.caller = ?1 AND n.il_offset IS NOT NULL AND NOT n.flags & ?3"
		"  LIMIT " DECISIONS_READ_MAX ") d CROSS JOIN body y ON y.id = d.callee"
		" GROUP BY d.il_offset, d.callee, d.reason ORDER BY count(*) DESC",
		subject->body, subject->build.id, NODE_DISCARDED);

	while (sql_next(rows)) {
		struct call *call = call_by_offset(calls, sql_integer(rows, 0));

		if (!call)
			continue;
		if (call->site.callee == 0 && text_equal(call->site.reason, sql_text(rows, 2))) {
			call->site.callee = sql_integer(rows, 1);
			call->site.root_il_size = sql_integer(rows, 3);
		}
		if (sql_is_null(rows, 2) && sql_integer(rows, 5) != call->target) {
			if (!call->targets)
				call->targets = json_array();
			json_array_append_new(call->targets, value_text(sql_text(rows, 4)));
		}
	}
}

static bool share_statement(const struct call *a, const struct call *b)
{
	return a->file == b->file && extent_equal(a->statement, b->statement);
}

static int compare_statements(const void *a, const void *b)
{
	const struct call *left = *(const struct call *const *)a;
	const struct call *right = *(const struct call *const *)b;
	int order = position_compare(left->statement.start, right->statement.start);

	if (left->file != right->file)
		return left->file < right->file ? -1 : 1;
	if (order == 0)
		order = position_compare(left->statement.end, right->statement.end);
	return order != 0 ? order : compare_offset(&left->site.il_offset, right);
}

/* The lambdas of the file, and the arms of a switch expression, which sort after its statement. */
static struct extent *list_nested(const struct source_file *file, const struct call *statement,
				  struct call *const *later, size_t *count)
{
	struct extent *nested = NULL;
	size_t capacity = 0;

	for (size_t i = 0; i < file->nested_count; i++) {
		if (extent_contains(statement->statement, file->nested[i]))
			ARRAY_APPEND(nested, *count, capacity, file->nested[i]);
	}
	for (; *later && (*later)->file == statement->file &&
	       extent_contains(statement->statement, (*later)->statement);
	     later++)
		ARRAY_APPEND(nested, *count, capacity, (*later)->statement);
	return nested;
}

/* `calls` goes on with those of later statements, and ends in NULL. */
static void locate_in_statement(struct explainer *explainer, struct call **calls, size_t count)
{
	const struct source_file *file = explainer_file(explainer, calls[0]->file);
	AUTO_FREE struct written_call *written = NULL;
	AUTO_FREE struct extent *nested = NULL;
	size_t nested_count = 0;

	if (file->no_text)
		return;
	nested = list_nested(file, calls[0], calls + count, &nested_count);
	written = xcalloc(count, sizeof(*written));
	for (size_t i = 0; i < count; i++)
		written[i] =
			(struct written_call){ .member = calls[i]->member,
					       .type = calls[i]->type,
					       .is_delegate = calls[i]->flags & CALL_DELEGATE };
	call_columns_find(&file->text, &(struct written_statement){ calls[0]->statement, written,
								    count, nested, nested_count });
	for (size_t i = 0; i < count; i++)
		calls[i]->written = written[i].found;
}

/* A statement's calls need not be neighbours in the IL: an await splits them. */
static void locate_calls(struct explainer *explainer, const struct calls *calls)
{
	AUTO_FREE struct call **sorted = xcalloc(calls->count + 1, sizeof(struct call *));
	size_t end;

	for (size_t i = 0; i < calls->count; i++)
		sorted[i] = &calls->items[i];
	qsort(sorted, calls->count, sizeof(struct call *), compare_statements);
	for (size_t first = 0; first < calls->count; first = end) {
		for (end = first + 1;
		     end < calls->count && share_statement(sorted[first], sorted[end]);)
			end++;
		if (sorted[first]->file != 0 && !request_stopped(explainer->request))
			locate_in_statement(explainer, sorted + first, end - first);
	}
}

static void gather_calls(struct explainer *explainer, const struct subject *subject,
			 struct calls *calls)
{
	bool optimized;

	read_calls(explainer->request, subject, calls);
	if (calls->count == 0)
		return;
	optimized = subject_has_verdicts(explainer->request, subject);
	if (optimized)
		read_callees(explainer->request, subject, calls);
	locate_calls(explainer, calls);
	for (size_t i = 0; i < calls->count; i++)
		calls->items[i].optimized = optimized;
}

json_t *explain_calls(struct explainer *explainer, const struct subject *subject)
{
	CLEANUP(calls_free) struct calls calls = { 0 };
	json_t *array = json_array();

	gather_calls(explainer, subject, &calls);
	for (size_t i = 0; i < calls.count; i++)
		json_array_append_new(array,
				      call_object(explainer, &subject->build, &calls.items[i]));
	return array;
}

json_t *explain_call(struct explainer *explainer, const struct subject *subject, int64_t il_offset)
{
	CLEANUP(calls_free) struct calls calls = { 0 };
	const struct call *call;

	gather_calls(explainer, subject, &calls);
	call = call_by_offset(&calls, il_offset);
	return call ? call_object(explainer, &subject->build, call) : NULL;
}

json_t *explain_site(struct explainer *explainer, const struct subject_build *build,
		     const struct site *site)
{
	/* The site's whole statement, as a call is found only among its neighbours. */
	AUTO_SQL struct sql *rows = sql_select(
		explainer->request,
		"SELECT " CALL_COLUMNS CALL_TABLES " WHERE y.id = ?1 AND (c.il_offset = ?2 OR"
		" (c.line, c.col) = (SELECT line, col FROM call WHERE body = ?1 AND il_offset = ?2))"
		" ORDER BY c.il_offset",
		site->body, site->il_offset);
	CLEANUP(calls_free) struct calls calls = { 0 };
	struct call unplaced = { 0 };
	struct call *call;

	while (sql_next(rows))
		ARRAY_APPEND(calls.items, calls.count, calls.capacity,
			     read_call(explainer->request, site->body, rows));
	locate_calls(explainer, &calls);
	call = call_by_offset(&calls, site->il_offset);
	if (!call) {
		call = &unplaced;
		call->caller = sql_scalar(explainer->request,
					  "SELECT method FROM body WHERE id = ?1", site->body);
	}
	call->site = *site;
	call->optimized = true;
	return call_object(explainer, build, call);
}
