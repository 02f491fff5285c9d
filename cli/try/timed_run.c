#include "cli/try/timed_run.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"
#include "process/descendants.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void pin(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static bool has_exited(pid_t command)
{
	siginfo_t info = { 0 };

	/* It stays a zombie, so that its number remains that of its group. */
	return waitid(P_PID, (id_t)command, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

/* False if the time is up first. */
static bool await_end(pid_t command, int64_t time_limit)
{
	int64_t deadline = clock_monotonic() + time_limit;
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGTERM);
	while (!has_exited(command)) {
		if (clock_monotonic() > deadline)
			return false;
		if (sigtimedwait(&awaited, NULL, &(struct timespec){ .tv_sec = 1 }) == SIGTERM)
			break;
	}
	return true;
}

static struct run_result supervise(const struct launch_command *command, const sigset_t *mask,
				   int report, int64_t time_limit)
{
	struct run_result result = { 0 };
	pid_t child = launch_command_start(command, NULL, mask, &result.start_errno);

	if (child < 0)
		return result;
	close_other_fds(&report, 1);
	result.timed_out = !await_end(child, time_limit);
	kill(-child, SIGKILL);
	kill(child, SIGKILL);
	waitpid(child, &result.wait_status, 0);
	end_descendants();
	result.cpu_time = clock_cpu_of_children();
	return result;
}

static _Noreturn void become_supervisor(struct launch_command command, pid_t parent, int report,
					int64_t time_limit)
{
	sigset_t all;
	sigset_t original;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &original);
	/* It must outlive a SIGKILL to our whole group, to end the command's. */
	setpgid(0, 0);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent)
		_exit(EXIT_FAILURE);
	command.has_own_group = true;

	struct run_result result = supervise(&command, &original, report, time_limit);
	io_write_all(report, span_of(&result, sizeof(result)));
	_exit(0);
}

int timed_run_start(struct timed_run *run, const struct launch_command *command, int cpu,
		    int64_t time_limit, struct error *error)
{
	pid_t parent = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(error, "cannot start %s", command->words[0]);

	AUTO_CLOSE int report = ends[0];
	AUTO_CLOSE int writing_end = ends[1];
	fflush(NULL);
	run->supervisor = fork();
	if (run->supervisor < 0)
		return error_errno(error, "cannot start %s", command->words[0]);
	if (run->supervisor == 0 && cpu != ANY_CPU)
		pin(cpu);
	if (run->supervisor == 0)
		become_supervisor(*command, parent, writing_end, time_limit);
	run->report = take_fd(&report);
	return 0;
}

struct run_result timed_run_finish(struct timed_run *run)
{
	struct run_result result;

	if (TEMP_FAILURE_RETRY(read(run->report, &result, sizeof(result))) != sizeof(result))
		result = (struct run_result){ .wait_status = SIGKILL };
	close_fd(&run->report);
	TEMP_FAILURE_RETRY(waitpid(run->supervisor, NULL, 0));
	return result;
}
