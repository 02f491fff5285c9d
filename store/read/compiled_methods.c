#include "store/read/compiled_methods.h"

#include "store/block_rows.h"
#include "store/read/internal.h"

struct compiled_methods read_compiled_methods(struct reader *reader, int64_t process,
					      const char *assembly)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT y.token, y.method,"
		" (SELECT id FROM file WHERE id = y.file AND text IS NOT NULL), t.inlined, t.refused"
		" FROM " BLOCKS_AND_ROWS " CROSS JOIN tree t ON t.id = c.tree"
		" CROSS JOIN body y ON y.id = t.root CROSS JOIN module o ON o.id = y.module"
		" WHERE k.process = ?1 AND o.assembly = (SELECT id FROM assembly WHERE name = ?2)",
		process, assembly);
	struct compiled_methods found = { 0 };
	struct compiled_method row;

	while (sql_read(rows, &row.token, &row.method, &row.file, &row.inlined, &row.refused))
		LIST_ADD(reader_arena(reader), found, row);
	return found;
}
