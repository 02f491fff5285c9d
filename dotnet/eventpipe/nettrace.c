/* The framing of a nettrace stream: a preamble, then named objects, then an end marker. */
#include "dotnet/eventpipe/nettrace.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "dotnet/eventpipe/file_format.h"
#include "dotnet/eventpipe/nettrace_blocks.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

#define PREAMBLE_SIZE (sizeof(NETTRACE_PREAMBLE) - 1)
#define TAG_END 0x06
#define OBJECT_OPENING "\x05\x05\x01"
#define OBJECT_FIXED_SIZE 15 /* the opening, two versions and the name's length */
#define OBJECT_NAME_MAX 64
#define TRACE_SIZE 48
#define TRACE_VERSION_MAX 5
#define BLOCK_VERSION_MAX 2
#define NANOSECONDS_PER_SECOND 1000000000

enum reader_state {
	BEFORE_PREAMBLE,
	BEFORE_HEADER,
	IN_BLOCKS,
	ENDED,
};

struct nettrace_reader {
	enum reader_state state;
	int failure;
	struct nettrace_header header;
	struct block_decoder decoder;
	uint64_t offset;       /* in the stream, of the first byte not yet parsed */
	struct buffer pending; /* the start of an object that is not whole */
	size_t wanted;	       /* how long `pending` must be to be worth another try */
};

struct object {
	struct span name;
	uint32_t minimum_reader;
	struct span content; /* as much of it as has come */
	size_t size;	     /* in the stream; a lower bound until the object is whole */
};

struct nettrace_reader *nettrace_reader_new(const struct nettrace_sink *sink)
{
	struct nettrace_reader *reader = xcalloc(1, sizeof(*reader));

	reader->decoder.sink = *sink;
	return reader;
}

void nettrace_reader_free(struct nettrace_reader *reader)
{
	if (!reader)
		return;
	block_decoder_free(&reader->decoder);
	buffer_free(&reader->pending);
	free(reader);
}

static bool object_is(const struct object *object, const char *name)
{
	return span_equal(object->name, span_of_text(name));
}

static int frame_name(struct span *in, struct object *object, struct error *error)
{
	struct span opening;
	uint32_t version;
	uint32_t name_size;
	uint8_t tag;

	object->size = OBJECT_FIXED_SIZE;
	if (!span_take(in, strlen(OBJECT_OPENING), &opening) || !span_u32(in, &version) ||
	    !span_u32(in, &object->minimum_reader) || !span_u32(in, &name_size))
		return -EAGAIN;
	if (!span_equal(opening, span_of_text(OBJECT_OPENING)) || name_size > OBJECT_NAME_MAX)
		return error_set(error, -EBADMSG, "no block starts here");

	object->size += name_size + sizeof(tag);
	if (!span_take(in, name_size, &object->name) || !span_u8(in, &tag))
		return -EAGAIN;
	return tag == TAG_END ? 0 : error_set(error, -EBADMSG, "a block's name has no end");
}

/* Finds the extent of the object at `offset` in the stream. -EAGAIN if it is not whole. */
static int frame_object(struct span in, uint64_t offset, struct object *object, struct error *error)
{
	uint32_t content_size = TRACE_SIZE;
	size_t padding = 0;
	uint8_t tag;
	int result;

	*object = (struct object){ 0 };
	result = frame_name(&in, object, error);
	if (result < 0)
		return result;

	if (!object_is(object, "Trace")) {
		object->size += sizeof(content_size);
		if (!span_u32(&in, &content_size))
			return -EAGAIN;
		if (content_size > NETTRACE_BLOCK_MAX)
			return error_set(error, -EBADMSG, "a block is larger than %u MiB",
					 NETTRACE_BLOCK_MAX >> 20);
		padding = -(offset + object->size) % 4;
	}

	object->size += padding + content_size + sizeof(tag);
	if (!span_skip(&in, padding))
		return -EAGAIN;
	object->content = in;
	if (!span_take(&in, content_size, &object->content) || !span_u8(&in, &tag))
		return -EAGAIN;
	return tag == TAG_END ? 0 : error_set(error, -EBADMSG, "a block has no end");
}

/* A Windows SYSTEMTIME, in UTC. */
static bool read_start_time(struct span *in, int64_t *time_us)
{
	enum {
		YEAR,
		MONTH,
		WEEKDAY,
		DATE,
		HOURS,
		MINUTES,
		SECONDS,
		MILLISECONDS,
		N_PARTS
	};
	uint16_t parts[N_PARTS];
	struct tm calendar;

	for (size_t i = 0; i < N_PARTS; i++) {
		if (!span_u16(in, &parts[i]))
			return false;
	}
	calendar = (struct tm){
		.tm_year = parts[YEAR] - 1900,
		.tm_mon = parts[MONTH] - 1,
		.tm_mday = parts[DATE],
		.tm_hour = parts[HOURS],
		.tm_min = parts[MINUTES],
		.tm_sec = parts[SECONDS],
	};
	*time_us = timegm(&calendar) * SECOND + parts[MILLISECONDS] * MILLISECOND;
	return true;
}

static int read_header(struct nettrace_reader *reader, const struct object *object,
		       struct error *error)
{
	const struct nettrace_sink *sink = &reader->decoder.sink;
	struct nettrace_header *header = &reader->header;
	struct span in = object->content;

	if (!object_is(object, "Trace"))
		return error_set(error, -EBADMSG, "the header is missing");
	if (object->minimum_reader > TRACE_VERSION_MAX)
		return error_set(error, -ENOEXEC,
				 "this is nettrace version %" PRIu32 "; only 4 and 5 can be read",
				 object->minimum_reader);
	if (!read_start_time(&in, &header->start_us) || !span_u64(&in, &header->start_ticks) ||
	    !span_u64(&in, &header->ticks_per_second) || !span_u32(&in, &header->pointer_size) ||
	    !span_u32(&in, &header->pid) || !span_u32(&in, &header->processors) ||
	    header->ticks_per_second == 0 ||
	    (header->pointer_size != 4 && header->pointer_size != 8))
		return error_set(error, -EBADMSG, "the header is malformed");

	reader->state = IN_BLOCKS;
	return sink->header ? sink->header(sink->context, header) : 0;
}

static int read_block(struct nettrace_reader *reader, const struct object *object,
		      struct error *error)
{
	if (object->minimum_reader > BLOCK_VERSION_MAX)
		return error_set(error, -EBADMSG, "a block has the unknown version %" PRIu32,
				 object->minimum_reader);
	if (object_is(object, "EventBlock"))
		return block_decode_events(&reader->decoder, object->content, false, error);
	if (object_is(object, "MetadataBlock"))
		return block_decode_metadata(&reader->decoder, object->content, error);
	if (object_is(object, "SPBlock"))
		return block_decode_sequence_point(&reader->decoder, object->content, error);
	if (object_is(object, "StackBlock"))
		return 0;
	return error_set(error, -EBADMSG, "a block is of an unknown kind");
}

/* Reads what stands at the front of `in`, which is not empty, and sets `size` to its length, or
 * to 0 if it is not whole. */
static int read_next(struct nettrace_reader *reader, struct span in, size_t *size,
		     struct error *error)
{
	struct object object;
	int result;

	if (reader->state == IN_BLOCKS && span_starts_with(in, span_of_text(NETTRACE_END_MARKER))) {
		reader->state = ENDED;
		reader->offset++;
		*size = 1;
		return 0;
	}

	result = frame_object(in, reader->offset, &object, error);
	*size = object.size;
	if (result == -EAGAIN) {
		reader->wanted = object.size;
		*size = 0;
		return 0;
	}
	if (result >= 0 && reader->state == BEFORE_HEADER)
		result = read_header(reader, &object, error);
	else if (result >= 0)
		result = read_block(reader, &object, error);

	if (result == -EBADMSG)
		error_prefix(error, "the trace is damaged at byte %" PRIu64, reader->offset);
	if (result >= 0)
		reader->offset += object.size;
	return result;
}

/* Moves bytes until `pending` has `size` of them, and tells whether it has. */
static bool fill_pending(struct nettrace_reader *reader, struct span *bytes, size_t size)
{
	struct span taken;

	if (span_take(bytes, MIN(bytes->size, size - reader->pending.size), &taken))
		buffer_add(&reader->pending, taken.data, taken.size);
	return reader->pending.size == size;
}

static int refuse_format(struct span start, struct error *error)
{
	return error_set(error, -ENOEXEC, "%s", file_format_advice(file_format_detect(start)));
}

static int feed_preamble(struct nettrace_reader *reader, struct span *bytes, struct error *error)
{
	if (!fill_pending(reader, bytes, PREAMBLE_SIZE))
		return 0;
	if (file_format_detect(buffer_span(&reader->pending)) != FILE_FORMAT_NETTRACE) {
		fill_pending(reader, bytes, FILE_FORMAT_PREFIX);
		return refuse_format(buffer_span(&reader->pending), error);
	}
	buffer_clear(&reader->pending);
	reader->offset = PREAMBLE_SIZE;
	reader->state = BEFORE_HEADER;
	return 0;
}

/* Takes no more than the pending object needs, so that the next ones are read in place. */
static int feed_pending(struct nettrace_reader *reader, struct span *bytes, struct error *error)
{
	size_t size;
	int result;

	if (!fill_pending(reader, bytes, reader->wanted))
		return 0;
	result = read_next(reader, buffer_span(&reader->pending), &size, error);
	if (size > 0)
		buffer_clear(&reader->pending);
	return result;
}

static int feed_in_place(struct nettrace_reader *reader, struct span *bytes, struct error *error)
{
	size_t size;
	int result = read_next(reader, *bytes, &size, error);

	if (result < 0)
		return result;
	if (size > 0)
		span_skip(bytes, size);
	else
		fill_pending(reader, bytes, reader->wanted);
	return 0;
}

int nettrace_reader_feed(struct nettrace_reader *reader, struct span bytes, struct error *error)
{
	int result = 0;

	if (reader->failure < 0)
		return error_set(error, reader->failure, "the trace has already failed");

	reader->decoder.counts.bytes += bytes.size;
	while (result >= 0 && bytes.size > 0 && reader->state != ENDED) {
		if (reader->state == BEFORE_PREAMBLE)
			result = feed_preamble(reader, &bytes, error);
		else if (reader->pending.size > 0)
			result = feed_pending(reader, &bytes, error);
		else
			result = feed_in_place(reader, &bytes, error);
	}

	/* Most streams are idle most of the time. */
	if (reader->pending.size == 0)
		buffer_free(&reader->pending);
	reader->failure = MIN(result, 0);
	return reader->failure;
}

static int read_remains(struct nettrace_reader *reader, struct error *error)
{
	struct span remains = buffer_span(&reader->pending);
	struct object object;

	if (reader->state == BEFORE_PREAMBLE && file_format_detect(remains) != FILE_FORMAT_NETTRACE)
		return refuse_format(remains, error);
	if (reader->state == IN_BLOCKS &&
	    frame_object(remains, reader->offset, &object, NULL) == -EAGAIN &&
	    object_is(&object, "EventBlock")) {
		int result = block_decode_events(&reader->decoder, object.content, true, error);

		if (result < 0)
			return result;
	}
	return error_set(error, -ENODATA, "the trace was cut after %" PRIu64 " bytes",
			 reader->decoder.counts.bytes);
}

int nettrace_reader_finish(struct nettrace_reader *reader, struct error *error)
{
	if (reader->failure < 0)
		return error_set(error, reader->failure, "the trace has already failed");
	if (reader->state == ENDED)
		return 0;
	reader->failure = read_remains(reader, error);
	return reader->failure;
}

bool nettrace_reader_ended(const struct nettrace_reader *reader)
{
	return reader->state == ENDED;
}

const struct nettrace_header *nettrace_reader_header(const struct nettrace_reader *reader)
{
	return reader->state >= IN_BLOCKS ? &reader->header : NULL;
}

struct nettrace_counts nettrace_reader_counts(const struct nettrace_reader *reader)
{
	struct nettrace_counts counts = reader->decoder.counts;

	counts.whole_bytes = reader->offset;
	return counts;
}

int64_t nettrace_elapsed_ns(const struct nettrace_header *header, uint64_t from, uint64_t to)
{
	/* Half the range, so that callers can add or subtract two results. */
	const uint64_t limit = INT64_MAX / 2;
	uint64_t distance = to >= from ? to - from : from - to;

	if (header->ticks_per_second != NANOSECONDS_PER_SECOND) {
		long double scaled =
			(long double)distance * NANOSECONDS_PER_SECOND / header->ticks_per_second;

		distance = scaled < limit ? (uint64_t)scaled : limit;
	}
	distance = MIN(distance, limit);
	return to >= from ? (int64_t)distance : -(int64_t)distance;
}

int64_t nettrace_time_us(const struct nettrace_header *header, uint64_t ticks)
{
	return header->start_us + nettrace_elapsed_ns(header, header->start_ticks, ticks) / 1000;
}
