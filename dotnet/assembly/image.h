/* A range of an open file, or bytes in memory, read piece by piece. Files are never mapped: a
 * deploy may truncate them at any time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/span.h"

/* Borrows its descriptor or its bytes. */
struct image {
	int fd; /* -1 for bytes in memory */
	const uint8_t *bytes;
	uint64_t offset; /* of the range within the file */
	uint64_t size;
};

/* The whole of a regular file. */
int image_of_file(int fd, struct image *ret, struct error *error);
struct image image_of_bytes(struct span bytes);

/* Fills `out` entirely or fails. `what` names the part in the message: "metadata". */
int image_read(const struct image *image, uint64_t offset, size_t size, void *out, const char *what,
	       struct error *error);

/* The same into new memory, which the caller frees. Allocates nothing for a range past the end. */
int image_read_new(const struct image *image, uint64_t offset, size_t size, uint8_t **ret,
		   const char *what, struct error *error);
