/* How far a method had got when we attached, by the runtime's rundown. */
#pragma once

#include "store/flags.h"
#include "store/read/reader.h"

/*
 * The furthest in any of the build's processes. TIER_UNKNOWN if it was not listed, or has since
 * been seen to get final code of its own.
 */
enum tier tier_at_attach(struct reader *reader, int64_t build, int64_t method);
/* Why the last of its processes to need a rundown got none, with the remedy; or NULL. */
const char *why_no_rundown(struct reader *reader, int64_t build);
