#include "store/read/export.h"

#include "common/buffer.h"
#include "common/hash.h"
#include "store/read/internal.h"

#define FLEET_BUILD_ID_BYTES 8

struct exported_build exported_build(struct reader *reader, int64_t id)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT s.name, s.owner, a.name, iif(a.name IS NULL, b.hash, hex(a.module_id)"
		"  || iif(b.rewritten, printf(' %d %s', a.metadata_size, hex(a.content)), ''))"
		" FROM build b JOIN service s ON s.id = b.service"
		" LEFT JOIN build_assembly a ON a.build = b.id"
		/* Those that were denied may be added later, and the id must stay. */
		"  AND NOT instr(coalesce(b.denied, ''), '/' || a.name || '/')"
		" WHERE b.id = ?1 ORDER BY a.name",
		id);
	struct exported_build build = { .stored = *stored_build(reader, id) };
	AUTO_BUFFER struct buffer hex = { 0 };
	uint8_t digest[FLEET_BUILD_ID_BYTES];
	struct hasher hasher = hash_begin();

	while (sql_read(rows, &build.service, &build.owner)) {
		hash_add_text(&hasher, build.service);
		hash_add_text(&hasher, build.stored.runtime);
		hash_add_text(&hasher, sql_text(rows, 2));
		hash_add_text(&hasher, sql_text(rows, 3));
	}
	hash_finish(&hasher, digest, sizeof(digest));
	buffer_add_hex(&hex, span_of(digest, sizeof(digest)));
	build.id = arena_strdup(reader_arena(reader), buffer_text(&hex));
	return build;
}

struct ids builds_from(struct reader *reader, const struct page *page)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT id FROM build WHERE NOT ?2 OR iif(?3, id < ?1, id > ?1) ORDER BY iif(?3, -id, id)",
		page->after[0], page->continued, page->descending);

	return reader_collect_ids(reader, rows);
}

/* Of the compilation `c` and its process `p`. ?2 is TIER_OSR and ?3 is COMPILATION_FINAL. */
#define SELECT_LOGGED                                                                              \
	"SELECT c.id, c.time, c.tree, c.tier = ?2, NOT c.flags & ?3, p.identity, p.pid,"           \
	" coalesce(p.mode, 'tiered'), p.build"

static bool read_logged(struct sql *rows, struct logged_compilation *row)
{
	return sql_read(rows, &row->id, &row->time, &row->tree, &row->osr, &row->replaced,
			&row->process, &row->pid, &row->mode, &row->build);
}

bool compilation_after(struct reader *reader, int64_t id, struct logged_compilation *next)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		SELECT_LOGGED " FROM compilation c LEFT JOIN process p ON p.id = c.process"
			      " WHERE c.id > ?1 ORDER BY c.id LIMIT 1",
		id, TIER_OSR, COMPILATION_FINAL);

	return read_logged(row, next);
}

struct logged_compilations compilations_replaced_by(struct reader *reader, int64_t id)
{
	static const char statement[] = SELECT_LOGGED
		" FROM compilation newer CROSS JOIN process p ON p.id = newer.process"
		" CROSS JOIN tree n ON n.id = newer.tree CROSS JOIN tree t ON t.root = n.root"
		" CROSS JOIN compilation c INDEXED BY compilation_by_tree ON c.tree = t.id"
		" WHERE newer.id = ?1 AND t.instantiation IS n.instantiation AND t.inlined + t.refused > 0"
		" AND c.id >= (SELECT min(id) FROM compilation WHERE process = p.id) AND c.id < ?1"
		" AND c.process = p.id AND c.flags & (?3 | ?4) = 0 AND c.tier IN (?2, ?5, ?6)";
	AUTO_SQL struct sql *rows = reader_query(reader, statement, id, TIER_OSR, COMPILATION_FINAL,
						 COMPILATION_INCOMPLETE, TIER_1, TIER_OPTIMIZED);
	struct logged_compilations replaced = { 0 };

	for (struct logged_compilation row; read_logged(rows, &row);)
		LIST_ADD(reader_arena(reader), replaced, row);
	return replaced;
}

const char *database_identity(struct reader *reader)
{
	AUTO_SQL struct sql *row = reader_query(reader, "SELECT id FROM database_identity");
	const char *id = NULL;

	sql_read(row, &id);
	return id;
}
