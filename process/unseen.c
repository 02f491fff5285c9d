#include "process/unseen.h"

#include "common/io.h"
#include "common/text.h"
#include "process/diagnostics.h"

#include <fcntl.h>
#include <sys/stat.h>

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define SOCKET_TABLE_SIZE_MAX (16 << 20)
#define LISTENERS_MAX 256
/* In the table's column of flags: __SO_ACCEPTCON. */
#define LISTENING " 00010000 "

struct listeners {
	struct socket_owner unseen[LISTENERS_MAX];
	size_t count;
};

bool sees_every_process(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) == 0 &&
	       namespace.st_ino == FIRST_PID_NAMESPACE;
}

/* Leaves out those of our own PID namespace, which are found at once. */
static void read_listeners(struct listeners *listeners)
{
	AUTO_BUFFER struct buffer table = { 0 };

	listeners->count = 0;
	if (io_read_file(AT_FDCWD, "/proc/self/net/unix", SOCKET_TABLE_SIZE_MAX, &table) < 0)
		return;
	char *rest = table.data;
	for (char *line; listeners->count < LISTENERS_MAX && (line = strsep(&rest, "\n"));) {
		struct socket_owner owner;

		/* In a name that was cut to fit, the start time may be incomplete. */
		if (strstr(line, LISTENING) && text_ends_with(line, "-socket") &&
		    diagnostics_read_name(path_file_name(line), &owner) &&
		    !diagnostics_is_owner(&owner, owner.inner_pid))
			listeners->unseen[listeners->count++] = owner;
	}
}

static void strike_out(void *context, pid_t pid)
{
	struct listeners *listeners = context;
	uint64_t start;

	if (listeners->count == 0 || procfs_read_start(pid, &start) < 0)
		return;
	for (size_t i = listeners->count; i-- > 0;) {
		struct socket_owner *owner = &listeners->unseen[i];

		if (owner->start == start && diagnostics_is_owner(owner, pid))
			*owner = listeners->unseen[--listeners->count];
	}
}

static bool has_listener(const struct listeners *listeners, const struct socket_owner *owner)
{
	for (size_t i = 0; i < listeners->count; i++)
		if (listeners->unseen[i].inner_pid == owner->inner_pid &&
		    listeners->unseen[i].start == owner->start)
			return true;
	return false;
}

size_t count_unseen_listeners(void)
{
	struct listeners before;
	struct listeners after;
	size_t count = 0;

	read_listeners(&before);
	if (before.count > 0)
		procfs_each_process(strike_out, &before);
	if (before.count == 0)
		return 0;
	/* A process may merely have exited during the search. */
	read_listeners(&after);
	for (size_t i = 0; i < before.count; i++)
		count += has_listener(&after, &before.unseen[i]);
	return count;
}
