/* Whose input the recorder is working on, so that a crash can be laid to that process. */
#pragma once

#include "common/memory.h"

#include <sys/types.h>

/* Until the end of the scope. 0 is for work that all processes share. */
#define WORKING_FOR(pid)                                                                           \
	CLEANUP(working_for_restore)                                                               \
	__attribute__((unused)) pid_t worked_for = working_for_replace((pid_t)(pid))

pid_t working_for_replace(pid_t pid);
void working_for_restore(const pid_t *previous);

/* Both may be called in a signal handler. The second is of whichever thread last said. */
pid_t working_for_on_this_thread(void);
pid_t working_for_latest(void);
