/*
 * A runtime cannot exit until all its events are read, and nothing shows that it is exiting. So
 * the broker times how long each stream waits to be read, without taking the worker's word.
 */
#pragma once

#include "common/loop.h"

/* Each may stop the guard. */
enum stream_news {
	STREAM_WRITTEN, /* the process may have sent more; at most 20 times a second */
	STREAM_OVERDUE, /* it must be cut now */
	STREAM_ENDED,	/* the process waits for nothing more. No news follows */
};

/* It must not move. The owner sets the first four, and zeroes the rest. */
struct stream_guard {
	sd_event *event;
	int stream; /* borrowed */
	void (*tell)(void *context, enum stream_news news);
	void *context;

	struct watch watch;
	struct timer next_look;
	int64_t last_look;
	int64_t waited;
};

int stream_guard_start(struct stream_guard *guard);
void stream_guard_stop(struct stream_guard *guard);
