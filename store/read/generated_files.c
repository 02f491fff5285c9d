#include "store/read/generated_files.h"

#include "common/compress.h"
#include "dotnet/source/generated_files.h"
#include "store/read/code.h"
#include "store/read/internal.h"

static bool has_generated_text(struct reader *reader, int64_t file)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT s.deflated FROM file f CROSS JOIN source_text s ON s.id = f.text WHERE f.id = ?1",
		file);
	AUTO_BUFFER struct buffer bytes = { 0 };
	AUTO_ARENA struct arena scratch = { 0 };
	struct span deflated;

	if (!sql_read(row, &deflated) ||
	    decompress_bytes(COMPRESSION_DEFLATE, deflated, SOURCE_SIZE_MAX, &bytes) < 0)
		return false;

	const struct source_text text = source_text_split(buffer_span(&bytes), &scratch);
	return source_is_generated(&text);
}

bool file_is_generated(struct reader *reader, int64_t file)
{
	bool added;
	bool *is_generated = map_ensure_id(&reader->caches[CACHED_GENERATED_FILES], file,
					   sizeof(*is_generated), &added);

	if (added && file)
		*is_generated = path_is_generated(file_path(reader, file) ?: "") ||
				has_generated_text(reader, file);
	return *is_generated;
}
