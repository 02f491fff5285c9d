/* What the command line needs to know of a live process. */
#pragma once

#include "collector/recorder/recorder.h"
#include "process/facts.h"
#include "process/view.h"

struct inspected_process {
	struct procfs_status status;
	struct process_view view;
	struct process_facts facts;
};

/* Free the result even if this fails. */
int inspect_process(pid_t pid, struct inspected_process *process, struct error *error);
void inspected_process_free(struct inspected_process *process);

#define INSPECTED_PROCESS_EMPTY                                                                    \
	{                                                                                          \
		.view = {.root = -1, .mounts = -1, .maps = -1 }                                    \
	}

/* `dotnet build`, `dotnet run` and the like, themselves. */
bool process_is_sdk_command(const struct inspected_process *process);
/* MSBuild, a compiler, the test console: any program in an SDK's folder. */
bool process_is_in_sdk(const struct inspected_process *process);

bool process_descends(pid_t pid, pid_t ancestor);
