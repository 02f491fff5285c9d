#include "dotnet/assembly/owners.h"

#include "common/memory.h"

#define TYPE_VISIBILITY_MASK 0x7
#define TYPE_PUBLIC 0x1 /* higher visibilities are those of nested types */

/* The array has the rows of types, then of methods, then of fields. */
static uint32_t *owners_of(const struct metadata *md, enum metadata_table table)
{
	uint32_t *owners = md->owners;

	if (table != TABLE_TYPE_DEF)
		owners += md->tables[TABLE_TYPE_DEF].n_rows;
	if (table == TABLE_FIELD)
		owners += md->tables[TABLE_METHOD_DEF].n_rows;
	return owners;
}

/* II.22.37: a type's list runs up to the start of the next type's. */
static void fill_members(const struct metadata *md, enum metadata_table table, unsigned column)
{
	uint32_t *owners = owners_of(md, table);
	uint32_t end = metadata_rows(md, table);

	for (uint32_t row = metadata_rows(md, TABLE_TYPE_DEF); row > 0; row--) {
		uint32_t type = token_make(TABLE_TYPE_DEF, row);
		uint32_t first = metadata_number(md, type, column);

		while (end > 0 && end >= first)
			owners[--end] = type;
	}
}

static void fill_types(const struct metadata *md)
{
	uint32_t *owners = owners_of(md, TABLE_TYPE_DEF);
	struct token_range rows = metadata_all(md, TABLE_NESTED_CLASS);

	for (uint32_t row = rows.first; row < rows.end; row++) {
		uint32_t type = metadata_token(md, row, COL_NESTED_TYPE);

		if ((metadata_number(md, type, COL_TYPE_FLAGS) & TYPE_VISIBILITY_MASK) >
		    TYPE_PUBLIC)
			owners[token_row(type) - 1] = metadata_token(md, row, COL_NESTED_ENCLOSING);
	}
}

size_t owners_build(struct metadata *md)
{
	size_t count = (size_t)metadata_rows(md, TABLE_TYPE_DEF) +
		       metadata_rows(md, TABLE_METHOD_DEF) + metadata_rows(md, TABLE_FIELD);

	md->owners = xcalloc(count, sizeof(*md->owners));
	fill_types(md);
	fill_members(md, TABLE_METHOD_DEF, COL_TYPE_METHODS);
	fill_members(md, TABLE_FIELD, COL_TYPE_FIELDS);
	return count * sizeof(*md->owners);
}

uint32_t owners_find(const struct metadata *md, uint32_t token)
{
	enum metadata_table table = token_table(token);

	if ((table != TABLE_TYPE_DEF && table != TABLE_METHOD_DEF && table != TABLE_FIELD) ||
	    !metadata_has(md, table, token))
		return 0;
	return owners_of(md, table)[token_row(token) - 1];
}
