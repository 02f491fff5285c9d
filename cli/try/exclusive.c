#include "cli/try/exclusive.h"

#include "common/io.h"
#include "common/system.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define SOCKET_TABLE_MAX (16 << 20)

DEFINE_CLEANUP(DIR *, closedir)

/* The tables of /proc/net, and the state in which each shows a socket that waits for callers. */
static const struct {
	const char *table;
	const char *state;
} listeners[] = { { "tcp", "0A" }, { "tcp6", "0A" }, { "udp", "07" }, { "udp6", "07" } };

static bool listens(pid_t pid, const struct text_list *sockets)
{
	for (size_t i = 0; sockets->count > 0 && i < ARRAY_LENGTH(listeners); i++) {
		AUTO_FREE char *path = xasprintf("/proc/%d/net/%s", pid, listeners[i].table);
		AUTO_BUFFER struct buffer table = { 0 };

		io_read_file(AT_FDCWD, path, SOCKET_TABLE_MAX, &table);
		for (char *rest = table.data, *row; (row = strsep(&rest, "\n"));) {
			char state[3];
			char inode[32];

			if (sscanf(row, "%*s %*s %*s %2s %*s %*s %*s %*s %*s %31s", state, inode) ==
				    2 &&
			    text_equal(state, listeners[i].state) &&
			    text_list_contains(sockets, inode))
				return true;
		}
	}
	return false;
}

/* The mode of a descriptor's link says how it was opened. */
static bool writes_named_file(int folder, const char *descriptor)
{
	struct stat link;
	struct stat file;

	return fstatat(folder, descriptor, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
	       link.st_mode & S_IWUSR && fstatat(folder, descriptor, &file, 0) == 0 &&
	       S_ISREG(file.st_mode) && file.st_nlink > 0;
}

const char *find_exclusive_use(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);
	CLEANUP(closedirp) DIR *descriptors = opendir(path);
	AUTO_TEXT_LIST struct text_list sockets = { 0 };

	for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
		AUTO_FREE char *target = read_link(dirfd(descriptors), entry->d_name);
		char inode[32];

		if (!target)
			continue;
		if (sscanf(target, "socket:[%31[0-9]", inode) == 1)
			text_list_add(&sockets, inode);
		else if (writes_named_file(dirfd(descriptors), entry->d_name))
			return "writes to a file";
	}
	return listens(pid, &sockets) ? "listens on a port" : NULL;
}
