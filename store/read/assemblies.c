#include "store/read/assemblies.h"

#include "store/read/internal.h"

/* Without a size, the file was not read, and module_id holds whatever else told it apart. */
struct stored_assemblies build_assemblies(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT name, name IN (SELECT a.name FROM build_module u"
		"  CROSS JOIN module m ON m.id = u.module CROSS JOIN assembly a ON a.id = m.assembly"
		"  WHERE u.build = ?1 AND m.flags & ?2),"
		" iif(metadata_size > 0, lower(hex(module_id)), NULL), metadata_size,"
		" nullif(lower(hex(content)), '') FROM build_assembly WHERE build = ?1 ORDER BY name",
		build, MODULE_OWN);
	struct stored_assemblies assemblies = { 0 };
	struct stored_assembly row;

	while (sql_read(rows, &row.name, &row.own, &row.module_id, &row.metadata_size,
			&row.content))
		LIST_ADD(reader_arena(reader), assemblies, row);
	return assemblies;
}
