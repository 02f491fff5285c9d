#pragma once

#include "common/buffer.h"

enum compression {
	COMPRESSION_DEFLATE, /* raw, RFC 1951 */
	COMPRESSION_GZIP,
};

/* Appends to `packed`, favouring speed. `plain` must be under 2 GiB. */
void compress_bytes(enum compression format, struct span plain, struct buffer *packed);
/* Appends to `plain`. -EBADMSG if damaged or cut; -EFBIG if it grows past `limit` bytes. */
int decompress_bytes(enum compression format, struct span packed, size_t limit,
		     struct buffer *plain);

/* The same with Zstandard, which is several times as fast. */
void compress_zstd(struct span plain, struct buffer *packed);
int decompress_zstd(struct span packed, size_t limit, struct buffer *plain);
