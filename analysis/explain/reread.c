#include "analysis/explain/reread.h"

#include "common/io.h"
#include "common/text.h"
#include "dotnet/assembly/bundle.h"

/* Of all the files of one request. A watched process decides what lies at their paths. */
#define BYTES_MAX ((uint64_t)128 << 20)

static void close_file(struct reread_file *file)
{
	method_namer_free(TAKE(file->namer));
	assembly_free(TAKE(file->assembly));
	free(TAKE(file->inflated));
	close_fd(&file->fd);
}

void rereader_free(struct rereader *rereader)
{
	MAP_FOREACH (struct reread_file, file, &rereader->files)
		close_file(file);
	map_free(&rereader->files);
}

const struct build_file *subject_file(struct reader *reader, const struct subject *subject)
{
	if (subject->body.module)
		return file_of_module(reader, subject->build.id, subject->body.module);
	return file_of_assembly(reader, subject->build.id, subject->method.assembly);
}

static int read_at(struct rereader *rereader, const struct file_place *place, struct span content,
		   struct reread_file *file, struct error *error)
{
	close_file(file);
	if (!rereader->open)
		return error_set(error, -ENOTSUP, "no file is read here");
	if (reader_stopped(rereader->reader))
		return error_set(error, -ETIMEDOUT, "the query has ended");
	file->fd = rereader->open(place, error);
	if (file->fd < 0)
		return file->fd;

	int result = image_of_entry(file->fd, place->entry, BYTES_MAX - rereader->bytes_read,
				    &file->image, &file->inflated, error);
	if (result < 0)
		return result;
	rereader->bytes_read += file->image.size;
	result = assembly_open(&file->image, &file->assembly, error);
	if (result == 0 && !span_equal(span_of(file->assembly->hash, ASSEMBLY_HASH_SIZE), content))
		return error_set(error, -ESTALE, "it has changed since it was recorded");
	return result;
}

const struct reread_file *reread(struct rereader *rereader, const struct build_file *stored)
{
	struct arena *arena = reader_arena(rereader->reader);
	bool added;
	struct reread_file *file =
		map_ensure_id(&rereader->files, stored->id, sizeof(*file), &added);

	if (!added)
		return file;
	file->fd = -1;

	struct file_places places = live_places_of(rereader->reader, stored);
	LIST_ADD(arena, places, stored->place);
	LIST_FOREACH (place, places) {
		struct error error;

		if (read_at(rereader, place, stored->content, file, &error) == 0) {
			file->problem = NULL;
			file->namer = method_namer_new(file->assembly);
			return file;
		}
		if (file->problem)
			continue;
		file->problem = strstr(error.text, place->path)
					? arena_strdup(arena, error.text)
					: arena_printf(arena, "%s: %s", place->path, error.text);
	}
	close_file(file);
	return file;
}

/* An explicit implementation's name starts with the interface's, which metadata spells otherwise.
 */
static const char *last_name(const char *name)
{
	return strrchr(name, '.') ?: name;
}

static bool has_name(const struct reread_file *file, uint32_t token,
		     const struct stored_method *method)
{
	const char *plain = metadata_string(&file->assembly->metadata, token, COL_METHOD_NAME);
	AUTO_ARENA struct arena arena = { 0 };
	struct method_name name;

	return text_equal(last_name(plain), last_name(method->name)) &&
	       method_name_of_token(file->namer, token, &arena, &name) &&
	       text_equal(name.type, method->type) && text_equal(name.name, method->name) &&
	       text_equal(name.signature, method->signature) && text_equal(name.part, method->part);
}

uint32_t subject_token(const struct reread_file *file, const struct subject *subject)
{
	struct token_range methods = metadata_all(&file->assembly->metadata, TABLE_METHOD_DEF);
	uint32_t found = 0;

	if (subject->body.token)
		return subject->body.token;
	for (uint32_t token = methods.first; token < methods.end; token++) {
		if (!has_name(file, token, &subject->method))
			continue;
		if (found)
			return 0;
		found = token;
	}
	return found;
}
