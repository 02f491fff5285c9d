/* Deletes processes and builds piece by piece, so that every commit leaves a sound database. */
#pragma once

#include "store/write/internal.h"

/* Deletes some of its oldest compilations. False if it has none. */
bool removal_trim_process(struct store *store, int64_t process);
/* For a process that has no compilations left. */
void removal_drop_process(struct store *store, int64_t process);
/* Hides a build that has no processes, and leaves its rows to removal_continue. */
/* While its verdicts are still being copied to the history, a call only gets on with that. */
void removal_drop_build(struct store *store, int64_t build);
/* Deletes some rows of dropped builds, then of the modules that only they used. False if done. */
bool removal_continue(struct store *store);
