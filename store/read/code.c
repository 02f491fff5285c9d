#include "store/read/code.h"

#include "dotnet/assembly/paths.h"
#include "store/call_list.h"
#include "store/read/internal.h"

/* Past this many bodies their map misses the CPU's cache, and gets an array in front of it. */
#define MANY_BODIES 1000
#define RECENT_BODIES (1 << 16)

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

/* The methods `o` that are named as the method `m`, which is ?1, but for letter case. */
#define OVERLOADS                                                                                  \
	" FROM method m CROSS JOIN method o ON m.id = ?1 AND o.name = m.name COLLATE NOCASE"       \
	" AND o.type = m.type AND o.part = m.part"
#define BUILDS_WITH_IT                                                                             \
	" FROM body y CROSS JOIN build_module u ON y.method = o.id AND u.module = y.module"

int64_t lone_overload(struct reader *reader, int64_t method, int64_t build, int64_t other)
{
	return reader_select(reader,
			     "SELECT iif(count(*) = 1, min(o.id), 0)" OVERLOADS
			     " WHERE o.name = m.name"
			     " AND EXISTS (SELECT 1" BUILDS_WITH_IT " AND u.build = ?2)"
			     " AND NOT EXISTS (SELECT 1" BUILDS_WITH_IT " AND u.build = ?3)",
			     method, build, other);
}

int64_t count_overloads(struct reader *reader, int64_t build, int64_t method)
{
	return reader_select(reader,
			     "SELECT sum((SELECT count(*)" BUILDS_WITH_IT " AND u.build = ?2"
			     " CROSS JOIN module x ON x.id = y.module AND x.flags & ?3))" OVERLOADS,
			     method, build, MODULE_SCANNED);
}

const struct stored_module *stored_module(struct reader *reader, int64_t id)
{
	bool added;
	struct stored_module *module =
		map_ensure_id(&reader->caches[CACHED_MODULES], id, sizeof(*module), &added);

	if (added) {
		AUTO_SQL struct sql *row =
			reader_query(reader,
				     "SELECT a.name, m.flags, m.no_lines, m.version FROM module m"
				     " JOIN assembly a ON a.id = m.assembly WHERE m.id = ?1",
				     id);

		sql_read(row, &module->assembly, &module->flags, &module->no_lines,
			 &module->version);
	}
	return module;
}

struct ids build_modules(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, "SELECT module FROM build_module WHERE build = ?1", build);

	return reader_collect_ids(reader, rows);
}

static const struct stored_body *find_body(struct reader *reader, int64_t id)
{
	bool added;
	struct stored_body *body = map_ensure_id(&reader->caches[CACHED_BODIES], id,
						 sizeof(struct cached_body), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(
			reader,
			"SELECT id, method, module, coalesce(il_size, -1), flags, file, line, end_line,"
			" token FROM body WHERE id = ?1",
			id);

		body->il_size = NO_VALUE;
		body->index = map_count(&reader->caches[CACHED_BODIES]) - 1;
		sql_read(row, &body->id, &body->method, &body->module, &body->il_size, &body->flags,
			 &body->file, &body->line, &body->end_line, &body->token);
	}
	return body;
}

const struct stored_body *stored_body(struct reader *reader, int64_t id)
{
	if (map_count(&reader->caches[CACHED_BODIES]) < MANY_BODIES)
		return find_body(reader, id);
	if (!reader->recent_bodies)
		reader->recent_bodies = (const struct stored_body **)arena_alloc(
			reader_arena(reader), RECENT_BODIES * sizeof(void *));

	const struct stored_body **recent = &reader->recent_bodies[(uint64_t)id % RECENT_BODIES];
	if (!*recent || (*recent)->id != id)
		*recent = find_body(reader, id);
	return *recent;
}

const struct stored_body *body_in_build(struct reader *reader, int64_t build, int64_t method)
{
	int64_t id = reader_select(reader,
				   "SELECT y.id FROM body y CROSS JOIN build_module m"
				   " ON m.build = ?1 AND m.module = y.module WHERE y.method = ?2",
				   build, method);

	return id ? stored_body(reader, id) : NULL;
}

bool body_is_in_framework(struct reader *reader, const struct stored_body *body)
{
	const char *assembly = stored_module(reader, body->module)->assembly;

	return assembly && !(body->flags & BODY_OWN) && is_framework_assembly_name(assembly);
}

const struct stored_body *sole_body_in_build(struct reader *reader, int64_t build, int64_t method)
{
	int64_t id =
		reader_select(reader,
			      "SELECT iif(count(DISTINCT y.il_size) > 1, 0, min(y.id)) FROM body y"
			      " CROSS JOIN build_module m ON m.build = ?1 AND m.module = y.module"
			      " WHERE y.method = ?2",
			      build, method);

	return id ? stored_body(reader, id) : NULL;
}

static struct stored_calls read_calls(struct reader *reader, const struct stored_body *body)
{
	AUTO_ARENA struct arena scratch = { 0 };
	const struct call_records records = call_list_read(&reader->sql, body->id, &scratch);
	struct stored_calls calls = { 0 };

	calls.items = arena_alloc(reader_arena(reader), records.count * sizeof(*calls.items));
	LIST_FOREACH (record, records) {
		const struct source_range *source = &record->source;

		calls.items[calls.count++] = (struct stored_call){
			.site = { body->method, record->target, record->nth },
			.il_offset = (int)record->il_offset,
			.flags = record->flags,
			.file = source->line ? source->file ?: body->file : 0,
			.statement = { { source->line, source->column },
				       { source->end_line, source->end_column } },
			.index = reader->calls_read++,
		};
	}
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
