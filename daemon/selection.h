/* Which processes to watch: --pid and include add up, and exclude wins. */
#pragma once

#include "daemon/config.h"
#include "process/facts.h"

/* Borrows both. */
struct selection {
	const struct daemon_options *options;
	const struct config *config;
};

/* False if the process is left out whatever its service, and so need not even be looked at. */
bool selection_may_take(const struct selection *selection, pid_t pid);
/* Whether it is left out even if --pid or include names it. */
bool selection_excludes(const struct selection *selection, const struct process_facts *process,
			struct error *why);
/* If not, `why_not` says so, with the remedy. */
bool selection_takes(const struct selection *selection, const struct process_facts *process,
		     struct error *why_not);
