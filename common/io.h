/* Whole reads and writes on descriptors. Each returns 0 or a negative errno. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <sys/types.h>
#include <unistd.h>

#define AUTO_CLOSE CLEANUP(close_fd)

/* Closes a descriptor unless it is negative, and leaves -1 and errno as it was. */
void close_fd(int *fd);

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

int io_write_all(int fd, struct span bytes);
/* -ENODATA if the file ends first. */
int io_read_at(int fd, uint64_t offset, void *destination, size_t size);
/* Appends all that is left; -EFBIG if that is more than `limit` bytes. */
int io_read_all(int fd, size_t limit, struct buffer *content);
/* For a file that the user has named: the error names it too. */
int io_read_path(const char *path, size_t limit, struct buffer *content, struct error *error);
/* `folder` is a descriptor or AT_FDCWD. */
int io_read_file(int folder, const char *path, size_t limit, struct buffer *content);
/* Returns a descriptor of a file in memory that holds `content`, to be read from its start. */
int io_file_in_memory(struct span content);
/* Readers see the old content or the new, whole. A link is followed, and a device is written to. */
int io_replace_file(const char *path, struct span content, mode_t mode, struct error *error);
/* Whether writing `output` would destroy `input`, for which "-" is standard input. */
bool io_is_same_file(const char *input, const char *output);
/* A new one in $TMPDIR that only its owner may enter. The caller removes it, and frees its path. */
int io_make_temporary_folder(char **path, struct error *error);
