/* Opens a Portable PDB, and proves that it belongs to its assembly. */
#include "dotnet/assembly/pdb_private.h"

#include "common/compress.h"

#define WINDOWS_PDB_MAGIC "Microsoft C/C++ "
#define VARIABLE_HIDDEN 0x1

void pdb_free(struct pdb *pdb)
{
	if (!pdb)
		return;
	arena_free(&pdb->arena);
	free(pdb->bytes);
	free(pdb);
}

static int refuse_windows_pdb(struct error *error)
{
	return error_set(error, -ENOTSUP,
			 "it is a Windows PDB; build with <DebugType>portable</DebugType>");
}

static int refuse_size(struct error *error)
{
	return error_set(error, -EFBIG, "the PDB is over %u MiB", PDB_SIZE_MAX >> 20);
}

/* The compiler hashes the file before it fills the id in, so this hashes zeros in its place. */
static void hash_content(struct pdb *pdb)
{
	static const uint8_t no_id[PDB_ID_SIZE];
	size_t id_at = (size_t)(pdb->metadata.pdb.data - pdb->bytes);
	size_t rest_at = id_at + PDB_ID_SIZE;
	struct hasher hasher = hash_begin();

	hash_add(&hasher, pdb->bytes, id_at);
	hash_add(&hasher, no_id, sizeof(no_id));
	hash_add(&hasher, pdb->bytes + rest_at, pdb->size - rest_at);
	hash_finish(&hasher, pdb->hash, sizeof(pdb->hash));
}

static int check_belongs(struct pdb *pdb, const struct assembly *assembly, struct error *error)
{
	const struct pdb_reference *reference = &assembly->pdb;
	uint32_t n_methods = metadata_rows(&pdb->metadata, TABLE_METHOD_DEBUG_INFORMATION);

	if (pdb->metadata.pdb.size < PDB_ID_SIZE)
		return error_set(error, -EBADMSG, "the PDB is damaged: it has no id");
	if (!reference->present)
		return error_set(error, -ESTALE, "the assembly was built without a PDB");
	if (!span_starts_with(pdb->metadata.pdb, span_of(reference->id, PDB_ID_SIZE)))
		return error_set(error, -ESTALE, "the PDB is from another build of the assembly");

	hash_content(pdb);
	if (reference->has_checksum && memcmp(pdb->hash, reference->checksum, SHA256_SIZE) != 0)
		return error_set(error, -EBADMSG,
				 "the PDB is damaged: its checksum is not the one in the assembly");
	/* A tool that rewrites IL and leaves the PDB alone would make every line wrong. */
	if (n_methods != 0 && n_methods != metadata_rows(&assembly->metadata, TABLE_METHOD_DEF))
		return error_set(error, -ESTALE,
				 "the assembly was rewritten after its PDB was made");
	return 0;
}

/* Takes over `bytes`. */
static int open_bytes(uint8_t *bytes, size_t size, const struct assembly *assembly,
		      struct pdb **ret, struct error *error)
{
	CLEANUP(pdb_freep) struct pdb *pdb = xcalloc(1, sizeof(*pdb));
	struct span content = span_of(bytes, size);

	pdb->bytes = bytes;
	pdb->size = size;
	if (span_starts_with(content, span_of_text(WINDOWS_PDB_MAGIC)))
		return refuse_windows_pdb(error);

	int r = metadata_parse(content, &pdb->metadata, error);
	if (r < 0) {
		error_prefix(error, "the PDB is truncated or damaged");
		return -EBADMSG;
	}
	r = check_belongs(pdb, assembly, error);
	if (r < 0)
		return r;
	r = pdb_index_sources(pdb, error);
	if (r < 0)
		return r;
	*ret = TAKE(pdb);
	return 0;
}

int pdb_open(const struct image *pdb_file, const struct assembly *assembly, struct pdb **ret,
	     struct error *error)
{
	uint8_t *bytes;

	if (pdb_file->size > PDB_SIZE_MAX)
		return refuse_size(error);
	int r = image_read_new(pdb_file, 0, pdb_file->size, &bytes, "content", error);
	if (r < 0)
		return r;
	return open_bytes(bytes, pdb_file->size, assembly, ret, error);
}

int pdb_open_embedded(const struct image *assembly_file, const struct assembly *assembly,
		      struct pdb **ret, struct error *error)
{
	const struct pdb_reference *reference = &assembly->pdb;
	AUTO_BUFFER struct buffer plain = { 0 };
	AUTO_FREE uint8_t *packed = NULL;
	uint32_t size;

	if (reference->embedded_size == 0)
		return error_set(error, -ENOENT, "the assembly has no embedded PDB");
	if (reference->embedded_size > PDB_SIZE_MAX)
		return refuse_size(error);
	int r = image_read_new(assembly_file, reference->embedded_offset, reference->embedded_size,
			       &packed, "embedded PDB", error);
	if (r < 0)
		return r;

	struct span in = span_of(packed, reference->embedded_size);
	if (!span_starts_with(in, span_of_text("MPDB")) || !span_skip(&in, 4) ||
	    !span_u32(&in, &size))
		return error_set(error, -EBADMSG, "the embedded PDB is damaged: it has no header");
	if (size > PDB_SIZE_MAX)
		return refuse_size(error);
	if (decompress_bytes(COMPRESSION_DEFLATE, in, size, &plain) < 0 || plain.size != size)
		return error_set(error, -EBADMSG,
				 "the embedded PDB is damaged: it does not inflate");
	return open_bytes(xrealloc(buffer_take(&plain), size), size, assembly, ret, error);
}

const uint8_t *pdb_hash(const struct pdb *pdb)
{
	return pdb->hash;
}

const char *pdb_local_name(const struct pdb *pdb, uint32_t method, uint32_t slot)
{
	const struct metadata *md = &pdb->metadata;
	struct token_range scopes = metadata_find(md, TABLE_LOCAL_SCOPE, COL_SCOPE_METHOD, method);

	for (uint32_t scope = scopes.first; scope < scopes.end; scope++) {
		struct token_range variables = metadata_list(md, scope, COL_SCOPE_VARIABLES);

		for (uint32_t variable = variables.first; variable < variables.end; variable++) {
			if (metadata_number(md, variable, COL_VARIABLE_INDEX) != slot)
				continue;

			const char *name = metadata_string(md, variable, COL_VARIABLE_NAME);
			bool hidden =
				metadata_number(md, variable, COL_VARIABLE_FLAGS) & VARIABLE_HIDDEN;
			/* Closures are visible to debuggers, as CS$<>8__locals0. */
			return hidden || !*name || strchr(name, '$') ? NULL : name;
		}
	}
	return NULL;
}
