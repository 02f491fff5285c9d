/* A streaming reader for the nettrace format, versions 4 and 5. It takes bytes in pieces of any
 * size, and copies only a block that straddles two pieces. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "common/span.h"

#define NETTRACE_BLOCK_MAX (32u << 20) /* the runtime writes blocks of about 100 KB */
#define NETTRACE_TYPES_MAX 65536u
#define NETTRACE_METADATA_MAX (32u << 20) /* bytes of all event descriptions together */
#define NETTRACE_THREADS_MAX 262144u	  /* beyond this, idle threads are forgotten */
#define NETTRACE_GUID_SIZE 16
#define NETTRACE_END_MARKER "\x01"

struct nettrace_header {
	int64_t start_us; /* since the Unix epoch, in steps of a millisecond */
	uint64_t start_ticks;
	uint64_t ticks_per_second; /* never 0; on Linux, ticks are CLOCK_MONOTONIC nanoseconds */
	uint32_t pointer_size;	   /* 4 or 8 */
	uint32_t pid;		   /* in the process's own namespace */
	uint32_t processors;
};

enum event_provider {
	PROVIDER_OTHER,
	PROVIDER_RUNTIME,   /* Microsoft-Windows-DotNETRuntime */
	PROVIDER_RUNDOWN,   /* Microsoft-Windows-DotNETRuntimeRundown */
	PROVIDER_PRIVATE,   /* Microsoft-Windows-DotNETRuntimePrivate */
	PROVIDER_EVENTPIPE, /* Microsoft-DotNETCore-EventPipe */
	PROVIDER_MONO,	    /* Microsoft-DotNETRuntimeMonoProfiler */
};

/* One kind of event, as the stream describes it. It lives as long as its reader. */
struct event_type {
	uint32_t index; /* 0, 1, 2... in order of appearance, for tables kept by the caller */
	enum event_provider provider;
	const char *provider_name; /* valid UTF-8 */
	const char *name;	   /* valid UTF-8; empty for the runtime's own events */
	uint32_t id;
	uint32_t version;
	uint32_t level;
	uint64_t keywords;
	struct span description; /* the field list and tags, for event_fields.h */
};

/* What it points to, other than the type, lasts only until the callback returns. */
struct nettrace_event {
	const struct event_type *type;
	uint64_t thread;
	uint64_t ticks; /* in order within a thread, not across threads */
	struct span payload;
	uint8_t activity[NETTRACE_GUID_SIZE];
	uint8_t related_activity[NETTRACE_GUID_SIZE];
};

/* Any callback may be NULL. A negative result stops the reader, which returns it and leaves the
 * error's text to the callback. */
struct nettrace_sink {
	/* Once, before everything else. The header lives as long as the reader. */
	int (*header)(void *context, const struct nettrace_header *header);
	int (*event)(void *context, const struct nettrace_event *event);
	/* The runtime dropped `count` events of this thread since the last one delivered. It comes
	 * before the thread's next event, or at a sequence point. */
	int (*loss)(void *context, uint64_t thread, uint32_t count);
	void *context;
};

struct nettrace_counts {
	uint64_t bytes;
	uint64_t whole_bytes; /* up to the end of the last whole block */
	uint64_t events;
	uint64_t lost_events;
	/* These two are 0 where only the start of the stream is known to hold. */
	uint64_t whole_ticks;	   /* no older event is still to come */
	uint64_t lost_since_ticks; /* the latest loss has no older event */
	uint64_t sequence_points;
	uint64_t last_point_ticks; /* every older loss has been reported */
};

struct nettrace_reader;

/* The sink is copied. */
struct nettrace_reader *nettrace_reader_new(const struct nettrace_sink *sink);
void nettrace_reader_free(struct nettrace_reader *reader);
DEFINE_CLEANUP(struct nettrace_reader *, nettrace_reader_free)

/* Takes all of `bytes`, and delivers the events of each block that is now whole. Returns 0,
 * -ENOEXEC if the stream is of another kind (the error says which), -EBADMSG if it is damaged,
 * or a callback's result. After a failure every call fails. Bytes after the end marker are
 * ignored. */
int nettrace_reader_feed(struct nettrace_reader *reader, struct span bytes, struct error *error);

/* Call when no more bytes will come. Delivers the whole events of a block that was cut. Returns 0
 * if the stream had its end marker, -ENODATA if it was cut, or as nettrace_reader_feed() does. */
int nettrace_reader_finish(struct nettrace_reader *reader, struct error *error);

/* Whether the end marker has been read. */
bool nettrace_reader_ended(const struct nettrace_reader *reader);

/* NULL until the header has been read. */
const struct nettrace_header *nettrace_reader_header(const struct nettrace_reader *reader);

struct nettrace_counts nettrace_reader_counts(const struct nettrace_reader *reader);

/* Nanoseconds from one tick count to another; negative if `to` is earlier. It saturates. */
int64_t nettrace_elapsed_ns(const struct nettrace_header *header, uint64_t from, uint64_t to);

/* Microseconds since the Unix epoch. */
int64_t nettrace_time_us(const struct nettrace_header *header, uint64_t ticks);
