#include "tests/support/nettrace_builder.h"

#include "common/utf.h"

void build_text(struct buffer *bytes, const char *text)
{
	buffer_add_as_utf16(bytes, text);
	buffer_add_u16(bytes, 0);
}

static void open_object(struct buffer *stream, const char *name, uint32_t version)
{
	buffer_add_text(stream, "\x05\x05\x01");
	buffer_add_u32(stream, version);
	buffer_add_u32(stream, version);
	buffer_add_u32(stream, (uint32_t)strlen(name));
	buffer_printf(stream, "%s\x06", name);
}

static void pad(struct buffer *bytes)
{
	while (bytes->size % 4 != 0)
		buffer_add_char(bytes, 0);
}

void build_header(struct buffer *stream, uint64_t ticks_per_second)
{
	static const uint16_t time[] = { 2026, 3, 0, 1, 9, 30, 0, 123 };
	static const uint32_t machine[] = { 8, BUILT_PID, 2, 1000000 };

	buffer_add_text(stream, "Nettrace");
	buffer_add_u32(stream, 20);
	buffer_add_text(stream, "!FastSerialization.1");
	open_object(stream, "Trace", 4);
	for (size_t i = 0; i < ARRAY_LENGTH(time); i++)
		buffer_add_u16(stream, time[i]);
	buffer_add_u64(stream, BUILT_START_TICKS);
	buffer_add_u64(stream, ticks_per_second);
	for (size_t i = 0; i < ARRAY_LENGTH(machine); i++)
		buffer_add_u32(stream, machine[i]);
	buffer_add_char(stream, 6);
}

void build_block(struct buffer *stream, const char *name, struct span content)
{
	open_object(stream, name, 2);
	buffer_add_u32(stream, (uint32_t)content.size);
	pad(stream);
	buffer_add(stream, content.data, content.size);
	buffer_add_char(stream, 6);
}

static void add_id(struct buffer *block, uint8_t first_byte)
{
	buffer_add_u64(block, first_byte);
	buffer_add_u64(block, 0);
}

static void add_compressed(struct buffer *block, const struct built_event *event,
			   const struct built_event *last)
{
	uint32_t step = event->sequence - last->sequence - (event->type_id != 0);
	bool type = event->type_id != last->type_id;
	bool thread = event->thread != last->thread;
	bool activity = event->activity != last->activity;
	bool related = event->related_activity != last->related_activity;
	bool size = event->payload.size != last->payload.size;

	buffer_add_char(block, (char)(type | (step || thread) << 1 | thread << 2 | activity << 4 |
				      related << 5 | event->sorted << 6 | size << 7));
	if (type)
		buffer_add_varint(block, event->type_id);
	if (step || thread) {
		buffer_add_varint(block, step);
		buffer_add_varint(block, event->thread);
		buffer_add_varint(block, UINT32_MAX);
	}
	if (thread)
		buffer_add_varint(block, event->thread);
	buffer_add_varint(block, event->ticks - last->ticks);
	if (activity)
		add_id(block, event->activity);
	if (related)
		add_id(block, event->related_activity);
	if (size)
		buffer_add_varint(block, event->payload.size);
	buffer_add(block, event->payload.data, event->payload.size);
}

static void add_uncompressed(struct buffer *block, const struct built_event *event)
{
	buffer_add_u32(block, 76 + (uint32_t)event->payload.size);
	buffer_add_u32(block, event->type_id | (event->sorted ? 0x80000000 : 0));
	buffer_add_u32(block, event->sequence);
	buffer_add_u64(block, event->thread);
	buffer_add_u64(block, event->thread);
	buffer_add_u64(block, 0);
	buffer_add_u64(block, event->ticks);
	add_id(block, event->activity);
	add_id(block, event->related_activity);
	buffer_add_u32(block, (uint32_t)event->payload.size);
	buffer_add(block, event->payload.data, event->payload.size);
	pad(block);
}

static void build_records(struct buffer *stream, const char *name, const struct built_event *events,
			  size_t count, bool compressed)
{
	static const struct built_event zero;
	AUTO_BUFFER struct buffer block = { 0 };

	buffer_add_u16(&block, 20);
	buffer_add_u16(&block, compressed);
	buffer_add_u64(&block, 0);
	buffer_add_u64(&block, 0);
	for (size_t i = 0; i < count; i++) {
		if (compressed)
			add_compressed(&block, &events[i], i > 0 ? &events[i - 1] : &zero);
		else
			add_uncompressed(&block, &events[i]);
	}
	build_block(stream, name, buffer_span(&block));
}

void build_type(struct buffer *stream, uint32_t type_id, const char *provider, uint32_t event_id,
		const char *name, struct span description)
{
	AUTO_BUFFER struct buffer payload = { 0 };

	buffer_add_u32(&payload, type_id);
	build_text(&payload, provider);
	buffer_add_u32(&payload, event_id);
	build_text(&payload, name);
	buffer_add_u64(&payload, 0x1000);
	buffer_add_u32(&payload, 2);
	buffer_add_u32(&payload, 5);
	if (description.size > 0)
		buffer_add(&payload, description.data, description.size);
	else
		buffer_add_u32(&payload, 0);
	build_records(stream, "MetadataBlock",
		      &(struct built_event){ .payload = buffer_span(&payload) }, 1, true);
}

void build_events(struct buffer *stream, const struct built_event *events, size_t count,
		  bool compressed)
{
	build_records(stream, "EventBlock", events, count, compressed);
}

void build_sequence_point(struct buffer *stream, uint64_t thread, uint32_t sequence)
{
	AUTO_BUFFER struct buffer block = { 0 };

	buffer_add_u64(&block, 0);
	buffer_add_u32(&block, 1);
	buffer_add_u64(&block, thread);
	buffer_add_u32(&block, sequence);
	build_block(stream, "SPBlock", buffer_span(&block));
}

void build_end(struct buffer *stream)
{
	buffer_add_char(stream, 1);
}
