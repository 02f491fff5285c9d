/* What the caller can see of a process, for `inlinewatch ps` without a daemon. */
#pragma once

#include "common/error.h"
#include "process/facts.h"

#include <sys/types.h>

/* Connects to nothing. -ESRCH unless it is a .NET process; else fails if it is unreachable. */
int survey_process(pid_t pid, struct process_facts *facts, struct error *error);
