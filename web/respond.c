/* Replies and their headers: caching, compression, and what browsers may do with them. */
#define ZLIB_CONST

#include "common/compress.h"
#include "web/access.h"
#include "web/exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <xxhash.h>
#include <zlib.h>

#define BLOCK_BYTES ((size_t)64 << 10)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define GZIP_BYTES_MIN 1024
#define ETAG_SIZE sizeof("W/\"0123456789abcdef0123456789abcdef\"")

#define DATA_POLICY "default-src 'none'; frame-ancestors 'none'"
#define PAGE_POLICY                                                                                \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "          \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
	if (response && value)
		MHD_add_response_header(response, name, value);
}

static enum MHD_Result queue(struct exchange *exchange, unsigned status,
			     struct MHD_Response *response, const char *policy)
{
	const char *origin = exchange_header(exchange, "Origin");

	if (!response)
		return MHD_NO;
	add_header(response, "Cache-Control", "private, no-cache");
	add_header(response, "Vary", "Accept-Encoding, Origin");
	add_header(response, "Content-Security-Policy", policy);
	add_header(response, "Cross-Origin-Resource-Policy", "same-origin");
	add_header(response, "Referrer-Policy", "no-referrer");
	add_header(response, "X-Content-Type-Options", "nosniff");
	/* The page cannot see what the browser sends for it, and offers commands that must do the
	 * same. */
	if (exchange->settings.token && exchange_header(exchange, "Authorization"))
		add_header(response, "Inlinewatch-Access", "token");
	if (access_shares_with(&exchange->settings, origin)) {
		add_header(response, "Access-Control-Allow-Origin", origin);
		add_header(response, "Access-Control-Expose-Headers",
			   "ETag, Inlinewatch-Next, Inlinewatch-Cursor");
	}

	enum MHD_Result result = MHD_queue_response(exchange->connection, status, response);
	MHD_destroy_response(response);
	connections_note_waiting(&exchange->server->connections, exchange->socket,
				 exchange->answer.body.size);
	return result;
}

/* RFC 9110, 12.5.3: a list such as "br, gzip;q=0.5", in which q=0 means no. */
static bool accepts_gzip(const struct exchange *exchange)
{
	const char *header = exchange_header(exchange, "Accept-Encoding");
	const char *item = header ? strcasestr(header, "gzip") : NULL;

	if (!item)
		return false;

	const char *weight = memchr(item, '=', strcspn(item, ","));
	return !weight || strtod(weight + 1, NULL) > 0;
}

/* Weak, because one tag stands for the plain and the compressed reply. */
static void make_etag(struct span body, char etag[ETAG_SIZE])
{
	XXH128_hash_t hash = XXH3_128bits(body.data, body.size);

	snprintf(etag, ETAG_SIZE, "W/\"%016" PRIx64 "%016" PRIx64 "\"", (uint64_t)hash.high64,
		 (uint64_t)hash.low64);
}

static bool client_has(const struct exchange *exchange, const char *etag)
{
	const char *header = exchange_header(exchange, "If-None-Match");

	return header && (strcmp(header, "*") == 0 || strstr(header, etag + strlen("W/")));
}

/* The exchange owns the bytes, and outlives the sending. */
static struct MHD_Response *response_of(struct span body)
{
	return MHD_create_response_from_buffer(body.size, (void *)body.data,
					       MHD_RESPMEM_PERSISTENT);
}

static struct MHD_Response *tagged_response(struct exchange *exchange, struct span body,
					    const char *content_type, unsigned *status)
{
	char etag[ETAG_SIZE];
	bool is_gzip = body.size >= GZIP_BYTES_MIN && accepts_gzip(exchange);
	struct MHD_Response *response;

	make_etag(body, etag);
	*status = client_has(exchange, etag) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK;
	if (*status == MHD_HTTP_NOT_MODIFIED) {
		response = response_of(span_of_text(""));
		add_header(response, "ETag", etag);
		return response;
	}
	if (is_gzip) {
		struct buffer packed = { 0 };

		compress_bytes(COMPRESSION_GZIP, body, &packed);
		buffer_free(&exchange->answer.body);
		exchange->answer.body = packed;
		body = buffer_span(&packed);
	}
	response = response_of(body);
	add_header(response, "ETag", etag);
	add_header(response, "Content-Type", content_type);
	add_header(response, "Content-Encoding", is_gzip ? "gzip" : NULL);
	return response;
}

static enum MHD_Result respond_with_failure(struct exchange *exchange)
{
	const struct answer *answer = &exchange->answer;
	struct MHD_Response *response = response_of(buffer_span(&answer->body));

	add_header(response, "Content-Type", answer->content_type);
	if (answer->status == MHD_HTTP_UNAUTHORIZED) {
		add_header(response, "WWW-Authenticate", "Basic realm=\"inlinewatch\"");
		add_header(response, "WWW-Authenticate", "Bearer realm=\"inlinewatch\"");
	} else if (answer->status == MHD_HTTP_METHOD_NOT_ALLOWED) {
		add_header(response, "Allow", "GET, HEAD");
	} else if (answer->status == MHD_HTTP_SERVICE_UNAVAILABLE) {
		add_header(response, "Retry-After", "1");
	}
	return queue(exchange, answer->status, response, DATA_POLICY);
}

/* limit=all: each part is read when the client has taken the one before. */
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

static struct MHD_Response *stream_response_new(struct exchange *exchange, bool gzip)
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

static enum MHD_Result respond_with_stream(struct exchange *exchange)
{
	bool is_gzip = accepts_gzip(exchange);
	struct MHD_Response *response = stream_response_new(exchange, is_gzip);

	add_header(response, "Content-Type", exchange->answer.content_type);
	add_header(response, "Content-Encoding", is_gzip ? "gzip" : NULL);
	return queue(exchange, MHD_HTTP_OK, response, DATA_POLICY);
}

enum MHD_Result respond_with_answer(struct exchange *exchange)
{
	const struct answer *answer = &exchange->answer;
	unsigned status;

	if (answer->status != MHD_HTTP_OK)
		return respond_with_failure(exchange);
	if (answer->is_partial)
		return respond_with_stream(exchange);

	struct MHD_Response *response = tagged_response(exchange, buffer_span(&answer->body),
							answer->content_type, &status);
	/* For the formats that have no place for them in the body. */
	add_header(response, "Inlinewatch-Next", answer->next);
	add_header(response, "Inlinewatch-Cursor", answer->cursor);
	return queue(exchange, status, response, DATA_POLICY);
}

enum MHD_Result respond_with_error(struct exchange *exchange, unsigned status, const char *code,
				   const char *message)
{
	answer_fail(&exchange->answer, status, code, message, NULL);
	return respond_with_failure(exchange);
}

enum MHD_Result respond_to_refused_reader(struct exchange *exchange, unsigned status,
					  const char *cause)
{
	struct answer *answer = &exchange->answer;

	answer->status = status;
	answer->content_type = "text/plain; charset=utf-8";
	buffer_add_text(&answer->body, "inlinewatch cannot show you its page.\n\n");
	if (status == MHD_HTTP_UNAUTHORIZED)
		buffer_add_text(&answer->body, "Reload it, and give the daemon's token as the "
					       "password. Any user name will do.\n\n");
	buffer_printf(&answer->body, "The cause: %s.\n", cause);
	return respond_with_failure(exchange);
}

enum MHD_Result respond_with_asset(struct exchange *exchange, const struct asset *asset)
{
	unsigned status;
	struct MHD_Response *response =
		tagged_response(exchange, asset->content, asset->content_type, &status);

	return queue(exchange, status, response, PAGE_POLICY);
}

enum MHD_Result respond_to_preflight(struct exchange *exchange)
{
	struct MHD_Response *response = response_of(span_of_text(""));

	add_header(response, "Access-Control-Allow-Methods", "GET, HEAD");
	add_header(response, "Access-Control-Allow-Headers", "Authorization, If-None-Match");
	add_header(response, "Access-Control-Max-Age", "600");
	return queue(exchange, MHD_HTTP_NO_CONTENT, response, DATA_POLICY);
}
