/*
 * For a helper that loads code which is not the caller's own. It gets no terminal, none of our
 * environment and a low priority, can gain no privileges, and is never root.
 */
#pragma once

#include <stdbool.h>

#define NOBODY 65534 /* the user and the group */

struct confinement {
	bool as_nobody;
	int output; /* takes the place of standard output and error */
};

/* For the process that is about to become the helper, with a struct confinement. -1 with errno set.
 */
int confinement_enter(const void *context);
