/* The source files of a Portable PDB: their paths, checksums, embedded text and Source Link. */
#include "dotnet/assembly/pdb_private.h"

#include "common/compress.h"
#include "common/utf.h"

#include <ctype.h>
#include <jansson.h>
#include <strings.h>

#define PATHS_SIZE_MAX (64U << 20)
#define SOURCE_LINK_SIZE_MAX (1U << 20)

/* GUIDs as stored: their first three fields are little-endian. */
#define GUID_SHA1 "\xec\x16\x18\xff\x5e\xaa\x10\x4d\x87\xf7\x6f\x49\x63\x83\x34\x60"
#define GUID_SHA256 "\x0f\xd0\x29\x88\xb8\x11\x13\x42\x87\x8b\x77\x0e\x85\x97\xac\x16"
#define GUID_EMBEDDED_SOURCE "\x1b\x57\x8a\x0e\x26\x69\x6e\x46\xb4\xad\x8a\xb0\x46\x11\xf5\xfe"
#define GUID_SOURCE_LINK "\x56\x05\x11\xcc\x91\xa0\x38\x4d\x9f\xec\x25\xab\x9a\x35\x1a\x6a"

static bool guid_is(const struct metadata *md, uint32_t row, unsigned column, const char *guid)
{
	return span_equal(metadata_guid(md, row, column), span_of(guid, GUID_SIZE));
}

/* A CustomDebugInformation row, or 0. */
static uint32_t find_information(const struct metadata *md, uint32_t parent, const char *kind)
{
	struct token_range rows =
		metadata_find(md, TABLE_CUSTOM_DEBUG_INFORMATION, COL_DEBUG_INFO_PARENT, parent);

	for (uint32_t row = rows.first; row < rows.end; row++) {
		if (guid_is(md, row, COL_DEBUG_INFO_KIND, kind))
			return row;
	}
	return 0;
}

/* "Document Name Blob": a separator, then the blobs of the parts that it joins. */
static bool read_path(const struct metadata *md, uint32_t document, struct buffer *path)
{
	struct span in = metadata_blob(md, document, COL_DOCUMENT_NAME);
	uint8_t separator;

	if (in.size > PDB_PATH_MAX || !span_u8(&in, &separator) || separator > 0x7f)
		return false;
	for (bool first = true; in.size > 0; first = false) {
		uint32_t offset;

		if (!blob_unsigned(&in, &offset))
			return false;

		struct span part = metadata_blob_at(md, offset);
		if (path->size + part.size > PDB_PATH_MAX)
			return false;
		if (!first && separator)
			buffer_add_char(path, (char)separator);
		buffer_add_valid_utf8(path, part);
	}
	return true;
}

static void add_link(struct pdb *pdb, const char *pattern, const char *url)
{
	const char *star = strchr(pattern, '*');

	/* Other schemes are of no use to a reader, and a page must not link to a script. */
	if (!url || (strncasecmp(url, "https://", 8) != 0 && strncasecmp(url, "http://", 7) != 0))
		return;
	if ((star && star[1] != '\0') || !star != !strchr(url, '*') || strlen(url) > PDB_PATH_MAX)
		return;
	pdb->links[pdb->n_links++] = (struct pdb_source_link){
		.path = arena_strndup(&pdb->arena, pattern, strcspn(pattern, "*")),
		.url = arena_strdup(&pdb->arena, url),
		.wildcard = star != NULL,
	};
}

/* {"documents": {"/src/PREFIX*": "https://host/PREFIX*"}}. Anything else means no links. */
static void read_links(struct pdb *pdb)
{
	const struct metadata *md = &pdb->metadata;
	uint32_t row = find_information(md, token_make(TABLE_MODULE, 1), GUID_SOURCE_LINK);
	AUTO_BUFFER struct buffer room = { 0 };
	struct span text = utf8_of_file(metadata_blob(md, row, COL_DEBUG_INFO_VALUE), &room);
	const char *pattern;
	json_t *url;

	if (text.size == 0 || text.size > SOURCE_LINK_SIZE_MAX)
		return;

	json_auto_t *root = json_loadb((const char *)text.data, text.size, 0, NULL);
	json_t *documents = json_object_get(root, "documents");
	pdb->links = arena_alloc(&pdb->arena, json_object_size(documents) * sizeof(*pdb->links));
	json_object_foreach(documents, pattern, url)
	{
		add_link(pdb, pattern, json_string_value(url));
	}
}

int pdb_index_sources(struct pdb *pdb, struct error *error)
{
	const struct metadata *md = &pdb->metadata;
	uint32_t count = pdb_document_count(pdb);
	AUTO_BUFFER struct buffer path = { 0 };

	pdb->documents = arena_alloc(&pdb->arena, ((size_t)count + 1) * sizeof(*pdb->documents));
	for (uint32_t row = 1; row <= count; row++) {
		uint32_t document = token_make(TABLE_DOCUMENT, row);

		buffer_clear(&path);
		if (!read_path(md, document, &path) || pdb->arena.size > PATHS_SIZE_MAX)
			return error_set(error, -EBADMSG,
					 "the PDB is damaged: a source file's path is invalid");
		pdb->documents[row] = (struct pdb_document_entry){
			.path = arena_strdup(&pdb->arena, buffer_text(&path)),
			.embedded = find_information(md, document, GUID_EMBEDDED_SOURCE),
		};
	}
	read_links(pdb);
	return 0;
}

uint32_t pdb_document_count(const struct pdb *pdb)
{
	return metadata_rows(&pdb->metadata, TABLE_DOCUMENT);
}

bool pdb_document(const struct pdb *pdb, uint32_t document, struct pdb_document *ret)
{
	const struct metadata *md = &pdb->metadata;

	if (document == 0 || document > pdb_document_count(pdb))
		return false;

	uint32_t row = token_make(TABLE_DOCUMENT, document);
	*ret = (struct pdb_document){
		.path = pdb->documents[document].path,
		.checksum = metadata_blob(md, row, COL_DOCUMENT_HASH),
	};
	if (ret->checksum.size == SHA256_SIZE &&
	    guid_is(md, row, COL_DOCUMENT_ALGORITHM, GUID_SHA256))
		ret->checksum_kind = CHECKSUM_SHA256;
	else if (ret->checksum.size == SHA1_SIZE &&
		 guid_is(md, row, COL_DOCUMENT_ALGORITHM, GUID_SHA1))
		ret->checksum_kind = CHECKSUM_SHA1;
	return true;
}

bool pdb_document_matches(const struct pdb_document *document, struct span content)
{
	return document->checksum_kind != CHECKSUM_UNKNOWN &&
	       hash_matches(content, document->checksum);
}

/* The inflated size, or 0 for text that is stored as it is; then the text. */
static int unpack_source(struct span in, struct buffer *text, struct error *error)
{
	uint32_t size;

	if (!span_u32(&in, &size))
		return error_set(error, -EBADMSG, "the source embedded in the PDB is damaged");
	if (size > PDB_SOURCE_MAX || in.size > PDB_SOURCE_MAX)
		return error_set(error, -EFBIG, "the source embedded in the PDB is over %u MiB",
				 PDB_SOURCE_MAX >> 20);
	if (size == 0)
		buffer_add(text, in.data, in.size);
	else if (decompress_bytes(COMPRESSION_DEFLATE, in, size, text) < 0)
		return error_set(error, -EBADMSG,
				 "the source embedded in the PDB does not inflate");
	return 0;
}

int pdb_embedded_source(const struct pdb *pdb, uint32_t document, uint8_t **ret, size_t *ret_size,
			struct error *error)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct pdb_document description;

	if (!pdb_document(pdb, document, &description) || !pdb->documents[document].embedded)
		return error_set(error, -ENOENT, "the source is not embedded in the PDB");

	uint32_t row = pdb->documents[document].embedded;
	int r = unpack_source(metadata_blob(&pdb->metadata, row, COL_DEBUG_INFO_VALUE), &text,
			      error);
	if (r < 0)
		return r;
	if (!pdb_document_matches(&description, buffer_span(&text)))
		return error_set(error, -EBADMSG,
				 "the source embedded in the PDB does not match its checksum");
	*ret_size = text.size;
	*ret = (uint8_t *)buffer_take(&text);
	return 0;
}

/* Paths compare without regard to case, and the most specific pattern wins. */
static const struct pdb_source_link *find_link(const struct pdb *pdb, const char *path)
{
	const struct pdb_source_link *best = NULL;

	for (size_t i = 0; i < pdb->n_links; i++) {
		const struct pdb_source_link *link = &pdb->links[i];
		size_t length = strlen(link->path);

		if (strncasecmp(path, link->path, length) != 0)
			continue;
		if (!link->wildcard && path[length] == '\0')
			return link;
		if (link->wildcard && (!best || length > strlen(best->path)))
			best = link;
	}
	return best;
}

static void add_url_path(struct buffer *url, const char *path)
{
	for (; *path; path++) {
		unsigned char byte = (unsigned char)*path;

		if (byte == '\\')
			buffer_add_char(url, '/');
		else if ((byte < 0x80 && isalnum(byte)) || strchr("/-._~", byte))
			buffer_add_char(url, *path);
		else
			buffer_printf(url, "%%%02X", byte);
	}
}

char *pdb_source_link(const struct pdb *pdb, uint32_t document)
{
	AUTO_BUFFER struct buffer url = { 0 };
	struct pdb_document description;

	if (!pdb_document(pdb, document, &description))
		return NULL;

	const struct pdb_source_link *link = find_link(pdb, description.path);
	if (!link)
		return NULL;
	if (!link->wildcard)
		return xstrdup(link->url);

	size_t star = strcspn(link->url, "*");
	buffer_add(&url, link->url, star);
	add_url_path(&url, description.path + strlen(link->path));
	buffer_add_text(&url, link->url + star + 1);
	return buffer_take(&url);
}
