/* Notices .NET processes that /proc does not show, because they are outside our PID namespace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether we are in the machine's first PID namespace. */
bool sees_every_process(void);
/*
 * Counts, up to 256, the diagnostics sockets in our network namespace whose process we cannot see.
 * The containers of a pod always share that namespace. It connects to none.
 */
size_t count_unseen_listeners(void);
