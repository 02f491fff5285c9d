#include "dotnet/eventpipe/nettrace_blocks.h"

#include "common/utf.h"
#include "dotnet/eventpipe/runtime_events.h"

#include <inttypes.h>
#include <strings.h>

#define BLOCK_HEADER_MIN 20
#define BLOCK_COMPRESSED 0x1
#define SORTED_BIT 0x80000000u

enum record_flag {
	HAS_TYPE = 0x01,
	HAS_SEQUENCE = 0x02,
	HAS_THREAD = 0x04,
	HAS_STACK = 0x08,
	HAS_ACTIVITY = 0x10,
	HAS_RELATED_ACTIVITY = 0x20,
	IS_SORTED = 0x40,
	HAS_PAYLOAD_SIZE = 0x80,
};

/* A compressed record holds only what differs from the one before it in the block. */
struct record_cursor {
	struct span rest;
	bool compressed;
	uint64_t type_id;
	uint64_t capture_thread;
	uint64_t payload_size;
	uint32_t sequence;
	bool sorted; /* no older event follows it */
	struct nettrace_event event;
};

void block_decoder_free(struct block_decoder *decoder)
{
	thread_sequences_free(&decoder->sequences);
	arena_free(&decoder->type_memory);
	free(decoder->types_by_id);
}

static bool open_records(struct span block, struct record_cursor *cursor)
{
	struct span header = block;
	uint16_t header_size;
	uint16_t flags;

	if (!span_u16(&header, &header_size) || !span_u16(&header, &flags))
		return false;
	*cursor = (struct record_cursor){ .compressed = flags & BLOCK_COMPRESSED };
	return header_size >= BLOCK_HEADER_MIN && span_from(block, header_size, &cursor->rest);
}

static bool next_compressed(struct record_cursor *cursor)
{
	struct nettrace_event *event = &cursor->event;
	struct span in = cursor->rest;
	uint64_t sequence_step = 0;
	uint64_t time_step;
	uint64_t unused;
	uint8_t flags;

	if (!span_u8(&in, &flags))
		return false;
	if ((flags & HAS_TYPE) && !span_varint(&in, &cursor->type_id))
		return false;
	if ((flags & HAS_SEQUENCE) &&
	    !(span_varint(&in, &sequence_step) && span_varint(&in, &cursor->capture_thread) &&
	      span_varint(&in, &unused)))
		return false;
	if ((flags & HAS_THREAD) && !span_varint(&in, &event->thread))
		return false;
	if ((flags & HAS_STACK) && !span_varint(&in, &unused))
		return false;
	if (!span_varint(&in, &time_step))
		return false;
	if ((flags & HAS_ACTIVITY) && !span_copy(&in, event->activity, NETTRACE_GUID_SIZE))
		return false;
	if ((flags & HAS_RELATED_ACTIVITY) &&
	    !span_copy(&in, event->related_activity, NETTRACE_GUID_SIZE))
		return false;
	if ((flags & HAS_PAYLOAD_SIZE) && !span_varint(&in, &cursor->payload_size))
		return false;
	if (cursor->payload_size > in.size ||
	    !span_take(&in, cursor->payload_size, &event->payload))
		return false;

	/* Both steps wrap around: time goes back when the thread changes. */
	cursor->sequence += (uint32_t)sequence_step + (cursor->type_id != 0);
	event->ticks += time_step;
	cursor->sorted = flags & IS_SORTED;
	cursor->rest = in;
	return true;
}

static bool next_uncompressed(struct record_cursor *cursor)
{
	struct nettrace_event *event = &cursor->event;
	const size_t processor_and_stack = 8;
	struct span record;
	uint32_t record_size;
	uint32_t payload_size;
	uint32_t type_id;

	if (!span_u32(&cursor->rest, &record_size) ||
	    !span_take(&cursor->rest, record_size, &record))
		return false;
	/* Writers differ on whether the size counts the padding, and may leave out the last. */
	if (!span_skip(&cursor->rest, -record_size % 4))
		cursor->rest.size = 0;
	if (!span_u32(&record, &type_id))
		return false;
	cursor->type_id = type_id & ~SORTED_BIT;
	cursor->sorted = type_id & SORTED_BIT;
	return span_u32(&record, &cursor->sequence) && span_u64(&record, &event->thread) &&
	       span_u64(&record, &cursor->capture_thread) &&
	       span_skip(&record, processor_and_stack) && span_u64(&record, &event->ticks) &&
	       span_copy(&record, event->activity, NETTRACE_GUID_SIZE) &&
	       span_copy(&record, event->related_activity, NETTRACE_GUID_SIZE) &&
	       span_u32(&record, &payload_size) &&
	       span_take(&record, payload_size, &event->payload);
}

static bool next_record(struct record_cursor *cursor)
{
	return cursor->compressed ? next_compressed(cursor) : next_uncompressed(cursor);
}

static int report_loss(struct block_decoder *decoder, uint64_t thread, struct thread_loss loss)
{
	const struct nettrace_sink *sink = &decoder->sink;

	if (loss.count == 0)
		return 0;
	decoder->counts.lost_events += loss.count;
	decoder->counts.lost_since_ticks = loss.since_ticks;
	return sink->loss ? sink->loss(sink->context, thread, loss.count) : 0;
}

static int deliver_event(struct block_decoder *decoder, struct record_cursor *cursor,
			 struct error *error)
{
	struct thread_loss lost;
	int result;

	if (cursor->type_id >= decoder->n_ids || !decoder->types_by_id[cursor->type_id])
		return error_set(error, -EBADMSG, "an event has the undescribed type %" PRIu64,
				 cursor->type_id);
	cursor->event.type = decoder->types_by_id[cursor->type_id];

	lost = thread_sequences_event(&decoder->sequences, cursor->capture_thread, cursor->sequence,
				      cursor->event.ticks);
	result = report_loss(decoder, cursor->capture_thread, lost);
	if (result < 0)
		return result;

	decoder->counts.events++;
	if (cursor->sorted)
		decoder->counts.whole_ticks = cursor->event.ticks;
	return decoder->sink.event ? decoder->sink.event(decoder->sink.context, &cursor->event) : 0;
}

int block_decode_events(struct block_decoder *decoder, struct span block, bool cut,
			struct error *error)
{
	struct record_cursor cursor;

	if (!open_records(block, &cursor))
		return cut ? 0 : error_set(error, -EBADMSG, "an event block has a bad header");
	while (cursor.rest.size > 0) {
		int result;

		if (!next_record(&cursor))
			return cut ? 0 : error_set(error, -EBADMSG, "an event overruns its block");
		result = deliver_event(decoder, &cursor, error);
		if (result < 0)
			return result;
	}
	return 0;
}

static enum event_provider provider_of(const char *name)
{
	static const char *const names[] = {
		[PROVIDER_RUNTIME] = RUNTIME_PROVIDER_NAME,
		[PROVIDER_RUNDOWN] = RUNTIME_PROVIDER_NAME "Rundown",
		[PROVIDER_PRIVATE] = RUNTIME_PROVIDER_NAME "Private",
		[PROVIDER_EVENTPIPE] = "Microsoft-DotNETCore-EventPipe",
		[PROVIDER_MONO] = "Microsoft-DotNETRuntimeMonoProfiler",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		if (names[i] && strcasecmp(names[i], name) == 0)
			return (enum event_provider)i;
	}
	return PROVIDER_OTHER;
}

static void register_type(struct block_decoder *decoder, uint32_t type_id,
			  const struct event_type *type)
{
	while (decoder->n_ids <= type_id)
		ARRAY_APPEND(decoder->types_by_id, decoder->n_ids, decoder->ids_capacity, NULL);
	decoder->types_by_id[type_id] = arena_memdup(&decoder->type_memory, type, sizeof(*type));
	decoder->n_types++;
}

static int describe_type(struct block_decoder *decoder, struct span in, struct error *error)
{
	struct arena *memory = &decoder->type_memory;
	struct event_type type = { .index = decoder->n_types };
	struct span provider;
	struct span name;
	uint32_t type_id;

	if (!span_u32(&in, &type_id) || !span_utf16z(&in, &provider) || !span_u32(&in, &type.id) ||
	    !span_utf16z(&in, &name) || !span_u64(&in, &type.keywords) ||
	    !span_u32(&in, &type.version) || !span_u32(&in, &type.level) || type_id == 0)
		return error_set(error, -EBADMSG, "an event description is malformed");
	if (type_id > NETTRACE_TYPES_MAX || decoder->n_types >= NETTRACE_TYPES_MAX)
		return error_set(error, -EBADMSG, "there are more than %u kinds of event",
				 NETTRACE_TYPES_MAX);
	if (memory->size > NETTRACE_METADATA_MAX)
		return error_set(error, -EBADMSG, "the event descriptions exceed %u MiB",
				 NETTRACE_METADATA_MAX >> 20);

	type.provider_name = arena_text_of_utf16(memory, provider);
	type.provider = provider_of(type.provider_name);
	type.name = arena_text_of_utf16(memory, name);
	type.description = span_of(arena_memdup(memory, in.data, in.size), in.size);
	register_type(decoder, type_id, &type);
	return 0;
}

int block_decode_metadata(struct block_decoder *decoder, struct span block, struct error *error)
{
	struct record_cursor cursor;

	if (!open_records(block, &cursor))
		return error_set(error, -EBADMSG, "a metadata block has a bad header");
	while (cursor.rest.size > 0) {
		int result;

		if (!next_record(&cursor))
			return error_set(error, -EBADMSG,
					 "an event description overruns its block");
		result = describe_type(decoder, cursor.event.payload, error);
		if (result < 0)
			return result;
	}
	return 0;
}

int block_decode_sequence_point(struct block_decoder *decoder, struct span block,
				struct error *error)
{
	uint64_t ticks;
	uint32_t n_threads;

	if (!span_u64(&block, &ticks) || !span_u32(&block, &n_threads))
		return error_set(error, -EBADMSG, "a sequence point has a bad header");
	for (uint32_t i = 0; i < n_threads; i++) {
		uint64_t thread;
		uint32_t number;
		int result;

		if (!span_u64(&block, &thread) || !span_u32(&block, &number))
			return error_set(error, -EBADMSG, "a sequence point overruns its block");
		result = report_loss(decoder, thread,
				     thread_sequences_listed(&decoder->sequences, thread, number));
		if (result < 0)
			return result;
	}
	thread_sequences_sweep(&decoder->sequences, ticks);
	decoder->counts.sequence_points++;
	decoder->counts.last_point_ticks = ticks;
	return 0;
}
