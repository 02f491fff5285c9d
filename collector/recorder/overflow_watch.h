/*
 * Tells since when a live runtime may have dropped events without our knowing. It reports a drop
 * only with that thread's next event or at a sequence point, and neither need ever come.
 */
#pragma once

#include <stdint.h>

/* Zero it. */
struct overflow_watch {
	uint64_t points;
	int64_t read_at[2];	/* when the last two sequence points were read, older first */
	int64_t doubtful_since; /* 0 if its buffer cannot have been full since the last point */
};

/* The stream has had `points` sequence points by now, of which the last was made at `made`. */
void overflow_watch_see(struct overflow_watch *watch, uint64_t points, int64_t made);
