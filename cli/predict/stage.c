#include "cli/predict/stage.h"

#include "cli/analyze/confinement.h"
#include "common/io.h"
#include "common/system.h"
#include "common/text.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define FILE_SIZE_MAX ((off_t)1 << 30)

/* Root's own folder for temporary files may be closed to others. */
static void choose_temporary_folder(void)
{
	const char *folder = environment_value("TMPDIR");
	struct stat status;

	if (folder && stat(folder, &status) == 0 && !(status.st_mode & S_IXOTH))
		unsetenv("TMPDIR");
}

int stage_open(struct stage *stage, struct error *error)
{
	stage->for_nobody = geteuid() == 0;
	if (stage->for_nobody)
		choose_temporary_folder();
	return scratch_open(&stage->scratch, error);
}

int stage_admit_helper(const struct stage *stage, struct error *error)
{
	if (!stage->for_nobody)
		return 0;
	if (chown(stage->scratch.path, 0, NOBODY) < 0 || chmod(stage->scratch.path, 0750) < 0)
		return error_errno(error, "cannot open %s to the user nobody", stage->scratch.path);
	return 0;
}

void stage_close(struct stage *stage)
{
	scratch_close(&stage->scratch);
}

char *stage_path(const struct stage *stage, const char *place)
{
	return xasprintf("%s/%s", stage->scratch.path, place);
}

/* The top folder alone decides who gets in, whatever the umask. */
static int create(const struct stage *stage, char *path)
{
	for (char *slash = path + strlen(stage->scratch.path); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path, 0755) == 0)
			chmod(path, 0755);
		*slash = '/';
	}

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
	if (fd >= 0)
		fchmod(fd, 0755);
	return fd;
}

/* Names come from a daemon, and from the folders of a process. */
static bool stays_within(const char *place)
{
	AUTO_FREE char *enclosed = xasprintf("/%s/", place);

	return !strstr(enclosed, "/../");
}

int stage_add(const struct stage *stage, int fd, const char *place, struct error *error)
{
	AUTO_FREE char *path = stage_path(stage, place);
	struct stat status;

	if (!stays_within(place) || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return error_set(error, -EINVAL, "%s is not a regular file", path_file_name(place));
	if (status.st_size > FILE_SIZE_MAX)
		return error_set(error, -EFBIG, "%s is larger than 1 GiB", path_file_name(place));

	AUTO_CLOSE int copy = create(stage, path);
	ssize_t sent = copy < 0 ? -1 : 1;
	for (off_t offset = 0; sent > 0 && offset < status.st_size;)
		sent = sendfile(copy, fd, &offset, (size_t)(status.st_size - offset));
	return sent < 0 ? error_errno(error, "cannot write %s", path) : 0;
}

static bool others_may_change(const struct stat *status)
{
	if (status->st_uid != 0 && status->st_uid != geteuid())
		return true;
	if ((status->st_mode & S_IWGRP) && status->st_gid != 0 && status->st_gid != getegid())
		return true;
	return status->st_mode & S_IWOTH;
}

int stage_add_code(const struct stage *stage, int fd, const char *place, struct error *error)
{
	struct stat status;

	if (!stage->for_nobody && (fstat(fd, &status) < 0 || others_may_change(&status)))
		return error_set(
			error, -EPERM,
			"another user may change %s, and loading it would run that user's "
			"code with your rights. Run the command as root, which compiles as "
			"the user nobody, or as the file's owner",
			path_file_name(place));
	return stage_add(stage, fd, place, error);
}
