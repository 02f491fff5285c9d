#include "cli/try/copies.h"

#include "cli/try/overlay.h"
#include "cli/try/scratch.h"
#include "common/io.h"
#include "dotnet/assembly/paths.h"
#include "dotnet/assembly/pe.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define COPIED_FILE_MAX ((size_t)1 << 30)

/* Where a method's ImplFlags lie in the file, or NULL if that has changed since it was listed. */
static uint8_t *find_flags(const struct change *change, struct buffer *content)
{
	const struct assembly *assembly = change->assembly->target.assembly;
	const struct table_layout *table = &assembly->metadata.tables[TABLE_METHOD_DEF];
	size_t row = (size_t)(table->rows - assembly->metadata_bytes) +
		     (size_t)(token_row(change->method->token) - 1) * table->row_size;
	struct image image = image_of_bytes(buffer_span(content));
	struct span found;
	struct pe pe;

	if (pe_read(&image, &pe, NULL) < 0 ||
	    !span_slice(buffer_span(content), pe.metadata_offset + row, table->row_size, &found))
		return NULL;
	if (!span_equal(found, span_of(assembly->metadata_bytes + row, table->row_size)))
		return NULL;
	return (uint8_t *)content->data + pe.metadata_offset + row +
	       table->offsets[COL_METHOD_IMPL_FLAGS];
}

static int apply(const struct change *change, struct buffer *content, struct error *error)
{
	uint8_t *place = find_flags(change, content);
	uint16_t flags;

	if (!place)
		return error_set(error, -ESTALE, "%s has changed while it was being read",
				 change->assembly->path);
	memcpy(&flags, place, sizeof(flags));
	flags = le16toh(flags) & ~(METHOD_IMPL_NO_INLINING | METHOD_IMPL_AGGRESSIVE_INLINING);
	flags |= change->forbids ? METHOD_IMPL_NO_INLINING : METHOD_IMPL_AGGRESSIVE_INLINING;
	flags = htole16(flags);
	memcpy(place, &flags, sizeof(flags));
	return 0;
}

int copies_include(struct changes changes, struct error *error)
{
	int result = 0;

	LIST_FOREACH (change, changes) {
		struct loaded_assembly *assembly = change->assembly;

		if (result >= 0 && assembly->content.size == 0)
			result = io_read_path(assembly->path, COPIED_FILE_MAX, &assembly->content,
					      error);
	}
	return result;
}

/* It keeps the original's time, lest `dotnet run` take it for out of date. */
static int write_copy(const char *path, const char *original, struct span content,
		      struct error *error)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
	struct stat status;

	if (fd < 0)
		return error_errno(error, "cannot write %s", path);

	int result = io_write_all(fd, content);
	if (result < 0)
		return error_set(error, result, "cannot write %s: %s", path, strerror(-result));
	if (stat(original, &status) == 0)
		futimens(fd, (const struct timespec[]){ status.st_atim, status.st_mtim });
	return 0;
}

static int write_patched(const char *path, const struct loaded_assembly *assembly,
			 struct changes changes, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	int result = 0;

	buffer_add(&content, assembly->content.data, assembly->content.size);
	LIST_FOREACH (change, changes) {
		if (result >= 0 && change->assembly == assembly)
			result = apply(change, &content, error);
	}
	return result < 0 ? result : write_copy(path, assembly->path, buffer_span(&content), error);
}

/* The host follows links to find the application's folder, so these files must be real. */
static int copy_beside(const char *folder, const char *original, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, path_file_name(original));
	AUTO_BUFFER struct buffer content = { 0 };

	if (access(path, F_OK) == 0)
		return 0;

	int result = io_read_path(original, COPIED_FILE_MAX, &content, error);
	return result < 0 ? result : write_copy(path, original, buffer_span(&content), error);
}

static int link_the_rest(const char *folder, const char *originals, struct error *error)
{
	DIR *listing = opendir(originals);
	int result = 0;

	if (!listing)
		return error_errno(error, "cannot read %s", originals);
	for (const struct dirent *entry; result == 0 && (entry = readdir(listing));) {
		AUTO_FREE char *target = xasprintf("%s/%s", originals, entry->d_name);
		AUTO_FREE char *path = xasprintf("%s/%s", folder, entry->d_name);

		if (symlink(target, path) < 0 && errno != EEXIST)
			result = error_errno(error, "cannot make %s", path);
	}
	closedir(listing);
	return result;
}

/* The loaded assembly that a word names, as Shop.dll or by its launcher Shop; or NULL. */
static const struct loaded_assembly *named_by(const struct assemblies *assemblies, const char *file)
{
	AUTO_FREE char *launched = xasprintf("%s.dll", file);

	return map_find_text(&assemblies->by_path, file)
		       ?: map_find_text(&assemblies->by_path, launched);
}

static bool holds_all(const char *folder, const struct assemblies *assemblies)
{
	MAP_FOREACH (struct loaded_assembly, assembly, &assemblies->by_path) {
		AUTO_FREE char *its_folder = path_folder(assembly->path);

		if (assembly->content.size > 0 && !text_equal(folder, its_folder))
			return false;
	}
	return true;
}

static int redirect_command(struct copies *copies, const struct assemblies *assemblies,
			    struct error *error)
{
	for (char **word = copies->words.items; *word; word++) {
		AUTO_FREE char *file = realpath(*word, NULL);
		const struct loaded_assembly *entry = file ? named_by(assemblies, file) : NULL;
		AUTO_FREE char *folder = entry ? path_folder(file) : NULL;

		if (!entry || !holds_all(folder, assemblies))
			continue;
		free(*word);
		*word = xasprintf("%s/%s", copies->folder, path_file_name(file));

		int result = copy_beside(copies->folder, file, error);
		if (result >= 0)
			result = copy_beside(copies->folder, entry->path, error);
		return result < 0 ? result : link_the_rest(copies->folder, folder, error);
	}
	return error_set(
		error, -EPERM,
		"this system allows no mount namespace, so the command itself must name the "
		"application, as `dotnet bin/Shop.dll` does, and the assemblies to patch "
		"must lie in its folder");
}

int copies_make(struct copies *copies, const char *parent, const struct assemblies *assemblies,
		struct changes changes, const struct text_list *words, struct error *error)
{
	size_t count = 0;

	text_list_add_all(&copies->words, words);
	copies->folder = xasprintf("%s/XXXXXX", parent);
	if (!mkdtemp(copies->folder))
		return error_errno(error, "cannot make a folder in %s", parent);
	MAP_FOREACH (struct loaded_assembly, assembly, &assemblies->by_path) {
		if (assembly->content.size == 0)
			continue;

		bool mounts = overlay_is_possible(parent);
		AUTO_FREE char *path =
			mounts ? xasprintf("%s/%zu", copies->folder, count)
			       : xasprintf("%s/%s", copies->folder, path_file_name(assembly->path));
		int result = write_patched(path, assembly, changes, error);

		if (result < 0)
			return result;
		count++;
		if (mounts) {
			text_list_add(&copies->originals, assembly->path);
			text_list_add(&copies->mounted, path);
		}
	}
	return count > copies->mounted.count ? redirect_command(copies, assemblies, error) : 0;
}

int copies_enter(const void *context)
{
	const struct copies *copies = context;

	return copies->mounted.count > 0 ? overlay_enter(&copies->mounted, &copies->originals) : 0;
}

void copies_free(struct copies *copies)
{
	if (copies->folder)
		scratch_remove(copies->folder);
	free(copies->folder);
	text_list_free(&copies->words);
	text_list_free(&copies->originals);
	text_list_free(&copies->mounted);
}
