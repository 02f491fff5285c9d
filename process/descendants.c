#include "process/descendants.h"

#include "process/procfs.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only children are signalled, as their ids cannot pass to others until we reap them. */
static void end_if_child(void *context, pid_t pid)
{
	bool *has_ended_one = context;
	AUTO_PROCFS_STATUS struct procfs_status status = { 0 };

	if (procfs_read_status(pid, &status) < 0 || status.parent != getpid() ||
	    kill(pid, SIGKILL) < 0)
		return;
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	*has_ended_one = true;
}

void end_descendants(void)
{
	/* The children of those that end become ours, for the next round. */
	for (bool has_ended_one = true; has_ended_one && waitpid(-1, NULL, WNOHANG) >= 0;) {
		has_ended_one = false;
		procfs_each_process(end_if_child, &has_ended_one);
	}
}
