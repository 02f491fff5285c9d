#include "dotnet/assembly/table_schema.h"

#define TAGS_MAX 32
#define NO_TABLE 0xff

enum column_kind {
	END,
	U16,
	U32,
	STRING,
	GUID,
	BLOB,

	/* Coded indexes: II.24.2.6. */
	TYPE_DEF_OR_REF,
	HAS_CONSTANT,
	HAS_ATTRIBUTE,
	HAS_FIELD_MARSHAL,
	HAS_DECL_SECURITY,
	MEMBER_REF_PARENT,
	HAS_SEMANTICS,
	METHOD_DEF_OR_REF,
	MEMBER_FORWARDED,
	IMPLEMENTATION,
	ATTRIBUTE_TYPE,
	RESOLUTION_SCOPE,
	TYPE_OR_METHOD_DEF,
	HAS_DEBUG_INFORMATION,

	FIRST_SIMPLE_INDEX,
};

#define INDEX(table) (FIRST_SIMPLE_INDEX + TABLE_##table)

struct coded_index {
	uint8_t tag_bits;
	uint8_t n_tags;
	uint8_t tables[TAGS_MAX];
};

#define ATTRIBUTE_PARENTS                                                                          \
	TABLE_METHOD_DEF, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM,                \
		TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_DECL_SECURITY,         \
		TABLE_PROPERTY, TABLE_EVENT, TABLE_STANDALONE_SIG, TABLE_MODULE_REF,               \
		TABLE_TYPE_SPEC, TABLE_ASSEMBLY, TABLE_ASSEMBLY_REF, TABLE_FILE,                   \
		TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE, TABLE_GENERIC_PARAM,                 \
		TABLE_GENERIC_PARAM_CONSTRAINT, TABLE_METHOD_SPEC

/* clang-format off */
static const struct coded_index coded_indexes[FIRST_SIMPLE_INDEX] = {
	[TYPE_DEF_OR_REF] = { 2, 3, { TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC } },
	[HAS_CONSTANT] = { 2, 3, { TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY } },
	[HAS_ATTRIBUTE] = { 5, 22, { ATTRIBUTE_PARENTS } },
	[HAS_FIELD_MARSHAL] = { 1, 2, { TABLE_FIELD, TABLE_PARAM } },
	[HAS_DECL_SECURITY] = { 2, 3, { TABLE_TYPE_DEF, TABLE_METHOD_DEF, TABLE_ASSEMBLY } },
	[MEMBER_REF_PARENT] = { 3, 5, { TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF,
					TABLE_METHOD_DEF, TABLE_TYPE_SPEC } },
	[HAS_SEMANTICS] = { 1, 2, { TABLE_EVENT, TABLE_PROPERTY } },
	[METHOD_DEF_OR_REF] = { 1, 2, { TABLE_METHOD_DEF, TABLE_MEMBER_REF } },
	[MEMBER_FORWARDED] = { 1, 2, { TABLE_FIELD, TABLE_METHOD_DEF } },
	[IMPLEMENTATION] = { 2, 3, { TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE } },
	[ATTRIBUTE_TYPE] = { 3, 4, { NO_TABLE, NO_TABLE, TABLE_METHOD_DEF, TABLE_MEMBER_REF } },
	[RESOLUTION_SCOPE] = { 2, 4, { TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF,
				       TABLE_TYPE_REF } },
	[TYPE_OR_METHOD_DEF] = { 1, 2, { TABLE_TYPE_DEF, TABLE_METHOD_DEF } },
	[HAS_DEBUG_INFORMATION] = { 5, 27, { ATTRIBUTE_PARENTS, TABLE_DOCUMENT, TABLE_LOCAL_SCOPE,
					     TABLE_LOCAL_VARIABLE, TABLE_LOCAL_CONSTANT,
					     TABLE_IMPORT_SCOPE } },
};
/* clang-format on */

static const uint8_t columns[TABLE_COUNT][METADATA_COLUMNS_MAX] = {
	[TABLE_MODULE] = { U16, STRING, GUID, GUID, GUID },
	[TABLE_TYPE_REF] = { RESOLUTION_SCOPE, STRING, STRING },
	[TABLE_TYPE_DEF] = { U32, STRING, STRING, TYPE_DEF_OR_REF, INDEX(FIELD),
			     INDEX(METHOD_DEF) },
	[TABLE_FIELD_PTR] = { INDEX(FIELD) },
	[TABLE_FIELD] = { U16, STRING, BLOB },
	[TABLE_METHOD_PTR] = { INDEX(METHOD_DEF) },
	[TABLE_METHOD_DEF] = { U32, U16, U16, STRING, BLOB, INDEX(PARAM) },
	[TABLE_PARAM_PTR] = { INDEX(PARAM) },
	[TABLE_PARAM] = { U16, U16, STRING },
	[TABLE_INTERFACE_IMPL] = { INDEX(TYPE_DEF), TYPE_DEF_OR_REF },
	[TABLE_MEMBER_REF] = { MEMBER_REF_PARENT, STRING, BLOB },
	[TABLE_CONSTANT] = { U16, HAS_CONSTANT, BLOB },
	[TABLE_CUSTOM_ATTRIBUTE] = { HAS_ATTRIBUTE, ATTRIBUTE_TYPE, BLOB },
	[TABLE_FIELD_MARSHAL] = { HAS_FIELD_MARSHAL, BLOB },
	[TABLE_DECL_SECURITY] = { U16, HAS_DECL_SECURITY, BLOB },
	[TABLE_CLASS_LAYOUT] = { U16, U32, INDEX(TYPE_DEF) },
	[TABLE_FIELD_LAYOUT] = { U32, INDEX(FIELD) },
	[TABLE_STANDALONE_SIG] = { BLOB },
	[TABLE_EVENT_MAP] = { INDEX(TYPE_DEF), INDEX(EVENT) },
	[TABLE_EVENT_PTR] = { INDEX(EVENT) },
	[TABLE_EVENT] = { U16, STRING, TYPE_DEF_OR_REF },
	[TABLE_PROPERTY_MAP] = { INDEX(TYPE_DEF), INDEX(PROPERTY) },
	[TABLE_PROPERTY_PTR] = { INDEX(PROPERTY) },
	[TABLE_PROPERTY] = { U16, STRING, BLOB },
	[TABLE_METHOD_SEMANTICS] = { U16, INDEX(METHOD_DEF), HAS_SEMANTICS },
	[TABLE_METHOD_IMPL] = { INDEX(TYPE_DEF), METHOD_DEF_OR_REF, METHOD_DEF_OR_REF },
	[TABLE_MODULE_REF] = { STRING },
	[TABLE_TYPE_SPEC] = { BLOB },
	[TABLE_IMPL_MAP] = { U16, MEMBER_FORWARDED, STRING, INDEX(MODULE_REF) },
	[TABLE_FIELD_RVA] = { U32, INDEX(FIELD) },
	[TABLE_ENC_LOG] = { U32, U32 },
	[TABLE_ENC_MAP] = { U32 },
	[TABLE_ASSEMBLY] = { U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING },
	[TABLE_ASSEMBLY_PROCESSOR] = { U32 },
	[TABLE_ASSEMBLY_OS] = { U32, U32, U32 },
	[TABLE_ASSEMBLY_REF] = { U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB },
	[TABLE_ASSEMBLY_REF_PROCESSOR] = { U32, INDEX(ASSEMBLY_REF) },
	[TABLE_ASSEMBLY_REF_OS] = { U32, U32, U32, INDEX(ASSEMBLY_REF) },
	[TABLE_FILE] = { U32, STRING, BLOB },
	[TABLE_EXPORTED_TYPE] = { U32, U32, STRING, STRING, IMPLEMENTATION },
	[TABLE_MANIFEST_RESOURCE] = { U32, U32, STRING, IMPLEMENTATION },
	[TABLE_NESTED_CLASS] = { INDEX(TYPE_DEF), INDEX(TYPE_DEF) },
	[TABLE_GENERIC_PARAM] = { U16, U16, TYPE_OR_METHOD_DEF, STRING },
	[TABLE_METHOD_SPEC] = { METHOD_DEF_OR_REF, BLOB },
	[TABLE_GENERIC_PARAM_CONSTRAINT] = { INDEX(GENERIC_PARAM), TYPE_DEF_OR_REF },

	[TABLE_DOCUMENT] = { BLOB, GUID, BLOB, GUID },
	[TABLE_METHOD_DEBUG_INFORMATION] = { INDEX(DOCUMENT), BLOB },
	[TABLE_LOCAL_SCOPE] = { INDEX(METHOD_DEF), INDEX(IMPORT_SCOPE), INDEX(LOCAL_VARIABLE),
				INDEX(LOCAL_CONSTANT), U32, U32 },
	[TABLE_LOCAL_VARIABLE] = { U16, U16, STRING },
	[TABLE_LOCAL_CONSTANT] = { STRING, BLOB },
	[TABLE_IMPORT_SCOPE] = { INDEX(IMPORT_SCOPE), BLOB },
	[TABLE_STATE_MACHINE_METHOD] = { INDEX(METHOD_DEF), INDEX(METHOD_DEF) },
	[TABLE_CUSTOM_DEBUG_INFORMATION] = { HAS_DEBUG_INFORMATION, GUID, BLOB },
};

/* II.24.2.6: tag bits shrink what two bytes can address. */
static bool coded_index_is_wide(const struct coded_index *index, const uint32_t n_rows[TABLE_COUNT])
{
	for (unsigned tag = 0; tag < index->n_tags; tag++) {
		uint8_t table = index->tables[tag];

		if (table != NO_TABLE && n_rows[table] >= 1U << (16 - index->tag_bits))
			return true;
	}
	return false;
}

static bool is_wide(uint8_t kind, const uint32_t n_rows[TABLE_COUNT], uint8_t heap_flags)
{
	switch (kind) {
	case U16:
		return false;
	case U32:
		return true;
	case STRING:
		return heap_flags & HEAP_WIDE_STRINGS;
	case GUID:
		return heap_flags & HEAP_WIDE_GUIDS;
	case BLOB:
		return heap_flags & HEAP_WIDE_BLOBS;
	default:
		if (kind >= FIRST_SIMPLE_INDEX)
			return n_rows[kind - FIRST_SIMPLE_INDEX] > UINT16_MAX;
		return coded_index_is_wide(&coded_indexes[kind], n_rows);
	}
}

bool table_schema_lay_out(enum metadata_table table, const uint32_t n_rows[TABLE_COUNT],
			  uint8_t heap_flags, struct table_layout *layout)
{
	layout->row_size = 0;
	for (unsigned i = 0; i < METADATA_COLUMNS_MAX && columns[table][i] != END; i++) {
		layout->offsets[i] = layout->row_size;
		layout->widths[i] = is_wide(columns[table][i], n_rows, heap_flags) ? 4 : 2;
		layout->row_size += layout->widths[i];
	}
	return layout->row_size > 0;
}

static uint8_t column_kind(enum metadata_table table, unsigned column)
{
	return table < TABLE_COUNT && column < METADATA_COLUMNS_MAX ? columns[table][column] : END;
}

uint32_t table_schema_decode(enum metadata_table table, unsigned column, uint32_t value)
{
	uint8_t kind = column_kind(table, column);

	if (kind >= FIRST_SIMPLE_INDEX)
		return value <= TOKEN_ROW_MAX ? token_make(kind - FIRST_SIMPLE_INDEX, value) : 0;

	const struct coded_index *index = &coded_indexes[kind];
	uint32_t tag = value & ((1U << index->tag_bits) - 1);
	uint32_t row = value >> index->tag_bits;
	if (tag >= index->n_tags || index->tables[tag] == NO_TABLE || row > TOKEN_ROW_MAX)
		return 0;
	return token_make(index->tables[tag], row);
}

bool table_schema_encode(enum metadata_table table, unsigned column, uint32_t token, uint32_t *ret)
{
	uint8_t kind = column_kind(table, column);

	if (kind >= FIRST_SIMPLE_INDEX) {
		*ret = token_row(token);
		return kind == FIRST_SIMPLE_INDEX + token_table(token);
	}

	const struct coded_index *index = &coded_indexes[kind];
	for (uint32_t tag = 0; tag < index->n_tags; tag++) {
		if (index->tables[tag] == token_table(token)) {
			*ret = token_row(token) << index->tag_bits | tag;
			return true;
		}
	}
	return false;
}
