#include "store/read/sources.h"

#include "common/compress.h"
#include "store/listing_block.h"
#include "store/read/code.h"
#include "store/read/internal.h"

/* Keeps the block's listings and names until the read ends. */
static bool cache_block(struct reader *reader, int64_t module, struct span packed)
{
	AUTO_BUFFER struct buffer room = { 0 };
	struct unpacked_block block;
	struct span listing;
	const char *name;
	uint32_t token;

	if (!listing_block_unpack(packed, &room, &block))
		return false;
	block.listings.data =
		arena_memdup(reader_arena(reader), block.listings.data, block.listings.size);
	block.names.data = arena_memdup(reader_arena(reader), block.names.data, block.names.size);
	while (listing_block_next(&block, &listing))
		*(struct span *)map_ensure_id(&reader->caches[CACHED_LISTINGS], block.body,
					      sizeof(listing), NULL) = listing;
	while (listing_block_next_name(&block, &token, &name)) {
		const int64_t key[] = { module, token };

		*(const char **)map_ensure(&reader->caches[CACHED_TOKEN_NAMES], key, sizeof(key),
					   sizeof(name), NULL) = name;
	}
	return true;
}

/* False if the block that would have the body's listing is damaged. */
static bool read_block(struct reader *reader, const struct stored_body *body)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT packed FROM listing_block WHERE module = ?1 AND last_body >= ?2"
		" ORDER BY last_body LIMIT 1",
		body->module, body->id);
	struct span packed;

	return !sql_read(row, &packed) || cache_block(reader, body->module, packed);
}

int stored_listing(struct reader *reader, int64_t body, struct listing *listing)
{
	struct map *listings = &reader->caches[CACHED_LISTINGS];

	if (!map_find_id(listings, body) && !read_block(reader, stored_body(reader, body)))
		return -EBADMSG;

	const struct span *packed = map_ensure_id(listings, body, sizeof(*packed), NULL);
	if (!packed->data)
		return -ENOENT;
	return listing_unpack(*packed, reader_arena(reader), listing) ? 0 : -EBADMSG;
}

const char *stored_token_name(struct reader *reader, int64_t module, uint32_t token)
{
	const int64_t key[] = { module, token };
	const char *const *name = map_find(&reader->caches[CACHED_TOKEN_NAMES], key, sizeof(key));

	return name ? *name : NULL;
}

struct stored_source read_source(struct reader *reader, int64_t file)
{
	AUTO_SQL struct sql *row =
		reader_query(reader,
			     "SELECT f.link, f.no_text, s.id IS NOT NULL, s.deflated FROM file f"
			     " LEFT JOIN source_text s ON s.id = f.text WHERE f.id = ?1",
			     file);
	AUTO_BUFFER struct buffer text = { 0 };
	struct stored_source source = { 0 };
	struct span deflated;
	bool has_text;

	if (!sql_read(row, &source.link, &source.no_text, &has_text, &deflated)) {
		source.no_text = "the source file is not known";
	} else if (!has_text) {
		source.no_text = source.no_text ?: "source is kept only for own code";
	} else if (decompress_bytes(COMPRESSION_DEFLATE, deflated, SOURCE_SIZE_MAX, &text) < 0) {
		source.no_text = "the stored source is damaged";
	} else {
		source.no_text = NULL;
		source.text = source_text_split(buffer_span(&text), reader_arena(reader));
	}
	return source;
}

int64_t newest_build_with_file(struct reader *reader, struct search_scope scope, int64_t file)
{
	return reader_select(reader,
			     "SELECT b.id FROM file f CROSS JOIN build b CROSS JOIN build_module m"
			     " ON m.build = b.id AND m.module = f.module WHERE f.id = ?1"
			     " AND ?2 IN (0, b.service) AND ?3 IN (0, b.id)"
			     " ORDER BY " LATEST_FIRST " LIMIT 1",
			     file, scope.service, scope.build);
}

#define LIST_FILES(order)                                                                          \
	"SELECT f.id, f.path, (SELECT name FROM assembly WHERE id = o.assembly),"                  \
	" f.text IS NOT NULL, f.link FROM file f CROSS JOIN module o ON o.id = f.module"           \
	" WHERE f.id > ?1 AND f.id < ?2 AND o.flags & ?3 = ?3 AND +o.id IN"                        \
	"  (SELECT module FROM build_module WHERE build IN"                                        \
	"   (SELECT id FROM build WHERE ?4 IN (0, service) AND ?5 IN (0, id)))"                    \
	" ORDER BY f.id " order " LIMIT ?6"

struct stored_files list_files(struct reader *reader, const struct filter *filter,
			       const struct page *page)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader, page->descending ? LIST_FILES("DESC") : LIST_FILES("ASC"),
		page->descending ? 0 : page->after[0],
		page->descending && page->continued ? page->after[0] : INT64_MAX,
		filter->own ? MODULE_OWN : 0, filter->service, filter->build, page->limit + 1);
	struct stored_files files = { 0 };
	struct stored_file file;

	while (sql_read(rows, &file.id, &file.path, &file.assembly, &file.has_text, &file.link))
		LIST_ADD(reader_arena(reader), files, file);
	return files;
}

struct texts missing_source_causes(struct reader *reader, int64_t module)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT DISTINCT no_text FROM file WHERE module = ?1 AND no_text IS NOT NULL",
		module);
	struct texts causes = { 0 };

	for (const char *cause; sql_read(rows, &cause);)
		LIST_ADD(reader_arena(reader), causes, cause);
	return causes;
}

bool module_has_files(struct reader *reader, int64_t module)
{
	return reader_select(reader, "SELECT 1 FROM file WHERE module = ?1", module);
}
