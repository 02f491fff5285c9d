#include "process/local_files.h"

#include "common/hash.h"
#include "common/io.h"
#include "dotnet/assembly/pdb.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define RAW_MAPS_SIZE_MAX (64 << 20)

struct local_files {
	struct file_source source;
	pid_t pid;
	struct text_list folders;
};

static struct local_files *local_files_of(struct file_source *source)
{
	return (struct local_files *)source;
}

/* A trace can name any path, and merely opening a device or a FIFO has effects. */
static int open_regular(const char *path, struct error *error)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return error_errno(error, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(error, -EINVAL, "%s is not a regular file", path);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	return fd < 0 ? error_errno(error, "cannot open %s", path) : fd;
}

static int open_with_checksum(const char *path, struct span checksum, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_CLOSE int fd = open_regular(path, error);

	if (fd < 0)
		return fd;

	int result = io_read_all(fd, PDB_SOURCE_MAX, &content);
	if (result < 0)
		return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
	if (!hash_matches(buffer_span(&content), checksum))
		return error_set(error, -ESTALE, "%s has changed since the build", path);
	return take_fd(&fd);
}

/* Tries ever shorter ends of the path, as the build's root is not known. */
static int open_under_root(const char *root, const char *path, struct span checksum)
{
	for (const char *end = path; end; end = strchr(end + 1, '/')) {
		AUTO_FREE char *candidate = xasprintf("%s/%s", root, end);
		int fd = open_with_checksum(candidate, checksum, NULL);

		if (fd >= 0 || !*end)
			return fd;
	}
	return -ENOENT;
}

static int open_source(const struct local_files *files, const struct file_request *request,
		       struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s", request->path);

	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';

	int recorded = open_with_checksum(path, request->checksum, error);
	int fd = recorded;
	for (size_t i = 0; fd < 0 && i < files->folders.count; i++)
		fd = open_under_root(files->folders.items[i], path, request->checksum);
	if (fd < 0)
		fd = open_under_root(".", path, request->checksum);
	return fd < 0 ? recorded : fd;
}

static int open_file(struct file_source *source, const struct file_request *request,
		     struct error *error)
{
	const struct local_files *files = local_files_of(source);

	if (request->kind == FILE_SOURCE)
		return open_source(files, request, error);
	for (size_t i = 0; i < files->folders.count; i++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s", files->folders.items[i], path_file_name(request->path));
		int fd = open_regular(path, NULL);

		if (fd >= 0)
			return fd;
	}
	return open_regular(request->path, error);
}

static int list_by_suffix(const char *folder, const char *suffix, struct text_list *names,
			  struct error *error)
{
	DIR *entries = opendir(folder);

	if (!entries)
		return error_errno(error, "cannot list %s", folder);
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (text_ends_with(entry->d_name, suffix))
			text_list_add(names, entry->d_name);
	}
	closedir(entries);
	return 0;
}

static bool holds_application(const char *folder)
{
	AUTO_TEXT_LIST struct text_list names = { 0 };

	list_by_suffix(folder, ".runtimeconfig.json", &names, NULL);
	return names.count > 0;
}

static int list_assemblies(struct file_source *source, const char *folder, struct text_list *names,
			   struct error *error)
{
	const struct local_files *files = local_files_of(source);

	for (size_t i = 0; i < files->folders.count; i++) {
		if (holds_application(files->folders.items[i]))
			return list_by_suffix(files->folders.items[i], ".dll", names, error);
	}
	return list_by_suffix(folder, ".dll", names, error);
}

static int read_maps(struct file_source *source, struct buffer *maps, struct error *error)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", (int)local_files_of(source)->pid);
	int result = io_read_file(AT_FDCWD, path, RAW_MAPS_SIZE_MAX, maps);

	if (result < 0)
		return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
	return 0;
}

struct file_source *local_files_new(pid_t pid, const struct text_list *folders)
{
	struct local_files *files = xcalloc(1, sizeof(*files));

	files->source = (struct file_source){
		.open = open_file,
		.list_assemblies = list_assemblies,
		.read_maps = pid ? read_maps : NULL,
	};
	files->pid = pid;
	for (size_t i = 0; folders && i < folders->count; i++)
		text_list_add(&files->folders, folders->items[i]);
	return &files->source;
}

void local_files_free(struct file_source *source)
{
	if (!source)
		return;
	text_list_free(&local_files_of(source)->folders);
	free(source);
}
