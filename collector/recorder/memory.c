/* Keeps the placers, and the assemblies that they use, within their memory. */
#include "collector/recorder/state.h"

#include <malloc.h>
#include <sys/param.h>

/* For the copies of assemblies and what placing derives from them, as far as that is possible. */
#define CODE_MEMORY_GOAL ((size_t)38 << 20)
/* Somebody waits for a command, and it soon gives its memory back. */
#define COMMAND_MEMORY_GOAL ((size_t)128 << 20)
/* With less than these, placing would keep working out the same things. */
#define PLACERS_MEMORY_MIN ((size_t)6 << 20)
#define PLACERS_SHARE_DIVISOR 3
#define STALE_AFTER (500 * MILLISECOND)

void recording_trim(struct recording *recording)
{
	method_rows_trim(&recording->methods);
	module_rows_trim(&recording->modules);
	placer_trim(recording->placer);
	recording->active_at = 0;
}

/* One that has fallen quiet, as it may never miss what it loses; or else the largest. */
static struct recording *choose_to_trim(const struct recorder *recorder, size_t *total)
{
	int64_t stale = clock_monotonic() - STALE_AFTER;
	struct recording *chosen = NULL;
	size_t highest = 0;

	*total = 0;
	for (size_t i = 0; i < recorder->recording_count; i++) {
		struct recording *recording = recorder->recordings[i];

		if (!recording->active_at || recording->is_aside)
			continue;

		size_t memory = placer_memory(recording->placer);
		size_t rank = recording->active_at < stale ? SIZE_MAX : memory;

		*total += memory;
		if (rank >= highest) {
			chosen = recording;
			highest = rank;
		}
	}
	return chosen;
}

/* What is worth keeping grows with the code, and not with the length of the trace. */
static size_t placers_budget(size_t goal, size_t assemblies)
{
	size_t room = goal - MIN(assemblies, goal);
	size_t least = MAX(assemblies / PLACERS_SHARE_DIVISOR, PLACERS_MEMORY_MIN);

	return MAX(MIN(room, assemblies), least);
}

static void recorder_limit_memory(struct recorder *recorder)
{
	struct assembly_cache *cache = recorder->assemblies;
	size_t goal = recorder->options.is_command ? COMMAND_MEMORY_GOAL : CODE_MEMORY_GOAL;

	for (;;) {
		size_t derived = 0;
		struct recording *chosen = choose_to_trim(recorder, &derived);

		if (derived + assembly_cache_memory(cache) > goal)
			assembly_cache_drop_unused(cache, clock_monotonic() - STALE_AFTER);
		if (derived <= placers_budget(goal, assembly_cache_memory(cache)))
			return;
		recording_trim(chosen);
		/* Recording moves from thread to thread, and each allocates from its own heap. */
		if (recorder->recording_count > 1)
			malloc_trim(0);
	}
}

void recording_wake(struct recording *recording)
{
	uint64_t generation = store_generation(recording->recorder->store);

	recorder_limit_memory(recording->recorder);
	if (recording->active_at && recording->generation != generation)
		recording_trim(recording);
	recording->generation = generation;
	recording->active_at = clock_monotonic();
}
