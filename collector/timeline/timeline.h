/* A trace as durations: Start and Stop events in pairs, and JIT compilations. */
#pragma once

#include "common/list.h"
#include "common/map.h"
#include "dotnet/eventpipe/runtime_events.h"

#include <stdio.h>

#define TIMELINE_SPANS_MAX 20000000

enum span_kind {
	SPAN_BY_ACTIVITY, /* these five say what tied the Stop to the Start */
	SPAN_BY_FIELD,
	SPAN_BY_THREAD,
	SPAN_BY_NAME,
	SPAN_GUESSED,
	SPAN_COMPILATION,
	SPAN_NO_STOP, /* these four have no duration */
	SPAN_NO_START,
	SPAN_NO_END, /* a compilation that failed, or was under way when the trace ended */
	SPAN_INSTANT,
	SPAN_JOINED, /* a Stop that is now part of its Start */
};

/* What events of one name share. */
struct span_name {
	const char *provider;
	const char *text; /* without Start or Stop */
	size_t index;
	bool has_start;
	uint64_t unpaired_starts;
	uint64_t unpaired_stops;
	struct timeline_span *newest_open;
};

struct compilation_facts {
	uint64_t method_id;
	enum jit_tier tier;
	uint32_t il_size;
	uint32_t native_size;
	uint32_t inlined;
	uint32_t refused;
	bool has_gap;
};

/* Until timeline_pair, each is one event: a Start is SPAN_NO_STOP and a Stop SPAN_NO_START. */
struct timeline_span {
	enum span_kind kind;
	struct span_name *name;
	int64_t start; /* nanoseconds from the trace's start */
	int64_t end;
	uint64_t thread;
	uint64_t end_thread;
	uint64_t activity; /* hashes of the ids; 0 for none */
	uint64_t related_activity;
	uint64_t key_name; /* hashes of the first field, which by convention is an id; 0 for none */
	uint64_t key_value;
	const char *fields; /* a JSON object, or NULL */
	const char *stop_fields;
	struct compilation_facts *compilation; /* or NULL */
	size_t id; /* the order of arrival; from timeline_nest on, 1, 2, 3... by time */

	struct timeline_span *older_open;
	struct timeline_span *newer_open;
	struct timeline_span *around_on_thread;
	struct timeline_span *parent;
	unsigned depth;
	struct lane *lane;
	struct timeline_span *under; /* the span beneath it in its lane */
	struct timeline_span *next_in_lane;
};

/* Spans that nest strictly, as viewers need: a thread's, or some that move between threads. */
struct lane {
	uint64_t thread;
	size_t number; /* 0 for a thread's lane; the others count from 1 */
	struct timeline_span *first;
	struct timeline_span *last;
	struct timeline_span *top;
};

struct lanes LIST_OF(struct lane *);

/* A zeroed timeline is empty. */
struct timeline {
	struct arena memory;
	struct map names; /* of struct span_name */
	struct timeline_span **spans;
	size_t n_spans;
	size_t spans_capacity;
	struct lanes lanes;
	struct event_collector *collector;
	uint32_t pid;
	uint64_t undecoded; /* events whose payload does not fit their description */
	uint64_t guessed;
	uint64_t unstarted_compilations;
	uint64_t unended_compilations;
	bool has_inlining; /* without such events, the counts are unknown */
};

static inline bool span_has_duration(const struct timeline_span *span)
{
	return span->kind <= SPAN_COMPILATION;
}

void timeline_free(struct timeline *timeline);

/* The steps, in order. First the events are collected through a sink. */
struct nettrace_sink timeline_sink(struct timeline *timeline, struct error *error);
void timeline_pair(struct timeline *timeline);
/* Sorts the spans by time, outer before inner, and gives each its parent and lane. */
void timeline_nest(struct timeline *timeline);

/* `title` names the trace. The caller checks the stream for errors. */
void timeline_write_speedscope(const struct timeline *timeline, const char *title, FILE *output);
void timeline_write_chromium(const struct timeline *timeline, const char *title, FILE *output);
void timeline_write_table(const struct timeline *timeline, const char *title, FILE *output);
