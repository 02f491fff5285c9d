/* The .NET processes that the caller can see, for `ps` and `doctor` without a daemon. */
#pragma once

#include "store/read/processes.h"

/* Connects to none of them. The state of each is "attachable" or "unreachable". */
struct stored_processes local_processes(struct arena *arena);
