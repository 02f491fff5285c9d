#include "cli/try/scratch.h"

#include "common/io.h"
#include "common/system.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define OPEN_FOLDERS_MAX 16

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	remove(path);
	return 0;
}

void scratch_remove(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

static _Noreturn void become_janitor(const char *path, int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* A signal to our whole group must not reach it. */
	setsid();
	close_other_fds(&lifeline, 1);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	while (read(lifeline, &byte, sizeof(byte)) > 0)
		continue;
	scratch_remove(path);
	_exit(0);
}

int scratch_open(struct scratch *scratch, struct error *error)
{
	AUTO_FREE char *made = NULL;
	int ends[2];
	int result = io_make_temporary_folder(&made, error);

	if (result < 0)
		return result;

	char *path = realpath(made, NULL);
	if (!path || pipe2(ends, O_CLOEXEC) < 0 || (scratch->janitor = fork()) < 0) {
		result = error_errno(error, "cannot set up %s", made);
		rmdir(made);
		free(path);
		return result;
	}
	if (scratch->janitor == 0)
		become_janitor(path, ends[0]);
	close(ends[0]);
	scratch->lifeline = ends[1];
	scratch->path = path;
	return 0;
}

void scratch_close(struct scratch *scratch)
{
	if (!scratch->path)
		return;
	close_fd(&scratch->lifeline);
	TEMP_FAILURE_RETRY(waitpid(scratch->janitor, NULL, 0));
	free(TAKE(scratch->path));
}
