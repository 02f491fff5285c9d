#include "collector/recorder/working_for.h"

#include <stdatomic.h>

static _Thread_local volatile pid_t on_this_thread;
static _Atomic pid_t latest;

pid_t working_for_replace(pid_t pid)
{
	pid_t previous = on_this_thread;

	on_this_thread = pid;
	latest = pid;
	return previous;
}

void working_for_restore(const pid_t *previous)
{
	working_for_replace(*previous);
}

pid_t working_for_on_this_thread(void)
{
	return on_this_thread;
}

pid_t working_for_latest(void)
{
	return latest;
}
