#include "common/loop.h"

#include "common/clock.h"
#include "common/log.h"

#include <string.h>

int loop_open(sd_event **event, const int *signals, sd_event_signal_handler_t handler,
	      void *context, struct error *error)
{
	sigset_t blocked;
	int r = sd_event_new(event);

	sigemptyset(&blocked);
	for (; r >= 0 && signals && *signals; signals++) {
		sigaddset(&blocked, *signals);
		sigprocmask(SIG_BLOCK, &blocked, NULL);
		r = sd_event_add_signal(*event, NULL, *signals, handler, context);
	}
	return r < 0 ? error_set(error, r, "cannot start the event loop: %s", strerror(-r)) : 0;
}

static int on_timer(sd_event_source *source, uint64_t time, void *context)
{
	struct timer *timer = context;

	(void)source;
	(void)time;
	timer_stop(timer);
	timer->expired(timer->context);
	return 0;
}

void timer_start(struct timer *timer, sd_event *event, int64_t delay,
		 void (*expired)(void *context), void *context)
{
	timer_stop(timer);
	timer->expired = expired;
	timer->context = context;

	int r = sd_event_add_time(event, &timer->source, CLOCK_MONOTONIC,
				  (uint64_t)(clock_monotonic() + delay), MILLISECOND, on_timer,
				  timer);
	/* Only for want of memory. */
	if (r < 0) {
		log_error("cannot start a timer: %s", strerror(-r));
		abort();
	}
}

void timer_stop(struct timer *timer)
{
	timer->source = sd_event_source_disable_unref(timer->source);
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct watch *watch = context;

	(void)source;
	(void)fd;
	(void)events;
	if (watch->ready)
		watch->ready(watch->context);
	return 0;
}

int watch_start(struct watch *watch, sd_event *event, int fd, void (*ready)(void *context),
		void *context)
{
	watch->ready = ready;
	watch->context = context;
	return sd_event_add_io(event, &watch->source, fd, EPOLLIN, on_ready, watch);
}

void watch_only_hangup(struct watch *watch, bool only)
{
	sd_event_source_set_io_events(watch->source, only ? EPOLLRDHUP : EPOLLIN);
}

void watch_also_writable(struct watch *watch, bool also)
{
	sd_event_source_set_io_events(watch->source, EPOLLIN | (also ? EPOLLOUT : 0));
}

void watch_pause(struct watch *watch, bool paused)
{
	sd_event_source_set_enabled(watch->source, paused ? SD_EVENT_OFF : SD_EVENT_ON);
}

void watch_stop(struct watch *watch)
{
	watch->source = sd_event_source_disable_unref(watch->source);
}
