#include "common/compress.h"

#include <errno.h>
#include <limits.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define MEMORY_LEVEL 8
#define ZSTD_LEVEL 1
#define INFLATE_STEP ((size_t)64 * 1024)

static int window_bits(enum compression format)
{
	return format == COMPRESSION_GZIP ? MAX_WBITS + 16 : -MAX_WBITS;
}

void compress_bytes(enum compression format, struct span plain, struct buffer *packed)
{
	z_stream stream = { .next_in = plain.data, .avail_in = (uInt)plain.size };

	if (plain.size > INT_MAX ||
	    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits(format), MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
	stream.avail_out = (uInt)deflateBound(&stream, plain.size);
	stream.next_out = (Bytef *)buffer_reserve(packed, stream.avail_out);
	deflate(&stream, Z_FINISH);
	buffer_advance(packed, stream.total_out);
	deflateEnd(&stream);
}

int decompress_bytes(enum compression format, struct span packed, size_t limit,
		     struct buffer *plain)
{
	z_stream stream = { .next_in = packed.data, .avail_in = (uInt)packed.size };
	int status = Z_OK;

	if (packed.size > UINT_MAX)
		return -EFBIG;
	if (inflateInit2(&stream, window_bits(format)) != Z_OK)
		return -ENOMEM;
	while (status == Z_OK && stream.total_out <= limit) {
		stream.avail_out = INFLATE_STEP;
		stream.next_out = (Bytef *)buffer_reserve(plain, INFLATE_STEP);
		status = inflate(&stream, Z_NO_FLUSH);
		buffer_advance(plain, INFLATE_STEP - stream.avail_out);
	}
	inflateEnd(&stream);
	if (stream.total_out > limit)
		return -EFBIG;
	return status == Z_STREAM_END ? 0 : -EBADMSG;
}

void compress_zstd(struct span plain, struct buffer *packed)
{
	size_t room = ZSTD_compressBound(plain.size);
	size_t size = ZSTD_compress(buffer_reserve(packed, room), room, plain.data, plain.size,
				    ZSTD_LEVEL);

	if (ZSTD_isError(size))
		abort();
	buffer_advance(packed, size);
}

int decompress_zstd(struct span packed, size_t limit, struct buffer *plain)
{
	unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);

	if (size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR)
		return -EBADMSG;
	if (size > limit)
		return -EFBIG;
	if (ZSTD_decompress(buffer_reserve(plain, size), size, packed.data, packed.size) != size) {
		buffer_advance(plain, 0);
		return -EBADMSG;
	}
	buffer_advance(plain, size);
	return 0;
}
