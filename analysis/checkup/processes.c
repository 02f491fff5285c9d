/* Which of the running processes are recorded, and how well. */
#include "analysis/checkup/checkup.h"
#include "analysis/coverage/coverage.h"
#include "common/text.h"
#include "dotnet/jit/limits.h"
#include "store/read/recording.h"

#include <inttypes.h>

static const char *subject_of(struct checkup *checkup, const struct stored_process *process)
{
	return arena_printf(checkup->arena, "%s (pid %" PRId64 ")", process->service ?: "a process",
			    process->pid);
}

static bool is_in_state(const struct stored_process *process, enum process_state state)
{
	return text_equal(process->state, state_names[state]);
}

static void check_process(struct checkup *checkup, const struct stored_process *process)
{
	const char *subject = subject_of(checkup, process);
	const char *detail = process->detail ?: "the cause is not known";
	const char *untested = jit_warn_if_untested(checkup->arena, process->runtime, NULL);

	if (is_in_state(process, PROCESS_UNREACHABLE))
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_PROBLEM, subject,
			     "Cannot be recorded: %s.", detail);
	else if (is_in_state(process, PROCESS_EXCLUDED))
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_OK, subject,
			     "Left out by the settings, as `inlinewatch ps` explains.");
	else if (untested)
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_LIMITED, subject, "%s", untested);
	else if (is_in_state(process, PROCESS_ATTACHED))
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_OK, subject, "Being recorded.");
	else
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_OK, subject,
			     "You could record that, with `inlinewatch record --pid`.");
}

void check_processes(struct checkup *checkup, struct stored_processes running)
{
	LIST_FOREACH (process, running)
		check_process(checkup, process);
	if (running.count == 0)
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_UNKNOWN, NULL,
			     "No running .NET process is in sight.");
}

/* It names no service, so that all processes that were attached late share one note. */
static const char *way_around_restart(struct reader *reader, const struct stored_process *process)
{
	struct recording_gaps gaps = process_gaps(reader, process->id);

	LIST_FOREACH (gap, gaps) {
		if (gap->kind == GAP_LATE)
			return " Meanwhile, `inlinewatch findings --service NAME --predict` predicts "
			       "the verdicts.";
	}
	return "";
}

void check_recordings(struct checkup *checkup, struct reader *reader,
		      struct stored_processes running)
{
	LIST_FOREACH (process, running) {
		if (!is_in_state(process, PROCESS_ATTACHED))
			continue;

		const char *subject = subject_of(checkup, process);
		const char *why = why_partial(reader, process->id);
		if (why)
			checkup_note(checkup, TOPIC_RECORDING, HEALTH_LIMITED, subject, "%s%s", why,
				     way_around_restart(reader, process));
		else
			checkup_note(checkup, TOPIC_RECORDING, HEALTH_OK, subject,
				     "Recorded from the start, with nothing lost.");
	}
}
