/*
 * Opens files for the worker, which is not trusted, at paths from a trace, which is not either. So
 * this runs as the watched process's user, and hands over only the kinds of file that are needed.
 */
#include "daemon/errand/errands.h"

#include "common/clock.h"
#include "common/hash.h"
#include "common/io.h"
#include "common/system.h"
#include "dotnet/assembly/pdb.h"
#include "process/view.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define IDLE_LIMIT SECOND
#define COPIED_SIZE_MAX (256 << 20)
#define LISTED_NAMES_MAX 65536

DEFINE_CLEANUP(DIR *, closedir)

static int fail(int code, struct error *error)
{
	return error_set(error, code, "%s", strerror(-code));
}

static int open_located(int root, const char *path, mode_t type, struct stat *status,
			struct error *error)
{
	AUTO_CLOSE int located = locate_in_root(root, path);

	if (located < 0 || fstat(located, status) < 0)
		return fail(located < 0 ? located : -errno, error);
	if ((status->st_mode & S_IFMT) != type)
		return error_set(error, -EINVAL, "not a %s",
				 S_ISDIR(type) ? "folder" : "regular file");
	/* Reading some of the kernel's own files, which have no size, takes their content away. */
	if (S_ISREG(type) && status->st_size == 0)
		return error_set(error, -ENOEXEC, "the file is empty");

	/* Not to wait for the holder of a lease. */
	AUTO_FREE char *reopened = path_of_fd(located);
	int fd = open(reopened, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? fail(-errno, error) : fd;
}

static bool starts_with(int fd, const char *magic)
{
	char start[4];

	return io_read_at(fd, 0, start, strlen(magic)) == 0 &&
	       memcmp(start, magic, strlen(magic)) == 0;
}

/* By its real name, since a link of that name could lead to any file of settings or secrets. */
static bool is_deps_json(int fd)
{
	AUTO_FREE char *link = path_of_fd(fd);
	AUTO_FREE char *path = read_link(AT_FDCWD, link);

	return path && text_ends_with(path, ".deps.json");
}

static int check_kind(const struct target_access *access, enum file_kind kind, int fd,
		      const struct stat *status, struct error *error)
{
	bool is_executable = status->st_dev == access->executable_device &&
			     status->st_ino == access->executable_inode;

	if (kind == FILE_ASSEMBLY && !is_executable && !starts_with(fd, "MZ"))
		return error_set(error, -ENOEXEC, "not an assembly");
	if (kind == FILE_PDB && starts_with(fd, "Micr"))
		return error_set(error, -ENOEXEC, "a Windows PDB; build with DebugType=portable");
	if (kind == FILE_PDB && !starts_with(fd, "BSJB"))
		return error_set(error, -ENOEXEC, "not a Portable PDB");
	if (kind == FILE_DEPS_JSON && !is_deps_json(fd))
		return error_set(error, -ENOEXEC, "not a deps.json file");
	return 0;
}

static int add_content(struct message *answer, const struct buffer *content, struct error *error)
{
	int r = message_add_content(answer, buffer_span(content));

	return r < 0 ? fail(r, error) : 0;
}

/* Any user can serve one, and make whoever reads from it wait for ever. */
static bool is_on_fuse(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) < 0 || status.f_type == FUSE_SUPER_MAGIC;
}

static int open_binary(const struct target_access *access, const struct file_request *request,
		       struct message *answer, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	struct stat status;
	AUTO_CLOSE int fd = open_located(access->root, request->path, S_IFREG, &status, error);

	if (fd < 0)
		return fd;
	int r = check_kind(access, request->kind, fd, &status, error);
	if (r < 0)
		return r;
	if (!is_on_fuse(fd)) {
		message_add_fd(answer, take_fd(&fd));
		return 0;
	}
	r = io_read_all(fd, COPIED_SIZE_MAX, &content);
	return r < 0 ? fail(r, error) : add_content(answer, &content, error);
}

/* Hands over a copy, so that what the worker reads is what was checked. */
static int open_source_at(int root, const char *path, struct span checksum, struct message *answer,
			  struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	struct stat status;
	AUTO_CLOSE int fd = open_located(root, path, S_IFREG, &status, error);

	if (fd < 0)
		return fd;
	int r = io_read_all(fd, PDB_SOURCE_MAX, &content);
	if (r < 0)
		return fail(r, error);
	if (!hash_matches(buffer_span(&content), checksum))
		return error_set(error, -ESTALE, "it has changed since the build");
	return add_content(answer, &content, error);
}

/* The build's folder is not known, so each tail of the path is tried, the longest first. */
static int search_source_root(const char *folder, const struct file_request *request,
			      struct message *answer)
{
	AUTO_CLOSE int root = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/%s", request->path);
	int found = -ENOENT;

	for (char *separator = path; (separator = strchr(separator, '\\'));)
		*separator = '/';
	for (const char *tail = path; root >= 0 && tail; tail = strchr(tail + 1, '/')) {
		int r = open_source_at(root, tail, request->checksum, answer, NULL);

		if (r == 0)
			return 0;
		if (r == -ESTALE)
			found = r;
	}
	return found;
}

static int open_source(const struct files_errand *errand, const struct file_request *request,
		       struct message *answer, struct error *error)
{
	int r = open_source_at(errand->access->root, request->path, request->checksum, answer,
			       error);

	for (size_t i = 0; r < 0 && i < errand->source_roots->count; i++) {
		const char *folder = errand->source_roots->items[i];
		int found = search_source_root(folder, request, answer);

		if (found == -ESTALE)
			error_format(error, "the file under %s has changed since the build",
				     folder);
		if (found != -ENOENT)
			r = found;
	}
	return r;
}

static int list_assemblies(int root, const char *path, struct message *answer, struct error *error)
{
	AUTO_BUFFER struct buffer names = { 0 };
	struct stat status;
	size_t count = 0;
	int fd = open_located(root, path, S_IFDIR, &status, error);

	if (fd < 0)
		return fd;
	CLEANUP(closedirp) DIR *folder = fdopendir(fd);
	if (!folder)
		return fail(-errno, error);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (!text_ends_with(entry->d_name, ".dll"))
			continue;
		if (++count > LISTED_NAMES_MAX)
			return error_set(error, -EFBIG, "more than %d assemblies",
					 LISTED_NAMES_MAX);
		payload_add_text(&names, entry->d_name);
	}
	return add_content(answer, &names, error);
}

static int read_maps(const struct target_access *access, struct message *answer,
		     struct error *error)
{
	AUTO_BUFFER struct buffer lines = { 0 };
	int r = process_maps_read(access->maps, access->root_path, &lines);

	return r < 0 ? fail(r, error) : add_content(answer, &lines, error);
}

static int serve(const struct files_errand *errand, const struct message *question,
		 struct message *answer, struct error *error)
{
	struct file_request request = { .checksum = buffer_span(&question->payload) };

	if (question->type == MESSAGE_READ_MAPS)
		return read_maps(errand->access, answer, error);
	if (!span_text(&request.checksum, &request.path))
		return fail(-EBADMSG, error);
	if (question->type == MESSAGE_LIST_ASSEMBLIES)
		return list_assemblies(errand->access->root, request.path, answer, error);
	if (question->type != MESSAGE_OPEN_FILE || question->id > FILE_SOURCE)
		return fail(-EBADMSG, error);

	request.kind = (enum file_kind)question->id;
	if (request.kind == FILE_SOURCE)
		return open_source(errand, &request, answer, error);
	return open_binary(errand->access, &request, answer, error);
}

void errand_serve_files(const struct files_errand *errand)
{
	AUTO_MESSAGE struct message question = { 0 };
	int64_t end = clock_monotonic() + FILES_ERRAND_LIFE;

	if (assume_credentials(&errand->access->status.credentials) < 0)
		return;
	while (clock_monotonic() < end &&
	       message_await(errand->worker, &question, IDLE_LIMIT) == 0) {
		AUTO_MESSAGE struct message answer = { 0 };
		struct error error = { "" };
		int r = serve(errand, &question, &answer, &error);

		if (r < 0) {
			message_free(&answer);
			answer.id = (uint64_t)-r;
			payload_add_text(&answer.payload, error.text);
		}
		answer.type = MESSAGE_ANSWER;
		if (message_send(errand->worker, &answer, 0) < 0)
			return;
	}
}
