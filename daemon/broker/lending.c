#include "daemon/broker/lending.h"

#include "common/clock.h"
#include "daemon/errand/errands.h"

#define CONNECT_TIME_LIMIT (2 * SECOND)

static void lend_from_port(struct port *port, pid_t pid, const struct errand *errand)
{
	AUTO_MESSAGE struct message answer = { .type = MESSAGE_PORT_CONNECTION };
	int connection = port_take_connection(port, pid, NULL);

	if (connection >= 0)
		message_add_fd(&answer, connection);
	errand_reply(errand, &answer);
}

/* If it cannot be started, the asker finds its channel closed. */
static void connect_as_owner(struct spawner *spawner, const struct process_view *view,
			     int socket_file, int asker)
{
	const struct errand_plan plan = {
		.keep = { socket_file, asker },
		.user = view->status.credentials.uid,
		.time_limit = CONNECT_TIME_LIMIT,
		.is_urgent = true,
	};

	if (errand_fork(spawner, &plan, NULL) > 0)
		errand_connect(view, socket_file, asker);
}

void lend_connection(struct facilities *facilities, const struct process_view *view,
		     const struct errand *errand, const struct message *request)
{
	if (request->type == MESSAGE_PORT_CONNECTION)
		lend_from_port(facilities->port, view->pid, errand);
	else if (request->type == MESSAGE_SOCKET_CONNECTION && request->fd_count == 2)
		connect_as_owner(&facilities->spawner, view, request->fds[0], request->fds[1]);
}
