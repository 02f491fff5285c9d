#include "store/read/files.h"

#include "store/file_index.h"
#include "store/read/code.h"
#include "store/read/internal.h"

/* The stored text's own hash serves for files that were recorded without a checksum. */
#define MATCHES                                                                                    \
	"coalesce(instr(?2, ',' || lower(hex(f.checksum)) || ',')"                                 \
	" OR instr(?2, (SELECT ',' || lower(hex(hash)) || ',' FROM source_text"                    \
	"  WHERE id = f.text)), 0)"
#define IS_RUNNING(build)                                                                          \
	"EXISTS (SELECT 1 FROM process WHERE state = 'attached' AND +build = " build ")"

#define FIND_VERSIONS(condition)                                                                   \
	"SELECT f.id, b.id, b.service, f.path, (SELECT name FROM assembly WHERE id = o.assembly)," \
	" o.flags & ?5, " IS_RUNNING(                                                              \
		"b.id") " AS running, " MATCHES " AS matches"                                      \
			" FROM file f CROSS JOIN module o ON o.id = f.module CROSS JOIN build b"   \
			" CROSS JOIN build_module m ON m.build = b.id AND m.module = o.id"         \
			" WHERE " condition " AND ?3 IN (0, b.service) AND ?4 IN (0, b.id)"        \
			" ORDER BY running DESC, matches DESC, " LATEST_FIRST ", f.id DESC"

#define HAS_NAME FILE_NAME_KEY " = lower(?1)"
#define HAS_CHECKSUM                                                                               \
	FILE_CHECKSUM_KEY                                                                          \
	" IN (SELECT upper(substr(value, 1, 8)) FROM"                                              \
	" json_each('[\"' || replace(trim(?2, ','), ',', '\",\"') || '\"]')) AND matches"

struct file_versions find_file_versions(struct reader *reader, struct search_scope scope,
					const char *name, const char *checksums)
{
	const char *enclosed =
		checksums ? arena_printf(reader_arena(reader), ",%s,", checksums) : NULL;
	AUTO_SQL struct sql *rows =
		reader_query(reader, name ? FIND_VERSIONS(HAS_NAME) : FIND_VERSIONS(HAS_CHECKSUM),
			     name, enclosed, scope.service, scope.build, MODULE_OWN);
	struct file_versions versions = { 0 };
	struct file_version version;

	while (sql_read(rows, &version.file, &version.build, &version.service, &version.path,
			&version.assembly, &version.own, &version.running, &version.matches))
		LIST_ADD(reader_arena(reader), versions, version);
	return versions;
}

static const char *first_text(struct sql *row)
{
	const char *text = NULL;

	sql_read(row, &text);
	return text;
}

const char *file_checksum(struct reader *reader, int64_t file)
{
	AUTO_SQL struct sql *row = reader_query(
		reader, "SELECT lower(hex(checksum)) FROM file WHERE id = ?1 AND checksum NOTNULL",
		file);

	return first_text(row);
}

const char *missing_text_checksum(struct reader *reader, int64_t file)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT lower(hex(f.checksum)) FROM file f CROSS JOIN module o ON o.id = f.module"
		" WHERE f.id = ?1 AND f.text ISNULL AND f.checksum NOTNULL AND o.flags & ?2",
		file, MODULE_OWN);

	return first_text(row);
}

const char *file_assembly(struct reader *reader, int64_t file)
{
	int64_t module = reader_select(reader, "SELECT module FROM file WHERE id = ?1", file);

	return stored_module(reader, module)->assembly;
}

bool build_is_running(struct reader *reader, int64_t build)
{
	return reader_select(reader, "SELECT " IS_RUNNING("?1"), build);
}
