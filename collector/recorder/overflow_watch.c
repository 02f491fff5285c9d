#include "collector/recorder/overflow_watch.h"

#include "common/clock.h"

/*
 * The runtime makes a point for every 10 MB that it buffers, and we ask for a buffer of 32 MB or
 * more. So that can fill before the next point only if the last but two was still unread when the
 * last was made.
 */
void overflow_watch_see(struct overflow_watch *watch, uint64_t points, int64_t made)
{
	if (points == watch->points)
		return;
	watch->points = points;
	watch->doubtful_since = watch->read_at[0] > made ? made : 0;
	watch->read_at[0] = watch->read_at[1];
	watch->read_at[1] = clock_now();
}
