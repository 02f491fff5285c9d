/* One line on standard error that shows how far long work has come. Silent unless on a terminal. */
#pragma once

#include "common/memory.h"

#include <stdint.h>

/* A zeroed one is ready. Nothing shows for the first half second. */
struct progress {
	int64_t next_draw;
	bool is_shown;
};

/* Cheap enough for every round of a loop. A `total` above 0 adds a percentage. */
void progress_show(struct progress *progress, uint64_t done, uint64_t total, const char *format,
		   ...) PRINTF_LIKE(4, 5);
/* Call it before printing anything else. */
void progress_clear(struct progress *progress);
