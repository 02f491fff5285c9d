#include "daemon/errand/errands.h"

#include "common/clock.h"
#include "common/io.h"
#include "process/diagnostics.h"

#define PATIENCE (500 * MILLISECOND)
#define PAUSE_MAX (20 * MILLISECOND)

static int borrow_from_port(const struct diagnostics_address *address, int channel)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_PORT_CONNECTION };

	if (message_send(channel, &message, 0) < 0 || message_receive(channel, &message, 0) < 0)
		return -1;
	AUTO_CLOSE int fd = message_take_fd(&message, 0);
	if (fd < 0 || diagnostics_check_peer(fd, address->pid, address->uid, NULL) < 0)
		return -1;
	return take_fd(&fd);
}

int errand_connect(const struct target_access *access, int channel, struct error *error)
{
	const struct diagnostics_address address = {
		.root = access->root,
		.path = access->socket_path,
		.pid = access->pid,
		.uid = access->status.credentials.uid,
	};
	int64_t give_up = clock_monotonic() + PATIENCE;
	int64_t pause = MILLISECOND / 4;
	int r = -ENOENT;

	for (;;) {
		/* A socket that is there and is not this process's is left alone from then on. */
		if (r == -ENOENT || r == -ECONNREFUSED)
			r = diagnostics_connect(&address, error);
		if (r >= 0)
			return r;
		int borrowed = borrow_from_port(&address, channel);
		if (borrowed >= 0)
			return borrowed;
		if (clock_monotonic() > give_up)
			return r;
		usleep((useconds_t)pause);
		if (pause < PAUSE_MAX)
			pause += pause / 2;
	}
}
