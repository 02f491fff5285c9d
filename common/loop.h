/* Timers and watched descriptors on an sd-event loop. A callback may free its own source. */
#pragma once

#include "common/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <systemd/sd-event.h>

/* Blocks `signals`, and leaves them blocked. They end with 0, and may be NULL. */
int loop_open(sd_event **event, const int *signals, sd_event_signal_handler_t handler,
	      void *context, struct error *error);

/* Both are embedded in their owner, which must not move. Zeroed, they are stopped. */
struct timer {
	sd_event_source *source;
	void (*expired)(void *context);
	void *context;
};

struct watch {
	sd_event_source *source;
	void (*ready)(void *context);
	void *context;
};

/* Fires once, in `delay` microseconds, in place of whatever the timer was set to do. */
void timer_start(struct timer *timer, sd_event *event, int64_t delay,
		 void (*expired)(void *context), void *context);
void timer_stop(struct timer *timer);

/*
 * Calls `ready` while `fd` is readable or closed; with NULL it only wakes the loop. Stop the watch
 * before closing the descriptor.
 */
int watch_start(struct watch *watch, sd_event *event, int fd, void (*ready)(void *context),
		void *context);
/* While `only`, it is ready only when the other end has closed. */
void watch_only_hangup(struct watch *watch, bool only);
void watch_also_writable(struct watch *watch, bool also);
void watch_pause(struct watch *watch, bool paused);
void watch_stop(struct watch *watch);
