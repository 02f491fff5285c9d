#include "cli/try/overlay.h"

#include "common/io.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

static int write_setting(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -1 : 0;
}

/* Only root may mount without a user namespace. In ours, the user keeps their own ids. */
static int enter_namespace(void)
{
	AUTO_FREE char *user = xasprintf("%u %u 1", geteuid(), geteuid());
	AUTO_FREE char *group = xasprintf("%u %u 1", getegid(), getegid());

	if (unshare(CLONE_NEWNS) == 0)
		return 0;
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
	    write_setting("/proc/self/setgroups", "deny") < 0 ||
	    write_setting("/proc/self/uid_map", user) < 0)
		return -1;
	return write_setting("/proc/self/gid_map", group);
}

int overlay_enter(const struct text_list *files, const struct text_list *covered)
{
	/* Otherwise our mounts would spread to the namespace that we came from. */
	if (enter_namespace() < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return -1;
	for (size_t i = 0; i < files->count; i++) {
		if (mount(files->items[i], covered->items[i], NULL, MS_BIND, NULL) < 0)
			return -1;
	}
	return 0;
}

static bool works_in_child(const char *folder)
{
	AUTO_TEXT_LIST struct text_list folders = { 0 };
	int status;

	text_list_add(&folders, folder);

	pid_t child = fork();
	if (child == 0)
		_exit(overlay_enter(&folders, &folders) < 0);
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

bool overlay_is_possible(const char *folder)
{
	static bool is_known;
	static bool is_possible;

	if (!is_known)
		is_possible = works_in_child(folder);
	is_known = true;
	return is_possible;
}
