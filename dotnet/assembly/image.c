#include "dotnet/assembly/image.h"

#include "common/io.h"

#include <sys/stat.h>

int image_of_file(int fd, struct image *ret, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_errno(error, "cannot examine the file");
	if (!S_ISREG(status.st_mode))
		return error_set(error, -EINVAL, "not a regular file");
	*ret = (struct image){ .fd = fd, .size = (uint64_t)status.st_size };
	return 0;
}

struct image image_of_bytes(struct span bytes)
{
	return (struct image){ .fd = -1, .bytes = bytes.data, .size = bytes.size };
}

static bool holds(const struct image *image, uint64_t offset, size_t size)
{
	return offset <= image->size && size <= image->size - offset;
}

static int truncated(const char *what, struct error *error)
{
	return error_set(error, -EBADMSG, "the file is truncated or damaged: it ends within its %s",
			 what);
}

int image_read(const struct image *image, uint64_t offset, size_t size, void *out, const char *what,
	       struct error *error)
{
	if (!holds(image, offset, size))
		return truncated(what, error);
	if (size == 0)
		return 0;
	if (image->fd < 0) {
		memcpy(out, image->bytes + image->offset + offset, size);
		return 0;
	}

	int r = io_read_at(image->fd, image->offset + offset, out, size);
	if (r == -ENODATA)
		return truncated(what, error);
	if (r < 0)
		return error_set(error, r, "cannot read the file's %s: %s", what, strerror(-r));
	return 0;
}

int image_read_new(const struct image *image, uint64_t offset, size_t size, uint8_t **ret,
		   const char *what, struct error *error)
{
	if (!holds(image, offset, size))
		return truncated(what, error);

	AUTO_FREE uint8_t *bytes = xmalloc(size);
	int r = image_read(image, offset, size, bytes, what, error);
	if (r < 0)
		return r;
	*ret = TAKE(bytes);
	return 0;
}
