#include "cli/local_processes.h"

#include "process/procfs.h"
#include "process/rights.h"
#include "process/survey.h"

struct survey {
	struct arena *arena;
	struct stored_processes processes;
};

static void add_process(void *context, pid_t pid)
{
	struct survey *survey = context;
	struct arena *arena = survey->arena;
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	struct error why_not;
	int result = survey_process(pid, &facts, &why_not);

	if (result == -ESRCH)
		return;

	const struct stored_process process = {
		.pid = pid,
		.service = arena_strdup(arena, facts.service),
		.runtime = arena_strdup(arena, facts.runtime),
		.program = arena_strdup(arena, facts.program),
		.unit = arena_strdup(arena, facts.unit),
		.container = arena_strdup(arena, facts.container),
		.started = facts.started,
		.ended = NO_VALUE,
		.state = result < 0 ? state_names[PROCESS_UNREACHABLE] : "attachable",
		.lost_events = NO_VALUE,
		.detail = result < 0 ? arena_strdup(arena, why_not.text) : NULL,
		.namespace = arena_strdup(arena, facts.namespace),
		.pod = arena_strdup(arena, facts.pod),
		.node = arena_strdup(arena, facts.node),
		.uid = facts.access.uid,
		.gid = facts.access.gid,
		.missing_capabilities = capability_names(arena, facts.access.missing_capabilities),
	};
	LIST_ADD(arena, survey->processes, process);
}

struct stored_processes local_processes(struct arena *arena)
{
	struct survey survey = { .arena = arena };

	procfs_each_process(add_process, &survey);
	return survey.processes;
}
