/* Goes on in a child process, so that a crash ends one step of a command and not all of it. */
#pragma once

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that children share with us; NULL with errno set. It lasts until we exit. */
void *isolation_share(size_t size);

/* Returns twice: 1 in the child, and 0 here once that has ended, with its status from waitpid. */
int isolation_fork(int *status, struct error *error);
/* Whether it crashed, or was killed as it would be for want of memory. */
bool isolation_has_crashed(int status);
/* Ends as the child did if that was by a signal, and else returns its exit status. */
int isolation_pass_on(int status);
