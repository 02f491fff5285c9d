/* Writes the times in which a process was not wholly recorded, and counts them by cause. */
#pragma once

#include "store/write/transaction.h"

/* For `started`: where the process's record stops being whole. */
#define GAP_FROM_LAST_WHOLE (-1)

/* Whatever the process compiled before `time` is stored, or lies in a gap. */
void store_whole_until(struct store *store, int64_t process, int64_t time);

/* `ended` is 0 for a gap that goes on. One that closely follows a like gap extends it. */
void store_gap(struct store *store, int64_t process, int64_t started, int64_t ended,
	       enum gap_kind kind);
/* Ends the gap that has lasted since the process was last recorded. */
void store_reattach(struct store *store, int64_t process, int64_t time);
/* Opens a gap for each process that the last writer left attached. */
void store_gaps_of_crash(struct store *store);
