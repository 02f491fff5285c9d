#include "store/read/code.h"

#include "store/read/internal.h"

struct cached_body {
	struct stored_body body;
	bool calls_are_read;
	struct stored_calls calls;
};

const struct stored_method *stored_method(struct reader *reader, int64_t id)
{
	bool added;
	struct stored_method *method =
		map_ensure_id(&reader->caches[CACHED_METHODS], id, sizeof(*method), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(
			reader,
			"SELECT m.id, (SELECT name FROM assembly WHERE id = t.assembly), t.name, m.name,"
			" m.signature, m.part FROM method m JOIN type t ON t.id = m.type WHERE m.id = ?1",
			id);

		method->type = method->name = method->signature = method->part = "";
		sql_read(row, &method->id, &method->assembly, &method->type, &method->name,
			 &method->signature, &method->part);
	}
	return method;
}

const char *method_name(struct reader *reader, int64_t method)
{
	return reader_cached_text(reader, CACHED_METHOD_NAMES,
				  "SELECT name FROM method_name WHERE id = ?1", method);
}

const struct stored_module *stored_module(struct reader *reader, int64_t id)
{
	bool added;
	struct stored_module *module =
		map_ensure_id(&reader->caches[CACHED_MODULES], id, sizeof(*module), &added);

	if (added) {
		AUTO_SQL struct sql *row =
			reader_query(reader,
				     "SELECT a.name, m.flags, m.no_lines FROM module m"
				     " JOIN assembly a ON a.id = m.assembly WHERE m.id = ?1",
				     id);

		sql_read(row, &module->assembly, &module->flags, &module->no_lines);
	}
	return module;
}

struct ids build_modules(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, "SELECT module FROM build_module WHERE build = ?1", build);

	return reader_collect_ids(reader, rows);
}

const struct stored_body *stored_body(struct reader *reader, int64_t id)
{
	bool added;
	struct stored_body *body = map_ensure_id(&reader->caches[CACHED_BODIES], id,
						 sizeof(struct cached_body), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(
			reader,
			"SELECT id, method, module, coalesce(il_size, -1), flags, file, line, end_line"
			" FROM body WHERE id = ?1",
			id);

		body->il_size = NO_VALUE;
		sql_read(row, &body->id, &body->method, &body->module, &body->il_size, &body->flags,
			 &body->file, &body->line, &body->end_line);
	}
	return body;
}

const struct stored_body *body_in_build(struct reader *reader, int64_t build, int64_t method)
{
	int64_t id = reader_select(reader,
				   "SELECT y.id FROM body y CROSS JOIN build_module m"
				   " ON m.build = ?1 AND m.module = y.module WHERE y.method = ?2",
				   build, method);

	return id ? stored_body(reader, id) : NULL;
}

static struct stored_calls read_calls(struct reader *reader, const struct stored_body *body)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT target, nth, il_offset, flags, iif(line IS NULL, NULL, coalesce(file, ?2)),"
		" line, col, end_line, end_col FROM call WHERE body = ?1 ORDER BY il_offset",
		body->id, body->file);
	struct stored_call call = { .site.caller = body->method };
	struct stored_calls calls = { 0 };
	AUTO_ARENA struct arena scratch = { 0 };

	while (sql_read(rows, &call.site.target, &call.site.nth, &call.il_offset, &call.flags,
			&call.file, &call.statement.start.line, &call.statement.start.column,
			&call.statement.end.line, &call.statement.end.column))
		LIST_ADD(&scratch, calls, call);
	/* An analysis holds all the calls of a build, so the list's spare room is not kept. */
	calls.items = arena_memdup(reader_arena(reader), calls.items, calls.count * sizeof(call));
	return calls;
}

struct stored_calls body_calls(struct reader *reader, const struct stored_body *body)
{
	struct cached_body *cached = (struct cached_body *)body;

	if (!cached->calls_are_read)
		cached->calls = read_calls(reader, body);
	cached->calls_are_read = true;
	return cached->calls;
}

static int compare_offset(const void *offset, const void *call)
{
	return *(const int *)offset - ((const struct stored_call *)call)->il_offset;
}

const struct stored_call *call_at(struct reader *reader, const struct stored_body *body,
				  int il_offset)
{
	struct stored_calls calls = body_calls(reader, body);

	if (calls.count == 0)
		return NULL;
	return bsearch(&il_offset, calls.items, calls.count, sizeof(*calls.items), compare_offset);
}

int count_calls(struct reader *reader, const struct stored_body *body, int64_t target)
{
	struct stored_calls calls = body_calls(reader, body);
	int count = 0;

	LIST_FOREACH (call, calls)
		count += call->site.target == target;
	return count;
}

const char *file_path(struct reader *reader, int64_t file)
{
	return reader_cached_text(reader, CACHED_PATHS, "SELECT path FROM file WHERE id = ?1",
				  file);
}

const char *reason_text(struct reader *reader, int64_t reason)
{
	return reader_cached_text(reader, CACHED_REASONS, "SELECT text FROM reason WHERE id = ?1",
				  reason);
}

int64_t find_reason(struct reader *reader, const char *text)
{
	if (!text)
		return 0;
	return reader_select(reader, "SELECT id FROM reason WHERE text = ?1", text) ?: NO_VALUE;
}

const char *instantiation_text(struct reader *reader, int64_t instantiation)
{
	return reader_cached_text(reader, CACHED_INSTANTIATIONS,
				  "SELECT arguments FROM instantiation WHERE id = ?1",
				  instantiation);
}
