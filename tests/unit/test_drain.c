/* A process that waits to write is freed, however slowly its events are stored. */
#include "common/clock.h"
#include "common/io.h"
#include "daemon/protocol.h"
#include "daemon/worker/drain.h"
#include "daemon/worker/worker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/socket.h>

#include <cmocka.h>

#define TARGET 7
#define SESSION 8
#define TRICKLE_INTERVAL (500 * MILLISECOND)
#define DEADLINE (90 * SECOND)

/* Returns the broker's end of the worker's channel. */
static int open_channel(void)
{
	int ends[2];

	assert_int_equal(message_channel_new(ends), 0);
	if (ends[0] != WORKER_CHANNEL)
		assert_int_equal(dup2(ends[0], WORKER_CHANNEL), WORKER_CHANNEL);
	return ends[1];
}

/* Returns the runtime's end. */
static int begin_stream(struct drain *drain)
{
	AUTO_MESSAGE struct message begin = { .type = MESSAGE_BEGIN,
					      .id = TARGET,
					      .value = SESSION };
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	message_add_fd(&begin, ends[0]);
	drain_begin(drain, &begin);
	return ends[1];
}

/* False once the stream is shut down. */
static bool flood(int runtime, size_t *sent)
{
	static const char events[64 << 10];
	ssize_t size;

	while ((size = send(runtime, events, sizeof(events), MSG_DONTWAIT | MSG_NOSIGNAL)) > 0)
		*sent += (size_t)size;
	return errno == EAGAIN;
}

static void a_stream_that_is_stored_in_a_trickle_is_cut(void **state)
{
	AUTO_CLOSE int broker = open_channel();
	AUTO_MESSAGE struct message message = { 0 };
	struct drain drain = { .backlog = backlog_new() };
	int64_t give_up = clock_monotonic() + DEADLINE;
	int64_t next_take = 0;
	size_t sent = 0;
	size_t taken = 0;

	(void)state;
	assert_true(sd_event_new(&drain.event) >= 0);
	AUTO_CLOSE int runtime = begin_stream(&drain);
	while (flood(runtime, &sent)) {
		assert_true(clock_monotonic() < give_up);
		sd_event_run(drain.event, TRICKLE_INTERVAL);
		if (clock_monotonic() < next_take || backlog_take(drain.backlog, &message) < 0)
			continue;
		taken += message.payload.size;
		message_free(&message);
		next_take = clock_monotonic() + TRICKLE_INTERVAL;
	}

	while (backlog_take(drain.backlog, &message) == 0 && message.type == MESSAGE_STREAM_BYTES) {
		taken += message.payload.size;
		message_free(&message);
	}
	assert_int_equal(message.type, MESSAGE_STREAM_CUT);
	assert_int_equal(taken, sent);
	assert_int_equal(message_receive(broker, &message, MSG_DONTWAIT), 0);
	assert_int_equal(message.type, MESSAGE_STREAM_DROPPED);
	assert_int_equal(message.id, SESSION);
	drain_free(&drain);
	backlog_free(drain.backlog);
	sd_event_unref(drain.event);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_that_is_stored_in_a_trickle_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
