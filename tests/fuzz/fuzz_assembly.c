/* One input is a managed assembly: any small .dll, best with an embedded PDB. */
#include "common/utf.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/pdb.h"
#include "dotnet/names/method_name.h"

#define ROWS_MAX 400 /* of each table, to keep the runs short */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct token_range first_rows(const struct metadata *md, enum metadata_table table)
{
	struct token_range rows = metadata_all(md, table);

	if (rows.end - rows.first > ROWS_MAX)
		rows.end = rows.first + ROWS_MAX;
	return rows;
}

static void require_text(const struct buffer *text)
{
	if (!utf8_is_valid(buffer_span(text)) || strlen(buffer_text(text)) != text->size)
		abort();
}

static void name_methods(const struct assembly *assembly, enum metadata_table table)
{
	struct token_range rows = first_rows(&assembly->metadata, table);
	struct method_namer *namer = method_namer_new(assembly);
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct method_name name;

	for (uint32_t token = rows.first; token < rows.end; token++) {
		if (method_name_of_token(namer, token, &arena, &name))
			method_name_print(&name, &text);
		if (table == TABLE_METHOD_DEF) {
			if (method_former_name(namer, token, &arena, &name))
				method_name_print(&name, &text);
			buffer_add_text(&text, method_compiled_name(namer, token, &arena) ?: "");
		}
		require_text(&text);
		buffer_clear(&text);
	}
	method_namer_free(namer);
}

static void read_bodies(const struct assembly *assembly)
{
	const struct metadata *md = &assembly->metadata;
	struct token_range rows = first_rows(md, TABLE_METHOD_DEF);
	AUTO_BUFFER struct buffer text = { 0 };
	struct il_instruction instruction;
	struct il_body body;

	for (uint32_t method = rows.first; method < rows.end; method++) {
		metadata_is_intrinsic(md, method);
		if (!assembly_method_body(assembly, method, &body))
			continue;
		for (uint32_t at = 0; il_decode(body.code, at, &instruction);
		     at = instruction.next) {
			if (il_has_token(&instruction))
				token_name_print(md, instruction.token, method, &text);
			require_text(&text);
			buffer_clear(&text);
		}
	}
}

static void read_types(const struct assembly *assembly, enum metadata_table table)
{
	const struct metadata *md = &assembly->metadata;
	struct token_range rows = first_rows(md, table);

	for (uint32_t type = rows.first; type < rows.end; type++) {
		struct type_label label = metadata_type_label(md, type);

		assembly_find_type(assembly, label.enclosing, label.name_space, label.name);
		assembly_find_forwarder(assembly, label.name_space, label.name);
		metadata_type_assembly(md, type);
		metadata_is_value_type(md, type);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image image = image_of_bytes(span_of(data, size));
	CLEANUP(assembly_freep) struct assembly *assembly = NULL;
	CLEANUP(pdb_freep) struct pdb *pdb = NULL;
	struct assembly_identity identity;
	int identified = assembly_identify(&image, &identity, NULL);

	if (assembly_open(&image, &assembly, NULL) < 0)
		return 0;
	if (identified == 0 && (strcmp(identity.name, assembly->name) != 0 ||
				memcmp(identity.mvid, assembly->mvid, GUID_SIZE) != 0))
		abort();

	free(metadata_informational_version(&assembly->metadata));
	read_types(assembly, TABLE_TYPE_DEF);
	read_types(assembly, TABLE_TYPE_REF);
	name_methods(assembly, TABLE_METHOD_DEF);
	name_methods(assembly, TABLE_MEMBER_REF);
	name_methods(assembly, TABLE_METHOD_SPEC);
	read_bodies(assembly);
	pdb_open_embedded(&image, assembly, &pdb, NULL);
	return 0;
}
