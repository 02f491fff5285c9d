#include "store/write/code.h"

#include "common/compress.h"
#include "common/hash.h"
#include "store/write/internal.h"

#define NAME_CACHE_MAX 16384
#define METHOD_FILTER_BITS 256

static void *cached(struct map *cache, struct span key, size_t size)
{
	if (map_count(cache) >= NAME_CACHE_MAX)
		map_free(cache);
	return map_ensure(cache, key.data, key.size, size, NULL);
}

static int64_t reason_row(struct store *store, const char *text)
{
	static const char find[] = "SELECT id FROM reason WHERE text = ?";
	int64_t id = store_select(store, find, text);

	if (id)
		return id;
	if (store_select(store, "SELECT count(*) FROM reason") >= STORE_REASONS_MAX)
		text = STORE_SURPLUS_REASON;
	return store_find_or_insert(store, find, "INSERT INTO reason (text) VALUES (?)",
				    SQL_VALUES(text));
}

int64_t store_reason(struct store *store, const char *text)
{
	if (!text)
		return 0;

	int64_t *id = cached(&store->reasons, span_of_text(text), sizeof(*id));
	if (!*id)
		*id = reason_row(store, text);
	return *id;
}

int64_t store_instantiation(struct store *store, const char *arguments)
{
	if (!arguments)
		return 0;

	int64_t *id = cached(&store->instantiations, span_of_text(arguments), sizeof(*id));
	if (!*id)
		*id = store_find_or_insert(
			store, "SELECT id FROM instantiation WHERE arguments = ?",
			"INSERT INTO instantiation (arguments) VALUES (?)", SQL_VALUES(arguments));
	return sweep_keep(store->sweep, MARK_INSTANTIATION, *id);
}

static int64_t assembly_id(struct store *store, const char *name)
{
	if (!name)
		return 0;
	return store_find_or_insert(store, "SELECT id FROM assembly WHERE name = ?",
				    "INSERT INTO assembly (name) VALUES (?)", SQL_VALUES(name));
}

/* Most methods of a new build are new, and the filter spares looking for those first. */
struct cached_type {
	int64_t id;
	uint8_t methods[METHOD_FILTER_BITS / 8]; /* by hash; a clear bit has no stored method */
};

static struct cached_type *cached_type(struct store *store, const char *assembly, const char *name)
{
	AUTO_BUFFER struct buffer key = { 0 };

	buffer_add(&key, name, strlen(name) + 1);
	if (assembly)
		buffer_add(&key, assembly, strlen(assembly) + 1);

	struct cached_type *type = cached(&store->types, buffer_span(&key), sizeof(*type));
	if (type->id)
		return type;

	struct sql_values row = SQL_VALUES(name, sql_id(assembly_id(store, assembly)));
	type->id = sql_first_number(store_connection(store),
				    "SELECT id FROM type WHERE name = ? AND assembly IS ?", row);
	if (type->id)
		memset(type->methods, 0xff, sizeof(type->methods));
	else
		type->id = store_insert_with(
			store, "INSERT INTO type (name, assembly) VALUES (?, ?)", row);
	return type;
}

/* Adds the method to the filter. False if it is certainly not stored yet. */
static bool note_method(struct cached_type *type, const struct method_name *method)
{
	uint64_t hash =
		hash_fast(method->name, strlen(method->name)) ^ (uint64_t)method->signature_hash;
	uint8_t *byte = &type->methods[hash % METHOD_FILTER_BITS / 8];
	uint8_t bit = 1u << (hash % 8);
	bool was_set = *byte & bit;

	*byte |= bit;
	return was_set;
}

int64_t store_method(struct store *store, const char *assembly, const struct method_name *method)
{
	static const char find[] =
		"SELECT id FROM method INDEXED BY method_by_name"
		" WHERE name = ?2 COLLATE NOCASE AND type = ?1 AND signature_hash = ?5"
		" AND +name = ?2 AND signature = ?3 AND part = ?4";
	static const char add[] = "INSERT INTO method (type, name, signature, part, signature_hash)"
				  " VALUES (?, ?, ?, ?, ?)";
	struct cached_type *type = cached_type(store, assembly, method->type);
	struct sql_values row = SQL_VALUES(type->id, method->name, method->signature, method->part,
					   method->signature_hash);
	int64_t id = note_method(type, method) ? store_find_or_insert(store, find, add, row)
					       : store_insert_with(store, add, row);

	return sweep_keep(store->sweep, MARK_METHOD, id);
}

int64_t store_unresolved_body(struct store *store, int64_t method)
{
	int64_t id = store_find_or_insert(
		store, "SELECT id FROM body WHERE method = ? AND module IS NULL",
		"INSERT INTO body (method, flags) VALUES (?, 0)", SQL_VALUES(method));

	return sweep_keep(store->sweep, MARK_BODY, id);
}

int64_t store_module(struct store *store, int64_t build, const struct module_record *module,
		     uint32_t *flags)
{
	int64_t id = store_find_or_insert(
		store, "SELECT id FROM module WHERE hash = ?",
		"INSERT INTO module (hash, assembly, flags, no_lines) VALUES (?, ?, ?, ?)",
		SQL_VALUES(module->hash, assembly_id(store, module->assembly), module->flags,
			   module->no_lines));

	store_insert(store, "INSERT OR IGNORE INTO build_module VALUES (?, ?)", build, id);
	*flags = (uint32_t)store_select(store, "SELECT flags FROM module WHERE id = ?", id);
	return id;
}

void store_module_scanned(struct store *store, int64_t module)
{
	store_run(store, "UPDATE module SET flags = flags | ? WHERE id = ?", MODULE_SCANNED,
		  module);
}

int64_t store_find_file(struct store *store, int64_t module, const char *path)
{
	return store_select(store, "SELECT id FROM file WHERE module = ? AND path = ?", module,
			    path);
}

int64_t store_file(struct store *store, const struct file_record *file, bool *is_new)
{
	int64_t id = store_find_file(store, file->module, file->path);

	*is_new = id == 0;
	if (id)
		return id;
	return store_insert(store, "INSERT INTO file (module, path, link) VALUES (?, ?, ?)",
			    file->module, file->path, file->link);
}

int64_t store_find_file_without_text(struct store *store, int64_t module, const char *path)
{
	return store_select(store,
			    "SELECT id FROM file WHERE module = ? AND path = ? AND text IS NULL",
			    module, path);
}

void store_file_text(struct store *store, int64_t file, struct span text)
{
	uint8_t digest[SHA256_SIZE];

	hash_sha256(text, digest);

	struct span hash = span_of(digest, sizeof(digest));
	int64_t id = store_select(store, "SELECT id FROM source_text WHERE hash = ?", hash);
	if (!id) {
		AUTO_BUFFER struct buffer deflated = { 0 };

		compress_bytes(COMPRESSION_DEFLATE, text, &deflated);
		id = store_insert(store,
				  "INSERT INTO source_text (hash, size, deflated) VALUES (?, ?, ?)",
				  hash, (int64_t)text.size, buffer_span(&deflated));
	}
	store_run(store, "UPDATE file SET text = ?, no_text = NULL WHERE id = ?", id, file);
}

void store_file_no_text(struct store *store, int64_t file, const char *cause)
{
	store_run(store, "UPDATE file SET no_text = ? WHERE id = ?", cause, file);
}

bool store_find_body(struct store *store, int64_t module, uint32_t token, struct body_row *found)
{
	AUTO_SQL struct sql *row = store_query(
		store, "SELECT id, method, flags FROM body WHERE module = ? AND token = ?", module,
		token);

	if (!sql_read(row, &found->id, &found->method, &found->flags))
		return false;
	sweep_keep(store->sweep, MARK_METHOD, found->method);
	return true;
}

int64_t store_add_body(struct store *store, const struct body_record *body)
{
	return store_insert(
		store,
		"INSERT INTO body (method, module, token, il_size, flags, file, line, end_line,"
		" compiled_name) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		body->method, sql_id(body->module), sql_id(body->token),
		sql_int_if(body->has_il, body->il_size), body->flags, sql_id(body->source.file),
		sql_id(body->source.line), sql_id(body->source.end_line), body->compiled_name);
}

void store_add_calls(struct store *store, int64_t body, const struct call_record *calls,
		     size_t count)
{
	for (const struct call_record *call = calls; call < calls + count; call++) {
		const struct source_range *source = &call->source;
		const struct bulk_row row = { {
			body,
			call->il_offset,
			call->target,
			call->nth,
			call->flags,
			bulk_id(source->file),
			bulk_id(source->line),
			bulk_id(source->column),
			bulk_id(source->end_line),
			bulk_id(source->end_column),
		} };

		store_queue_call(store, &row);
	}
}

void store_body_calls_listed(struct store *store, int64_t body)
{
	store_run(store, "UPDATE body SET flags = flags | ? WHERE id = ?", BODY_CALLS_LISTED, body);
}

void store_add_listing(struct store *store, int64_t body, struct span packed)
{
	store_insert(store, "INSERT OR IGNORE INTO listing VALUES (?, ?)", body, packed);
}

void store_token_name(struct store *store, int64_t module, uint32_t token, const char *name)
{
	store_insert(store, "INSERT OR IGNORE INTO token_name VALUES (?, ?, ?)", module, token,
		     name);
}
