#include "store/write/code.h"

#include "common/compress.h"
#include "common/hash.h"
#include "store/write/internal.h"
#include "store/write/listings.h"

#define NAME_CACHE_MAX 4096
#define PAGE_BODIES 64
#define BODY_PAGES_MAX 2048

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
		SQL_VALUES(module->hash, store_assembly(store, module->assembly), module->flags,
			   module->no_lines));

	/* A module from format 1 gets these when it is next seen. */
	store_run(store,
		  "UPDATE module SET version = ?, content = ? WHERE id = ? AND content IS NULL",
		  module->version, module->content, id);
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
	return store_insert(
		store,
		"INSERT INTO file (module, path, link, checksum) VALUES (?, ?, ?, nullif(?, x''))",
		file->module, file->path, file->link, file->checksum);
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

/* The bodies of neighbouring tokens, which one statement reads. One that is not stored has id 0. */
struct body_page {
	struct body_row bodies[PAGE_BODIES];
};

static void read_page(struct store *store, int64_t module, int64_t first, struct body_page *page)
{
	AUTO_SQL struct sql *rows = store_query(store,
						"SELECT token, id, method, flags FROM body"
						" WHERE module = ?1 AND token >= ?2 AND token < ?3",
						module, first, first + PAGE_BODIES);
	struct body_row body;
	uint32_t token;

	while (sql_read(rows, &token, &body.id, &body.method, &body.flags))
		page->bodies[token % PAGE_BODIES] = body;
}

/* The result lasts until the next call. On a halted connection, a page would seem empty. */
static struct body_row *cached_body(struct store *store, int64_t module, uint32_t token)
{
	struct map *pages = &store->code.body_pages;
	const int64_t key[] = { module, token - token % PAGE_BODIES };
	bool added;

	if (map_count(pages) >= BODY_PAGES_MAX)
		map_free(pages);

	struct body_page *page = map_ensure(pages, key, sizeof(key), sizeof(*page), &added);
	if (added)
		read_page(store, module, key[1], page);
	return &page->bodies[token % PAGE_BODIES];
}

bool store_find_body(struct store *store, int64_t module, uint32_t token, struct body_row *found)
{
	if (store->sql.halted)
		return false;

	const struct body_row *body = cached_body(store, module, token);
	if (!body->id)
		return false;
	*found = *body;
	sweep_keep(store->sweep, MARK_METHOD, found->method);
	return true;
}

int64_t store_add_body(struct store *store, const struct body_record *body)
{
	int64_t id = store_insert(
		store,
		"INSERT INTO body (method, module, token, il_size, flags, file, line, end_line,"
		" compiled_name) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		body->method, sql_id(body->module), sql_id(body->token),
		sql_int_if(body->has_il, body->il_size), body->flags, sql_id(body->source.file),
		sql_id(body->source.line), sql_id(body->source.end_line), body->compiled_name);

	if (id)
		*cached_body(store, body->module, body->token) =
			(struct body_row){ id, body->method, body->flags };
	return id;
}

void store_body_calls_listed(struct store *store, int64_t module, uint32_t token)
{
	if (store->sql.halted)
		return;

	struct body_row *body = cached_body(store, module, token);

	body->flags |= BODY_CALLS_LISTED;
	store_run(store, "UPDATE body SET flags = flags | ? WHERE id = ?", BODY_CALLS_LISTED,
		  body->id);
}

void store_write_code(struct store *store)
{
	store_write_methods(store);
	store_write_listings(store);
}

void store_forget_code(struct store *store)
{
	store_write_code(store);
	store_forget_methods(store);
	map_free(&store->code.body_pages);
}
