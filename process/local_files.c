#include "process/local_files.h"

#include "common/hash.h"
#include "common/io.h"
#include "dotnet/assembly/pdb.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define LISTED_NAMES_MAX 65536

static const struct text_list no_folders;

static int fail(int code, const char *path, struct error *error)
{
	return error_set(error, code, "cannot open %s: %s", path, strerror(-code));
}

/* A descriptor that paths cannot leave, or AT_FDCWD. */
static int root_of(const struct local_files *files)
{
	return files->view ? files->view->root : AT_FDCWD;
}

/* A trace can name any path, and merely opening a device or a FIFO has effects. */
static int open_of_type(int root, const char *path, mode_t type, struct error *error)
{
	AUTO_CLOSE int located = -1;
	struct stat status;

	if (root != AT_FDCWD) {
		located = locate_in_root(root, path);
		if (located < 0)
			return fail(located, path, error);
	}
	AUTO_FREE char *our_path = located < 0 ? xstrdup(path) : path_of_fd(located);
	if (stat(our_path, &status) < 0)
		return fail(-errno, path, error);
	if ((status.st_mode & S_IFMT) != type)
		return error_set(error, -EINVAL, "%s is not a %s", path,
				 S_ISDIR(type) ? "folder" : "regular file");
	/* Reading some of the kernel's own files, which have no size, takes their content away. */
	if (S_ISREG(type) && status.st_size == 0)
		return error_set(error, -ENOEXEC, "%s is empty", path);

	/* Not to wait for the holder of a lease. */
	int fd = open(our_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? fail(-errno, path, error) : fd;
}

/* Returns a copy, so that what is read later is what was checked. */
static int open_with_checksum(int root, const char *path, struct span checksum, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_CLOSE int fd = open_of_type(root, path, S_IFREG, error);

	if (fd < 0)
		return fd;
	int r = io_read_all(fd, PDB_SOURCE_MAX, &content);
	if (r == 0 && !hash_matches(buffer_span(&content), checksum))
		return error_set(error, -ESTALE, "%s has changed since the build", path);
	if (r == 0)
		r = io_file_in_memory(buffer_span(&content));
	return r < 0 ? error_set(error, r, "cannot read %s: %s", path, strerror(-r)) : r;
}

/* The build's folder is not known, so each tail of the path is tried, the longest first. */
static int search_source_root(const struct local_files *files, const char *folder,
			      const struct file_request *request)
{
	AUTO_CLOSE int root = files->view ? open(folder, O_PATH | O_CLOEXEC) : AT_FDCWD;
	AUTO_FREE char *path = xasprintf("/%s", request->path);
	int missing = -ENOENT;

	for (char *separator = path; (separator = strchr(separator, '\\'));)
		*separator = '/';
	for (const char *tail = path; root != -1 && tail; tail = strchr(tail + 1, '/')) {
		AUTO_FREE char *candidate = xasprintf("%s%s", files->view ? "" : folder, tail);
		int fd = open_with_checksum(root, candidate, request->checksum, NULL);

		if (fd >= 0)
			return fd;
		if (fd == -ESTALE)
			missing = fd;
	}
	return missing;
}

static int open_source(const struct local_files *files, const struct file_request *request,
		       struct error *error)
{
	int fd = open_with_checksum(root_of(files), request->path, request->checksum, error);

	for (size_t i = 0; fd < 0 && i < files->source_roots->count; i++) {
		const char *folder = files->source_roots->items[i];
		int found = search_source_root(files, folder, request);

		if (found == -ESTALE)
			error_format(error, "the file under %s has changed since the build",
				     folder);
		if (found != -ENOENT)
			fd = found;
	}
	if (fd >= 0 || files->view)
		return fd;
	/* Nobody said that the source is here, so a file that differs may be any other. */
	int nearby = search_source_root(files, ".", request);
	return nearby >= 0 ? nearby : fd;
}

static int open_file(struct file_source *source, const struct file_request *request,
		     struct error *error)
{
	const struct local_files *files = (struct local_files *)source;

	if (request->kind == FILE_SOURCE)
		return open_source(files, request, error);
	for (size_t i = 0; i < files->assembly_folders->count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", files->assembly_folders->items[i],
						 path_file_name(request->path));
		int fd = open_of_type(AT_FDCWD, path, S_IFREG, NULL);

		if (fd >= 0)
			return fd;
	}
	return open_of_type(root_of(files), request->path, S_IFREG, error);
}

static int list_by_suffix(int root, const char *path, const char *suffix, struct text_list *names,
			  struct error *error)
{
	AUTO_CLOSE int fd = open_of_type(root, path, S_IFDIR, error);

	if (fd < 0)
		return fd;
	DIR *folder = fdopendir(fd);
	if (!folder)
		return fail(-errno, path, error);
	take_fd(&fd);
	for (const struct dirent *entry;
	     names->count <= LISTED_NAMES_MAX && (entry = readdir(folder));)
		if (text_ends_with(entry->d_name, suffix))
			text_list_add(names, entry->d_name);
	closedir(folder);
	if (names->count > LISTED_NAMES_MAX)
		return error_set(error, -EFBIG, "%s has more than %d assemblies", path,
				 LISTED_NAMES_MAX);
	return 0;
}

static bool holds_application(const char *folder)
{
	AUTO_TEXT_LIST struct text_list names = { 0 };

	list_by_suffix(AT_FDCWD, folder, ".runtimeconfig.json", &names, NULL);
	return names.count > 0;
}

static int list_assemblies(struct file_source *source, const char *folder, struct text_list *names,
			   struct error *error)
{
	const struct local_files *files = (struct local_files *)source;

	for (size_t i = 0; i < files->assembly_folders->count; i++) {
		const char *other = files->assembly_folders->items[i];

		if (holds_application(other))
			return list_by_suffix(AT_FDCWD, other, ".dll", names, error);
	}
	return list_by_suffix(root_of(files), folder, ".dll", names, error);
}

static int read_maps(struct file_source *source, struct buffer *maps, struct error *error)
{
	const struct local_files *files = (struct local_files *)source;
	int r = files->view ? process_view_read_maps(files->view, maps)
			    : process_read_maps(files->pid, maps);

	return r < 0 ? error_set(error, r, "cannot read its mapped files: %s", strerror(-r)) : 0;
}

struct local_files local_files_of_user(pid_t pid, const struct text_list *folders)
{
	return (struct local_files){
		.source = { open_file, list_assemblies, pid ? read_maps : NULL },
		.pid = pid,
		.assembly_folders = folders ? folders : &no_folders,
		.source_roots = folders ? folders : &no_folders,
	};
}

struct local_files local_files_in_view(const struct process_view *view,
				       const struct text_list *source_roots)
{
	return (struct local_files){
		.source = { open_file, list_assemblies, read_maps },
		.view = view,
		.assembly_folders = &no_folders,
		.source_roots = source_roots ? source_roots : &no_folders,
	};
}
