#include "cli/capture/isolation.h"

#include "common/system.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void *isolation_share(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

int isolation_fork(int *status, struct error *error)
{
	pid_t parent = getpid();

	/* If our caller ignores it, the child's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	if (child < 0)
		return error_errno(error, "cannot start a process");
	if (child == 0) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
			_exit(EXIT_FAILURE);
		return 1;
	}
	if (TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
		return error_errno(error, "cannot wait for process %d", child);
	return 0;
}

bool isolation_has_crashed(int status)
{
	return WIFSIGNALED(status) &&
	       (is_crash_signal(WTERMSIG(status)) || WTERMSIG(status) == SIGKILL);
}

int isolation_pass_on(int status)
{
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	/* The core that tells of a crash is the child's. */
	prctl(PR_SET_DUMPABLE, 0);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
