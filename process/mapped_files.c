#include "process/mapped_files.h"

#include "common/utf.h"

#define DELETED_SUFFIX " (deleted)"
#define MAPPED_FILES_MAX 16384
/* The address range, permissions, offset and device come before the inode. */
#define FIELDS_BEFORE_INODE 4

static void add_line(struct mapped_files *mapped, char *line)
{
	char *path = strchr(line, '/');
	char *inode = line;

	if (!path || map_count(&mapped->files) >= MAPPED_FILES_MAX)
		return;

	bool deleted = text_ends_with(path, DELETED_SUFFIX);
	if (deleted)
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	if (!text_ends_with(path, ".dll") && !text_ends_with(path, ".exe") &&
	    !text_ends_with(path, "/libcoreclr.so"))
		return;
	if (!utf8_is_valid(span_of_text(path)))
		return;
	for (int i = 0; inode && i < FIELDS_BEFORE_INODE; i++)
		inode = strchr(inode + 1, ' ');

	struct mapped_file *file = map_ensure_text(&mapped->files, path, sizeof(*file), NULL);
	file->path = (const char *)map_key(file).data;
	/* If both versions of a file are mapped, nothing tells which module is which. */
	if (!file->deleted)
		file->inode = inode ? strtoull(inode, NULL, 10) : 0;
	file->deleted |= deleted;
}

bool mapped_files_read(struct mapped_files *mapped, struct file_source *source)
{
	AUTO_BUFFER struct buffer maps = { 0 };

	if (!source->read_maps || source->read_maps(source, &maps, NULL) < 0 || maps.size == 0)
		return false;
	mapped_files_free(mapped);
	for (char *rest = maps.data; rest;)
		add_line(mapped, strsep(&rest, "\n"));
	return true;
}

void mapped_files_free(struct mapped_files *mapped)
{
	map_free(&mapped->files);
}

const struct mapped_file *mapped_files_named(const struct mapped_files *mapped, const char *name)
{
	MAP_FOREACH (struct mapped_file, file, &mapped->files) {
		if (strcmp(path_file_name(file->path), name) == 0)
			return file;
	}
	return NULL;
}
