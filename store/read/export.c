#include "store/read/export.h"

#include "common/buffer.h"
#include "common/hash.h"
#include "store/block_rows.h"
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

static struct logged_compilation logged(struct reader *reader, const struct compilation_row *row)
{
	AUTO_SQL struct sql *process = reader_query(
		reader,
		"SELECT identity, pid, coalesce(mode, 'tiered'), build, namespace, pod, node"
		" FROM process WHERE id = ?1",
		row->process);
	struct logged_compilation entry = {
		.id = row->id,
		.time = row->time,
		.tree = row->tree,
		.osr = row->tier == TIER_OSR,
		.replaced = !(row->flags & COMPILATION_FINAL),
		.mode = mode_names[MODE_TIERED],
	};

	sql_read(process, &entry.process, &entry.pid, &entry.mode, &entry.build, &entry.namespace,
		 &entry.pod, &entry.node);
	return entry;
}

bool compilation_after(struct reader *reader, int64_t id, struct logged_compilation *next)
{
	struct compilation_row row;

	if (id == INT64_MAX || !compilation_from(&reader->sql, id + 1, &row))
		return false;
	*next = logged(reader, &row);
	return true;
}

static bool could_have_been_final(const struct compilation_row *row)
{
	return !(row->flags & (COMPILATION_FINAL | COMPILATION_INCOMPLETE)) &&
	       (row->tier == TIER_OSR || row->tier == TIER_1 || row->tier == TIER_OPTIMIZED);
}

struct logged_compilations compilations_replaced_by(struct reader *reader, int64_t id)
{
	static const char statement[] =
		"SELECT c.id FROM tree n CROSS JOIN tree t ON t.root = n.root" JOIN_NON_FINAL_COMPILATIONS_OF(
			"t.id") " WHERE n.id = ?2 AND t.instantiation IS n.instantiation AND t.inlined + t.refused > 0"
				" AND i.block BETWEEN (SELECT min(id) FROM compilation_block WHERE process = ?3) AND ?1"
				" AND +k.process = ?3 AND c.id < ?1 ORDER BY c.id";
	struct logged_compilations replaced = { 0 };
	struct compilation_row row;

	if (!compilation_from(&reader->sql, id, &row) || row.id != id)
		return replaced;

	AUTO_SQL struct sql *rows = reader_query(reader, statement, id, row.tree, row.process);

	while (sql_next(rows) && compilation_from(&reader->sql, sql_integer(rows, 0), &row)) {
		if (could_have_been_final(&row))
			LIST_ADD(reader_arena(reader), replaced, logged(reader, &row));
	}
	return replaced;
}

const char *database_identity(struct reader *reader)
{
	AUTO_SQL struct sql *row = reader_query(reader, "SELECT id FROM database_identity");
	const char *id = NULL;

	sql_read(row, &id);
	return id;
}
