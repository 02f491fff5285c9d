#include "store/read/build_files.h"

#include "store/precompiled_row.h"
#include "store/read/internal.h"

#define FILE_COLUMNS "SELECT f.id, f.content, f.path, f.entry, f.size, f.flags"

static void read_file(struct reader *reader, struct sql *row, struct build_file *file)
{
	if (sql_read(row, &file->id, &file->content, &file->place.path, &file->place.entry,
		     &file->size, &file->flags))
		file->content.data =
			arena_memdup(reader_arena(reader), file->content.data, file->content.size);
}

const struct build_file *file_of_module(struct reader *reader, int64_t build, int64_t module)
{
	const int64_t key[] = { build, module };
	bool added;
	struct build_file *file = map_ensure(&reader->caches[CACHED_BUILD_FILES], key, sizeof(key),
					     sizeof(*file), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(
			reader,
			FILE_COLUMNS " FROM module m CROSS JOIN build_file f"
				     " ON f.build = ?1 AND f.content = m.content WHERE m.id = ?2",
			build, module);

		read_file(reader, row, file);
	}
	return file;
}

const struct build_file *file_of_assembly(struct reader *reader, int64_t build,
					  const char *assembly)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader, FILE_COLUMNS " FROM build_file f WHERE build = ?1 AND assembly = ?2", build,
		assembly);
	struct build_file *file = arena_alloc(reader_arena(reader), sizeof(*file));

	read_file(reader, rows, file);
	if (file->id && sql_next(rows))
		*file = (struct build_file){ 0 };
	return file;
}

/* The build's own processes come first, so that a stranger's copy cannot stand in their way. */
struct file_places live_places_of(struct reader *reader, const struct build_file *file)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader,
			     "SELECT f.path, f.entry, p.pid FROM process p CROSS JOIN build_file f"
			     " ON f.build = p.build AND f.content = ?1 WHERE p.state = 'attached'"
			     " ORDER BY f.id <> ?2, p.id DESC LIMIT 2",
			     file->content, file->id);
	struct file_places places = { 0 };
	struct file_place place;

	while (sql_read(rows, &place.path, &place.entry, &place.pid))
		LIST_ADD(reader_arena(reader), places, place);
	return places;
}

struct cached_precompiled {
	struct precompiled_code code;
	bool is_stored;
};

const struct precompiled_code *stored_precompiled(struct reader *reader,
						  const struct build_file *file)
{
	bool added;
	struct cached_precompiled *cached = map_ensure_id(&reader->caches[CACHED_PRECOMPILED],
							  file->id, sizeof(*cached), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(
			reader,
			"SELECT precompiled FROM build_file WHERE id = ?1 AND precompiled NOT NULL",
			file->id);
		struct span packed;

		cached->is_stored = sql_read(row, &packed) &&
				    precompiled_unpack(packed, reader_arena(reader), &cached->code);
	}
	return cached->is_stored ? &cached->code : NULL;
}

const struct stored_body *body_of_token(struct reader *reader, int64_t module, uint32_t token)
{
	return stored_body(reader,
			   reader_select(reader,
					 "SELECT id FROM body WHERE module = ?1 AND token = ?2",
					 module, token));
}

int64_t module_of_file(struct reader *reader, int64_t build, const struct build_file *file)
{
	return reader_select(
		reader,
		"SELECT m.id FROM build_module b CROSS JOIN module m ON m.id = b.module"
		" WHERE b.build = ?1 AND m.content = ?2",
		build, file->content);
}
