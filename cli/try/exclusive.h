/* Whether a second copy of a program would get in the way of the first. */
#pragma once

#include <sys/types.h>

/* What the process does now that two cannot, as in "listens on a port"; or NULL. */
const char *find_exclusive_use(pid_t pid);
