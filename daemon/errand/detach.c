#include "daemon/errand/errands.h"

#include "common/io.h"
#include "common/system.h"
#include "process/diagnostics.h"

#include <poll.h>
#include <sys/socket.h>

static bool has_ended(int stream)
{
	struct pollfd watched = { .fd = stream, .events = POLLRDHUP };

	return poll(&watched, 1, 0) != 0;
}

/* The runtime answers only once it has written all that it holds. The broker keeps the time. */
static void await_answer(const struct detach_errand *errand, int connection)
{
	struct pollfd watched[] = {
		{ .fd = connection, .events = POLLIN },
		{ .fd = errand->must_drain ? errand->stream : -1, .events = POLLIN },
	};
	static char discarded[64 << 10];

	while (poll(watched, ARRAY_LENGTH(watched), -1) > 0 && !watched[0].revents)
		if (recv(errand->stream, discarded, sizeof(discarded), MSG_DONTWAIT) <= 0)
			watched[1].fd = -1;
}

void errand_detach(const struct detach_errand *errand, int channel)
{
	AUTO_BUFFER struct buffer request = { 0 };

	if (assume_credentials(&errand->access->status.credentials) < 0)
		return;
	AUTO_CLOSE int connection = errand_connect(errand->access, channel, NULL);
	/* The id of a session that has ended may be another tool's by now. */
	if (connection < 0 || has_ended(errand->stream))
		return;
	ipc_request_stop(&request, errand->runtime_session);
	if (send(connection, request.data, request.size, MSG_NOSIGNAL) >= 0)
		await_answer(errand, connection);
}
