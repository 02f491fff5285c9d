/* A private folder that goes away when we do, even if we are killed. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

struct scratch {
	char *path;    /* absolute; NULL until it is open */
	pid_t janitor; /* the process that removes it */
	int lifeline;  /* closing it tells the janitor to */
};

int scratch_open(struct scratch *scratch, struct error *error);
void scratch_close(struct scratch *scratch);

/* Removes a folder with all that is in it. No link is followed. */
void scratch_remove(const char *path);
