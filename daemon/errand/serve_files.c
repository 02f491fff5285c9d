/*
 * Opens files for the worker, which is not trusted, at paths from a trace, which is not either. So
 * this runs as the watched process's user, and hands over only the kinds of file that are needed.
 */
#include "daemon/errand/errands.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"
#include "dotnet/assembly/paths.h"
#include "process/local_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define IDLE_LIMIT SECOND
#define COPIED_SIZE_MAX (256 << 20)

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

static bool is_executable_of(const struct process_view *view, int fd)
{
	struct stat status;

	return view && fstat(fd, &status) == 0 && status.st_dev == view->executable_device &&
	       status.st_ino == view->executable_inode;
}

/* A source file is found only by its checksum, so whoever gets one knew of it already. */
static int check_kind(const struct process_view *view, enum file_kind kind, int fd,
		      struct error *error)
{
	if (kind == FILE_ASSEMBLY && !is_executable_of(view, fd) && !starts_with(fd, "MZ"))
		return error_set(error, -ENOEXEC, "not an assembly");
	if (kind == FILE_PDB && starts_with(fd, "Micr"))
		return error_set(error, -ENOEXEC, "a Windows PDB; build with DebugType=portable");
	if (kind == FILE_PDB && !starts_with(fd, "BSJB"))
		return error_set(error, -ENOEXEC, "not a Portable PDB");
	if (kind == FILE_DEPS_JSON && !is_deps_json(fd))
		return error_set(error, -ENOEXEC, "not a deps.json file");
	return 0;
}

static bool is_on_network(const struct statfs *system)
{
	/* NFS, CIFS, SMB2, Ceph, 9P and AFS. Older headers lack some of their names. */
	static const uint32_t types[] = { 0x6969,     0xff534d42, 0xfe534d42,
					  0x00c36400, 0x01021997, 0x6b414653 };

	for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
		if ((uint32_t)system->f_type == types[i])
			return true;
	}
	return false;
}

/* A read that hangs in the worker would hold up every process. Any user can serve FUSE. */
static bool must_copy(int fd)
{
	struct statfs system;
	struct stat status;

	if (fstatfs(fd, &system) < 0 || system.f_type == FUSE_SUPER_MAGIC)
		return true;
	return is_on_network(&system) && fstat(fd, &status) == 0 &&
	       status.st_size <= COPIED_SIZE_MAX;
}

static int open_file(struct local_files *files, const struct file_request *request,
		     struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_CLOSE int fd = files->source.open(&files->source, request, error);
	int r = fd < 0 ? fd : check_kind(files->view, request->kind, fd, error);

	if (r < 0)
		return r;
	if (!must_copy(fd))
		return take_fd(&fd);
	r = io_read_all(fd, COPIED_SIZE_MAX, &content);
	return r < 0 ? r : io_file_in_memory(buffer_span(&content));
}

/* Returns the descriptor to answer with. Where the errno says all, `error` is left as it is. */
static int serve(struct local_files *files, const struct message *question, struct error *error)
{
	struct file_request request = { .kind = (enum file_kind)question->id,
					.checksum = buffer_span(&question->payload) };
	AUTO_TEXT_LIST struct text_list names = { 0 };
	AUTO_BUFFER struct buffer content = { 0 };
	int r = -EBADMSG;

	if (!span_text(&request.checksum, &request.path))
		return -EBADMSG;
	if (question->type == MESSAGE_OPEN_FILE && question->id <= FILE_SOURCE)
		return open_file(files, &request, error);
	if (question->type == MESSAGE_READ_MAPS)
		r = files->source.read_maps(&files->source, &content, error);
	if (question->type == MESSAGE_LIST_ASSEMBLIES)
		r = files->source.list_assemblies(&files->source, request.path, &names, error);
	for (size_t i = 0; i < names.count; i++)
		payload_add_text(&content, names.items[i]);
	return r < 0 ? r : io_file_in_memory(buffer_span(&content));
}

/* Takes the descriptor, or the errno in its place. */
static int answer_with(int worker, int fd, const struct error *error)
{
	AUTO_MESSAGE struct message answer = { .type = MESSAGE_ANSWER };

	if (fd >= 0) {
		message_add_fd(&answer, fd);
	} else {
		answer.id = (uint64_t)-fd;
		payload_add_text(&answer.payload, *error->text ? error->text : strerror(-fd));
	}
	return message_send(worker, &answer, 0);
}

void errand_serve_files(struct process_view *view, const struct text_list *source_roots, int worker)
{
	struct local_files files = local_files_in_view(view, source_roots);
	struct message question = { 0 };
	int64_t end = clock_monotonic() + FILES_ERRAND_LIFE;
	/* Opened now, as /proc may hide the process from its own user. */
	int status = process_view_open_status(view);

	if (process_view_follow_credentials(view) < 0 ||
	    assume_credentials(&view->status.credentials) < 0)
		_exit(EXIT_FAILURE);
	while (clock_monotonic() < end && message_await(worker, &question, IDLE_LIMIT) == 0) {
		struct error error = { "" };
		int fd = serve(&files, &question, &error);

		if (status >= 0 && !procfs_has_credentials(status, &view->status.credentials))
			break;
		if (answer_with(worker, fd, &error) < 0)
			break;
	}
	_exit(EXIT_SUCCESS);
}

/* Checks and opens through one descriptor, as a link may be changed in between. */
static int open_public_in_framework(const char *path)
{
	struct local_files files = local_files_of_user(0, NULL);
	AUTO_CLOSE int located = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	if (located < 0 || fstat(located, &status) < 0 || !(status.st_mode & S_IROTH))
		return -ENOENT;

	AUTO_FREE char *link = path_of_fd(located);
	AUTO_FREE char *real = read_link(AT_FDCWD, link);
	const struct file_request request = { .kind = FILE_ASSEMBLY, .path = link };

	return real && path_is_in_shared_framework(real) ? open_file(&files, &request, NULL)
							 : -ENOENT;
}

/* A process named the path, perhaps in a container. So a refusal does not tell what lies there. */
static int open_in_framework(const char *path, struct error *error)
{
	int fd = path_is_in_shared_framework(path) ? open_public_in_framework(path) : -ENOENT;

	if (fd < 0)
		return error_set(
			error, -ENOENT,
			"no watched process has it now, and it is in no shared framework of this host");
	return fd;
}

void errand_serve_framework(int worker)
{
	struct message question = { 0 };
	struct error error = { "" };
	const char *path;

	if (drop_capabilities() < 0 || message_await(worker, &question, IDLE_LIMIT) < 0)
		_exit(EXIT_FAILURE);

	struct span payload = buffer_span(&question.payload);
	if (span_text(&payload, &path))
		answer_with(worker, open_in_framework(path, &error), &error);
	_exit(EXIT_SUCCESS);
}
