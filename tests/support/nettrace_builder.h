/* Writes nettrace streams, from the format's specification. */
#pragma once

#include "common/buffer.h"

#define BUILT_PID 4242
#define BUILT_START_US 1772357400123000 /* 2026-03-01T09:30:00.123Z */
#define BUILT_START_TICKS 1000

struct built_event {
	uint32_t type_id;
	uint32_t sequence;
	uint64_t thread;
	uint64_t ticks;
	uint8_t activity; /* the first bytes of the two ids */
	uint8_t related_activity;
	struct span payload;
	bool sorted;
};

void build_header(struct buffer *stream, uint64_t ticks_per_second);
void build_block(struct buffer *stream, const char *name, struct span content);
/* `description` follows the level; if empty, there are no fields. */
void build_type(struct buffer *stream, uint32_t type_id, const char *provider, uint32_t event_id,
		const char *name, struct span description);
void build_events(struct buffer *stream, const struct built_event *events, size_t count,
		  bool compressed);
void build_sequence_point(struct buffer *stream, uint64_t thread, uint32_t sequence);
void build_end(struct buffer *stream);

/* UTF-16 with a terminator. */
void build_text(struct buffer *bytes, const char *text);
