/* limit=all: each part is read when the client has taken the one before. */
#define ZLIB_CONST

#include "web/exchange.h"

#include <sys/param.h>
#include <zlib.h>

#define BLOCK_BYTES ((size_t)64 << 10)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct stream {
	struct exchange *exchange;
	size_t taken; /* of the present part */
	bool is_gzip;
	bool gzip_has_ended;
	z_stream gzip;
};

static size_t copy_plain(struct stream *stream, char *output, size_t room)
{
	const struct buffer *part = &stream->exchange->answer.body;
	size_t size = MIN(room, part->size - stream->taken);

	memcpy(output, buffer_text(part) + stream->taken, size);
	stream->taken += size;
	return size;
}

static size_t copy_compressed(struct stream *stream, char *output, size_t room)
{
	const struct answer *answer = &stream->exchange->answer;
	z_stream *gzip = &stream->gzip;

	if (stream->gzip_has_ended)
		return 0;
	gzip->next_in = (const Bytef *)buffer_text(&answer->body) + stream->taken;
	gzip->avail_in = (uInt)(answer->body.size - stream->taken);
	gzip->next_out = (Bytef *)output;
	gzip->avail_out = (uInt)room;
	stream->gzip_has_ended =
		deflate(gzip, answer->is_partial ? Z_NO_FLUSH : Z_FINISH) == Z_STREAM_END;
	stream->taken = answer->body.size - gzip->avail_in;
	return room - gzip->avail_out;
}

static ssize_t read_stream(void *context, uint64_t position, char *output, size_t room)
{
	struct stream *stream = context;
	struct exchange *exchange = stream->exchange;
	struct connections *connections = &exchange->server->connections;

	(void)position;
	for (;;) {
		size_t size = stream->is_gzip ? copy_compressed(stream, output, room)
					      : copy_plain(stream, output, room);

		if (size > 0)
			return (ssize_t)size;
		if (!exchange->answer.is_partial)
			return MHD_CONTENT_READER_END_OF_STREAM;

		connections_note_working(connections, exchange->socket);
		exchange_run_next_part(exchange);
		connections_note_waiting(connections, exchange->socket, exchange->answer.body.size);
		stream->taken = 0;
		/* Without the last chunk, the client knows that the reply was cut. */
		if (exchange->answer.status != MHD_HTTP_OK)
			return MHD_CONTENT_READER_END_WITH_ERROR;
	}
}

static void free_stream(void *context)
{
	struct stream *stream = context;

	if (stream->is_gzip)
		deflateEnd(&stream->gzip);
	free(stream);
}

struct MHD_Response *stream_response_new(struct exchange *exchange, bool gzip)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	struct MHD_Response *response = NULL;

	stream->exchange = exchange;
	stream->is_gzip = gzip;
	if (!gzip || deflateInit2(&stream->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
				  GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
		response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES,
							     read_stream, stream, free_stream);
	if (!response)
		free_stream(stream);
	return response;
}
