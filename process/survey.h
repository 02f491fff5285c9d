/* The .NET processes that the caller can see, for `inlinewatch ps` without a daemon. */
#pragma once

#include "process/facts.h"

/* Valid only during the call. Texts in `facts` are NULL when unknown. */
struct surveyed_process {
	struct process_facts facts;
	const char *state;  /* "attachable" or "unreachable" */
	const char *detail; /* why it is unreachable, and the remedy; else NULL */
};

/* In order of pid. It connects to none of them. */
void survey_processes(void (*visit)(const struct surveyed_process *process, void *context),
		      void *context);
