#include "store/read/compiled_names.h"

#include "store/deploy_rule.h"
#include "store/read/internal.h"

void search_compiled_names(struct reader *reader, struct search_scope scope, const char *text,
			   void (*visit)(void *context, int64_t method, const char *compiled),
			   void *context)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT method, compiled_name FROM body WHERE instr(compiled_name, ?1) AND module IN"
		" (SELECT first_value(o.id) OVER (PARTITION BY o.assembly, b.service"
		"  ORDER BY " LATEST_FIRST ", o.id DESC) FROM build b"
		"  CROSS JOIN build_module bm ON bm.build = b.id CROSS JOIN module o ON o.id = bm.module"
		"  WHERE ?2 IN (0, b.service) AND ?3 IN (0, b.id))",
		text, scope.service, scope.build);
	const char *compiled;
	int64_t method;

	while (sql_peek(rows, &method, &compiled))
		visit(context, method, compiled);
}

static struct compiled_bodies read_bodies(struct reader *reader, const char *query, int64_t module)
{
	AUTO_SQL struct sql *rows = reader_query(reader, query, module);
	struct compiled_bodies bodies = { 0 };
	struct compiled_body body;

	while (sql_read(rows, &body.id, &body.name, &body.owner))
		LIST_ADD(reader_arena(reader), bodies, body);
	return bodies;
}

struct compiled_bodies compiled_bodies_of(struct reader *reader, int64_t module)
{
	return read_bodies(
		reader,
		"SELECT y.id, y.compiled_name, (SELECT o.id FROM method o"
		"  WHERE o.name = m.name COLLATE NOCASE AND o.type = m.type AND o.name = m.name"
		"  AND o.signature = m.signature AND o.part = '')"
		" FROM body y CROSS JOIN method m ON m.id = y.method"
		" WHERE y.module = ?1 AND y.compiled_name IS NOT NULL ORDER BY y.line, y.token",
		module);
}

struct compiled_bodies former_bodies_of(struct reader *reader, int64_t module)
{
	return read_bodies(
		reader,
		"SELECT y.id, t.name || '.' || m.name AS whole, 0 FROM body y"
		" CROSS JOIN method m ON m.id = y.method CROSS JOIN type t ON t.id = m.type"
		" WHERE y.module = ?1 AND whole GLOB '*[$@]*' ORDER BY y.line, y.token",
		module);
}
