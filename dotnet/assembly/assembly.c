#include "dotnet/assembly/assembly.h"

#include "common/hash.h"
#include "common/utf.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/method_bodies.h"
#include "dotnet/assembly/owners.h"
#include "dotnet/assembly/pe.h"
#include "dotnet/assembly/type_index.h"

void assembly_free(struct assembly *assembly)
{
	if (!assembly)
		return;
	method_bodies_free(assembly->bodies);
	free(assembly->types);
	free(assembly->metadata.owners);
	free(assembly->metadata_bytes);
	free(assembly->pdb.path);
	free(assembly->name);
	free(assembly);
}

/*
 * The runtime reads the bytes after the prolog alike for both of the attribute's constructors:
 * (tracking, optimiser off), or the flags Default (0x1) and DisableOptimizations (0x100).
 */
static bool is_debug_build(const struct metadata *md)
{
	struct span value;
	uint8_t tracking;
	uint8_t optimiser_off;

	return metadata_attribute(md, token_make(TABLE_ASSEMBLY, 1), "System.Diagnostics",
				  "DebuggableAttribute", &value) &&
	       span_skip(&value, 2) && span_u8(&value, &tracking) &&
	       span_u8(&value, &optimiser_off) && (tracking & 1) && optimiser_off;
}

static int read_identity(struct assembly *assembly, struct error *error)
{
	const struct metadata *md = &assembly->metadata;
	const char *name = metadata_string(md, token_make(TABLE_ASSEMBLY, 1), COL_ASSEMBLY_NAME);
	struct span mvid = metadata_guid(md, token_make(TABLE_MODULE, 1), COL_MODULE_MVID);

	if (metadata_rows(md, TABLE_ASSEMBLY) == 0)
		return error_set(error, -ENOEXEC, "not a .NET assembly: it has no manifest");
	assembly->name = text_of_utf8(span_of_text(name));
	if (!*assembly->name || strlen(assembly->name) >= ASSEMBLY_NAME_MAX ||
	    !span_copy(&mvid, assembly->mvid, GUID_SIZE))
		return error_set(error, -EBADMSG, "damaged assembly: its name or id is invalid");
	return 0;
}

static void hash_content(struct assembly *assembly, struct span metadata)
{
	const struct pdb_reference *pdb = &assembly->pdb;
	struct span il = buffer_span(&assembly->bodies->bytes);
	uint64_t numbers[] = {
		htole64(metadata.size),		htole64(il.size),
		htole64(assembly->entry_point), htole64(assembly->ready_to_run),
		htole64(pdb->portable),		htole64(pdb->embedded_offset),
		htole64(pdb->embedded_size),	htole64(pdb->has_checksum),
	};
	struct hasher hasher = hash_begin();

	hash_add(&hasher, numbers, sizeof(numbers));
	hash_add(&hasher, metadata.data, metadata.size);
	hash_add(&hasher, il.data, il.size);
	hash_add(&hasher, pdb->id, sizeof(pdb->id));
	hash_add(&hasher, pdb->checksum, sizeof(pdb->checksum));
	hash_add_text(&hasher, pdb->path);
	hash_finish(&hasher, assembly->hash, sizeof(assembly->hash));
}

static int read_parts(const struct image *image, const struct pe *pe, struct assembly *assembly,
		      struct error *error)
{
	int r = image_read_new(image, pe->metadata_offset, pe->metadata_size,
			       &assembly->metadata_bytes, "metadata", error);
	if (r < 0)
		return r;
	r = metadata_parse(span_of(assembly->metadata_bytes, pe->metadata_size),
			   &assembly->metadata, error);
	if (r < 0)
		return r;
	r = read_identity(assembly, error);
	if (r < 0)
		return r;
	r = method_bodies_read(image, pe, &assembly->metadata, &assembly->bodies, error);
	if (r < 0)
		return r;
	return pe_read_pdb_reference(image, pe, &assembly->pdb, error);
}

int assembly_open(const struct image *image, struct assembly **ret, struct error *error)
{
	CLEANUP(assembly_freep) struct assembly *assembly = xcalloc(1, sizeof(*assembly));
	const struct metadata *md = &assembly->metadata;
	struct pe pe;

	int r = pe_read(image, &pe, error);
	if (r < 0)
		return r;
	r = read_parts(image, &pe, assembly, error);
	if (r < 0)
		return r;

	assembly->memory = owners_build(&assembly->metadata);
	assembly->types = type_index_new(md);
	if (!assembly->types)
		return error_set(error, -EFBIG, "the assembly has over %u MiB of type names",
				 TYPE_NAME_BYTES_MAX >> 20);
	assembly->file_size = image->size;
	assembly->ready_to_run = pe.ready_to_run;
	assembly->debug = is_debug_build(md);
	if (metadata_has(md, TABLE_METHOD_DEF, pe.entry_point))
		assembly->entry_point = pe.entry_point;
	hash_content(assembly, span_of(assembly->metadata_bytes, pe.metadata_size));

	size_t n_slots = assembly->types->n_slots + metadata_rows(md, TABLE_METHOD_DEF);
	assembly->memory += sizeof(*assembly) + pe.metadata_size + assembly->bodies->bytes.size +
			    n_slots * sizeof(uint32_t);
	*ret = TAKE(assembly);
	return 0;
}

bool assembly_method_body(const struct assembly *assembly, uint32_t method, struct il_body *ret)
{
	struct span bytes = buffer_span(&assembly->bodies->bytes);

	if (!metadata_has(&assembly->metadata, TABLE_METHOD_DEF, method))
		return false;

	uint32_t offset = assembly->bodies->offsets[token_row(method)];
	return offset != NO_BODY && span_skip(&bytes, offset) && il_parse_body(bytes, ret) == 0;
}

uint32_t assembly_find_type(const struct assembly *assembly, uint32_t enclosing,
			    const char *name_space, const char *name)
{
	struct type_label label = { name_space, name, enclosing };
	uint32_t type = type_index_find(assembly->types, &assembly->metadata, label);

	return token_table(type) == TABLE_TYPE_DEF ? type : 0;
}

/* A type's own name may hold dots, so the namespace can end at any of them. */
uint32_t assembly_find_dotted_type(const struct assembly *assembly, uint32_t enclosing, char *name)
{
	for (size_t at = strlen(name); at-- > 0;) {
		if (name[at] != '.')
			continue;
		name[at] = '\0';
		uint32_t token = assembly_find_type(assembly, enclosing, name, name + at + 1);

		name[at] = '.';
		if (token || (!enclosing && !assembly->types->has_dotted_names))
			return token;
	}
	return assembly_find_type(assembly, enclosing, "", name);
}

const char *assembly_find_forwarder(const struct assembly *assembly, const char *name_space,
				    const char *name)
{
	const struct metadata *md = &assembly->metadata;
	uint32_t type =
		type_index_find(assembly->types, md, (struct type_label){ name_space, name, 0 });

	if (token_table(type) != TABLE_EXPORTED_TYPE)
		return NULL;
	return metadata_string(md, metadata_token(md, type, COL_EXPORTED_IMPLEMENTATION),
			       COL_ASSEMBLY_REF_NAME);
}
