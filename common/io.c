#include "common/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define READ_SIZE_MIN 4096

void close_fd(int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved_errno;
}

int io_write_all(int fd, struct span bytes)
{
	while (bytes.size > 0) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.size));

		if (written < 0)
			return -errno;
		span_skip(&bytes, (size_t)written);
	}
	return 0;
}

int io_read_at(int fd, uint64_t offset, void *destination, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)destination + done, size - done, (off_t)(offset + done)));

		if (got < 0)
			return -errno;
		if (got == 0)
			return -ENODATA;
		done += (size_t)got;
	}
	return 0;
}

int io_read_all(int fd, size_t limit, struct buffer *content)
{
	for (size_t done = 0; done <= limit;) {
		size_t wanted = done / 2 + READ_SIZE_MIN;
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(content, wanted), wanted));

		if (got <= 0)
			return got < 0 ? -errno : 0;
		buffer_advance(content, (size_t)got);
		done += (size_t)got;
	}
	return -EFBIG;
}

int io_read_file(int folder, const char *path, size_t limit, struct buffer *content)
{
	AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -errno : io_read_all(fd, limit, content);
}

int io_file_in_memory(struct span content)
{
	AUTO_CLOSE int fd = memfd_create("inlinewatch", MFD_CLOEXEC);
	int r = fd < 0 ? -errno : io_write_all(fd, content);

	if (r < 0)
		return r;
	return lseek(fd, 0, SEEK_SET) < 0 ? -errno : take_fd(&fd);
}

int io_read_path(const char *path, size_t limit, struct buffer *content, struct error *error)
{
	int r = io_read_file(AT_FDCWD, path, limit, content);

	if (r == -EFBIG)
		return error_set(error, r, "%s is larger than %zu bytes", path, limit);
	if (r < 0)
		return error_set(error, r, "cannot read %s: %s", path, strerror(-r));
	return 0;
}

static int write_in_place(const char *path, struct span content, struct error *error)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 || io_write_all(fd, content) < 0)
		return error_errno(error, "cannot write %s", path);
	return 0;
}

int io_replace_file(const char *path, struct span content, mode_t mode, struct error *error)
{
	AUTO_FREE char *real_path = realpath(path, NULL);
	AUTO_FREE char *temporary = xasprintf("%s.%d.new", real_path ?: path, getpid());
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return write_in_place(path, content, error);

	AUTO_CLOSE int fd =
		open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
	if (fd >= 0 && io_write_all(fd, content) == 0 && fsync(fd) == 0 &&
	    rename(temporary, real_path ?: path) == 0)
		return 0;

	int result = error_errno(error, "cannot write %s", path);
	unlink(temporary);
	return result;
}

int io_make_temporary_folder(char **path, struct error *error)
{
	const char *parent = getenv("TMPDIR");
	AUTO_FREE char *folder =
		xasprintf("%s/inlinewatch-XXXXXX", parent && *parent ? parent : "/tmp");

	if (!mkdtemp(folder))
		return error_errno(error, "cannot create %s", folder);
	*path = TAKE(folder);
	return 0;
}

bool io_is_same_file(const char *input, const char *output)
{
	struct stat read;
	struct stat written;

	if (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &read) < 0 : stat(input, &read) < 0)
		return false;
	return stat(output, &written) == 0 && S_ISREG(written.st_mode) &&
	       read.st_dev == written.st_dev && read.st_ino == written.st_ino;
}
