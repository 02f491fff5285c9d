#include "query/compiled_methods.h"

#include "query/sql.h"

struct search {
	int64_t process;
	const char *assembly;
	struct compiled_methods *found;
};

static int read_rows(struct request *request, void *context)
{
	const struct search *search = context;
	struct compiled_methods *found = search->found;
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT y.token, y.method,"
		" (SELECT id FROM file WHERE id = y.file AND text IS NOT NULL), t.inlined, t.refused"
		" FROM compilation c CROSS JOIN tree t ON t.id = c.tree"
		" CROSS JOIN body y ON y.id = t.root CROSS JOIN module o ON o.id = y.module"
		" WHERE c.process = ?1 AND o.assembly = (SELECT id FROM assembly WHERE name = ?2)",
		search->process);

	sql_bind_text(rows, 2, search->assembly);
	while (sql_next(rows)) {
		struct compiled_method method = {
			.token = (uint32_t)sql_integer(rows, 0),
			.method = sql_integer(rows, 1),
			.file = sql_integer(rows, 2),
			.inlined = (uint32_t)sql_integer(rows, 3),
			.refused = (uint32_t)sql_integer(rows, 4),
		};

		ARRAY_APPEND(found->items, found->count, found->capacity, method);
	}
	return 0;
}

int compiled_methods_read(struct reader *reader, int64_t process, const char *assembly,
			  struct compiled_methods *found, struct error *error)
{
	struct search search = { process, assembly, found };

	return query_call(reader, NULL, read_rows, &search, error);
}
