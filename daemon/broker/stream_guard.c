#include "daemon/broker/stream_guard.h"

#include "common/clock.h"
#include "common/system.h"

#include <sys/ioctl.h>
#include <sys/param.h>

/* Of the 5 s that we promise, the rest is for the runtime's own writing and for a busy host. */
#define WAIT_MAX (3500 * MILLISECOND)
/* A runtime writes in bursts 100 ms apart, which must not meet every look. */
#define LOOK_INTERVAL (50 * MILLISECOND)
/* A pause of the whole machine is no fault of the worker's. */
#define COUNTED_INTERVAL_MAX SECOND

static void look(void *context);

static void look_again(struct stream_guard *guard)
{
	guard->last_look = clock_monotonic();
	timer_start(&guard->next_look, guard->event, LOOK_INTERVAL, look, guard);
}

/* How much a socket holds depends on the sizes of the writes, so any byte may mean a full one. */
static bool has_unread_bytes(int stream)
{
	int unread = 0;

	return ioctl(stream, FIONREAD, &unread) == 0 && unread > 0;
}

/* An empty socket only pays the wait back, as a slow worker empties it now and then too. */
static void look(void *context)
{
	struct stream_guard *guard = context;
	int64_t passed = MIN(clock_monotonic() - guard->last_look, COUNTED_INTERVAL_MAX);

	if (has_unread_bytes(guard->stream))
		guard->waited += passed;
	else
		guard->waited -= MIN(passed, guard->waited);

	if (guard->waited > 0)
		look_again(guard);
	else
		watch_only_hangup(&guard->watch, false);
	guard->tell(guard->context, guard->waited < WAIT_MAX ? STREAM_WRITTEN : STREAM_OVERDUE);
}

static void on_ready(void *context)
{
	struct stream_guard *guard = context;

	if (has_hung_up(guard->stream)) {
		stream_guard_stop(guard);
		guard->tell(guard->context, STREAM_ENDED);
		return;
	}
	watch_only_hangup(&guard->watch, true);
	look_again(guard);
}

int stream_guard_start(struct stream_guard *guard)
{
	return watch_start(&guard->watch, guard->event, guard->stream, on_ready, guard);
}

void stream_guard_stop(struct stream_guard *guard)
{
	watch_stop(&guard->watch);
	timer_stop(&guard->next_look);
}
