#include "cli/try/patch.h"

#include "cli/command.h"
#include "cli/review/repository.h"
#include "cli/try/unified_diff.h"
#include "common/io.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/paths.h"
#include "dotnet/source/generated_files.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Only the attribute sets these in a method with IL. */
#define ATTRIBUTE_OPTIONS                                                                          \
	(METHOD_IMPL_NO_INLINING | METHOD_IMPL_AGGRESSIVE_INLINING | METHOD_IMPL_SYNCHRONIZED |    \
	 METHOD_IMPL_NO_OPTIMIZATION | METHOD_IMPL_AGGRESSIVE_OPTIMIZATION)

struct source_file {
	struct span content;
	struct source_text text;
	struct edits edits;
};

struct patch {
	struct map files; /* of struct source_file, by absolute path */
	struct arena arena;
};

static void patch_free(struct patch *patch)
{
	map_free(&patch->files);
	arena_free(&patch->arena);
}

/* NULL unless the file is the one that was compiled. */
static struct source_file *open_source(struct patch *patch, const char *path,
				       const struct pdb_document *document)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_BUFFER struct buffer content = { 0 };
	struct stat status;

	if (!real || stat(real, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
	    io_read_file(AT_FDCWD, real, PDB_SOURCE_MAX, &content) < 0 ||
	    !pdb_document_matches(document, buffer_span(&content)))
		return NULL;

	struct source_file *file = map_ensure_text(&patch->files, real, sizeof(*file), NULL);
	file->content =
		span_of(arena_memdup(&patch->arena, content.data, content.size), content.size);
	file->text = diff_source_text(file->content, &patch->arena);
	return file;
}

static struct source_file *search_folder(struct patch *patch, const char *folder,
					 const struct pdb_document *document)
{
	char *path = arena_printf(&patch->arena, "/%s", document->path);
	struct source_file *file = NULL;

	for (char *separator = path; (separator = strchr(separator, '\\'));)
		*separator = '/';
	for (const char *tail = path; folder && tail && !file; tail = strchr(tail + 1, '/'))
		file = open_source(patch, arena_printf(&patch->arena, "%s%s", folder, tail),
				   document);
	return file;
}

/* A build in CI names its files /_/src/Cart.cs, from the top of the repository. */
static struct source_file *find_source(struct patch *patch, const struct pdb_document *document)
{
	AUTO_FREE char *repository = repository_find_top(".");
	struct source_file *file = open_source(patch, document->path, document);

	if (!file)
		file = search_folder(patch, ".", document);
	return file ?: search_folder(patch, repository, document);
}

/* A constructor starts with the initialisers of fields, which lie outside it. */
static struct sequence_point choose_statement(const struct change *change)
{
	struct sequence_points points =
		pdb_sequence_points(change->assembly->target.pdb, change->method->token);
	bool wants_last = text_equal(change->method->name.name, ".ctor");
	struct sequence_point chosen = { 0 };

	for (size_t i = 0; i < points.count; i++) {
		if (points.points[i].line > 0 && (wants_last || chosen.line == 0))
			chosen = points.points[i];
	}
	free(points.points);
	return chosen;
}

static struct attribute_request request_of(const struct change *change, struct sequence_point point,
					   struct arena *arena)
{
	const struct metadata *md = &change->assembly->target.assembly->metadata;
	uint32_t token = change->method->token;
	const char *name = metadata_string(md, token, COL_METHOD_NAME);
	const char *type = metadata_type_label(md, metadata_declaring_type(md, token)).name;
	const char *local = strstr(name, ">g__");

	/* The local function Helper is compiled as <Total>g__Helper|3_0. */
	if (local) {
		name = local + strlen(">g__");
		name = arena_strndup(arena, name, strcspn(name, "|"));
	}
	return (struct attribute_request){
		.name = name,
		.type = arena_strndup(arena, type, strcspn(type, "`")),
		.statement = { { point.line, point.column }, { point.end_line, point.end_column } },
		.has_options =
			metadata_number(md, token, COL_METHOD_IMPL_FLAGS) & ATTRIBUTE_OPTIONS,
		.forbids = change->forbids,
	};
}

static int add_change(struct patch *patch, const struct change *change, struct error *error)
{
	const struct pdb *pdb = change->assembly->target.pdb;
	struct pdb_document document;

	if (!pdb)
		return error_set(error, -ENOTSUP,
				 "its assembly has no Portable PDB to find the source by");

	struct sequence_point point = choose_statement(change);
	if (!pdb_document(pdb, point.document, &document))
		return error_set(error, -ENOTSUP, "it has no source lines");
	if (!text_ends_with(document.path, ".cs"))
		return error_set(error, -ENOTSUP, "%s is not C#", document.path);

	struct source_file *file = find_source(patch, &document);
	if (!file)
		return error_set(error, -ENOTSUP, "%s is missing, or has changed since the build",
				 document.path);
	if (path_is_generated(document.path) || source_is_generated(&file->text))
		return error_set(error, -ENOTSUP, "%s is generated", document.path);

	struct attribute_request request = request_of(change, point, &patch->arena);
	return attribute_add(&file->text, &request, &file->edits, &patch->arena, error);
}

static bool holds_all(const struct patch *patch, const char *folder)
{
	MAP_FOREACH (struct source_file, file, &patch->files) {
		const char *path = (const char *)map_key(file).data;

		if (!text_starts_with(path, folder) || path[strlen(folder)] != '/')
			return false;
	}
	return true;
}

/* What the diff's paths start from: the repository, else the working folder, else a common one. */
static char *choose_base(const struct patch *patch)
{
	const char *first = (const char *)map_key(map_first(&patch->files)).data;
	char *base = repository_find_top(first) ?: realpath(".", NULL);

	if (base && holds_all(patch, base))
		return base;
	free(base);
	base = xstrdup(first);
	while (!holds_all(patch, base))
		*strrchr(base, '/') = '\0';
	return base;
}

int patch_write(const char *path, struct changes changes, struct error *error)
{
	CLEANUP(patch_free) struct patch patch = { 0 };
	AUTO_BUFFER struct buffer diff = { 0 };
	int result = 0;

	LIST_FOREACH (change, changes) {
		result = add_change(&patch, change, error);
		if (result < 0) {
			error_prefix(error, "%s", change->method->printed_name);
			return result;
		}
	}

	AUTO_FREE char *base = choose_base(&patch);
	MAP_FOREACH (struct source_file, file, &patch.files) {
		const char *name = (const char *)map_key(file).data + strlen(base) + 1;

		if (result >= 0)
			result = diff_add_file(&diff, name, file->content, file->edits, error);
	}
	if (result >= 0)
		result = io_replace_file(path, buffer_span(&diff), 0644, error);
	if (result >= 0)
		command_note("wrote %s, for `git apply` in %s/", path, base);
	return result;
}
