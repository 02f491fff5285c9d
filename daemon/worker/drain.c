#include "daemon/worker/drain.h"

#include "common/clock.h"
#include "common/io.h"
#include "daemon/protocol.h"
#include "daemon/worker/ask.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

/* One turn of a lane: so small that a hundred noisy processes keep the others waiting little. */
#define READ_SIZE (128 << 10)
#define PAUSE_POLL (5 * MILLISECOND)
/* A process cannot exit while we do not read. The broker cuts sooner, unless it is stopped. */
#define PAUSE_POLLS_MAX (5 * SECOND / PAUSE_POLL)
/* Nor while we read a trickle. So pauses add up, until this much is read or they stop a while. */
#define PROGRESS_BYTES (4 << 20)
#define PAUSES_APART SECOND
/*
 * The runtime sends each block in about ten writes, and waking for each costs more than decoding.
 * So an emptied socket rests for a moment, unless that would hold back a very fast stream.
 */
#define REST (MILLISECOND / 4)
#define RATE_PERIOD (100 * MILLISECOND)
#define RESTING_BYTES_MAX (8 << 20) /* in that period */

struct stream {
	struct drain *drain;
	uint64_t target;
	uint64_t session;
	int fd;
	struct watch watch;
	struct timer pause;
	unsigned polls;
	size_t bytes_read; /* since `polls` was 0 */
	int64_t last_poll;
	int64_t period_start;
	size_t period_bytes;
};

/* Returns how much it read; -EPIPE at the end of the stream. */
static int read_some(struct stream *stream)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_STREAM_BYTES,
						.id = stream->target };
	int unread = 0;

	/* Of the exact size, where buffer_reserve would leave room to grow. */
	ioctl(stream->fd, FIONREAD, &unread);
	size_t wanted = unread > 0 && unread < READ_SIZE ? (size_t)unread : READ_SIZE;
	message.payload = (struct buffer){ .data = xmalloc(wanted + 1), .capacity = wanted + 1 };

	ssize_t size = recv(stream->fd, message.payload.data, wanted, MSG_DONTWAIT);
	if (size <= 0)
		return size < 0 && (errno == EAGAIN || errno == EINTR) ? -EAGAIN : -EPIPE;
	buffer_advance(&message.payload, (size_t)size);
	stream->bytes_read += (size_t)size;
	stream->period_bytes += (size_t)size;
	backlog_add(stream->drain->backlog, &message);
	return (int)size;
}

static void give_up(struct stream *stream, const char *cause)
{
	shutdown(stream->fd, SHUT_RDWR);
	watch_stop(&stream->watch);
	tell_broker(MESSAGE_STREAM_DROPPED, stream->session, cause);
}

/* Once it is shut down, there is no more than the socket holds. */
static void read_rest(struct stream *stream)
{
	while (read_some(stream) > 0)
		continue;
}

static void cut_for_want_of_room(struct stream *stream)
{
	struct message cut = { .type = MESSAGE_STREAM_CUT, .id = stream->target };

	give_up(stream, "the daemon could not keep up with its events; it is attached again");
	read_rest(stream);
	backlog_add(stream->drain->backlog, &cut);
}

static void on_pause_poll(void *context)
{
	struct stream *stream = context;

	stream->last_poll = clock_monotonic();
	if (backlog_has_room(stream->drain->backlog, stream->target))
		watch_pause(&stream->watch, false);
	else if (++stream->polls < PAUSE_POLLS_MAX)
		timer_start(&stream->pause, stream->drain->event, PAUSE_POLL, on_pause_poll,
			    stream);
	else
		cut_for_want_of_room(stream);
}

/* The runtime then holds the events, and numbers those that it drops, so loss is counted. */
static void pause_reading(struct stream *stream)
{
	if (stream->bytes_read >= PROGRESS_BYTES ||
	    clock_monotonic() - stream->last_poll > PAUSES_APART) {
		stream->polls = 0;
		stream->bytes_read = 0;
	}
	watch_pause(&stream->watch, true);
	timer_start(&stream->pause, stream->drain->event, PAUSE_POLL, on_pause_poll, stream);
}

static bool may_rest(struct stream *stream)
{
	int64_t now = clock_monotonic();

	if (now - stream->period_start > RATE_PERIOD) {
		stream->period_start = now;
		stream->period_bytes = 0;
	}
	return stream->period_bytes < RESTING_BYTES_MAX;
}

/* Also ends a rest. */
static void on_readable(void *context)
{
	struct stream *stream = context;

	if (!backlog_has_room(stream->drain->backlog, stream->target)) {
		pause_reading(stream);
		return;
	}
	int size = read_some(stream);

	/* A full socket holds between one and two such reads. */
	if (size == READ_SIZE && backlog_has_room(stream->drain->backlog, stream->target))
		size = read_some(stream);
	bool rests = size > 0 && size < READ_SIZE && may_rest(stream);

	if (size == -EPIPE)
		watch_stop(&stream->watch);
	else
		watch_pause(&stream->watch, rests);
	if (rests)
		timer_start(&stream->pause, stream->drain->event, REST, on_readable, stream);
}

void drain_begin(struct drain *drain, struct message *begin)
{
	struct stream *stream = map_ensure_id(&drain->streams, begin->id, sizeof(*stream), NULL);

	*stream = (struct stream){ .drain = drain,
				   .target = begin->id,
				   .session = begin->value,
				   .fd = message_take_fd(begin, 0) };
	if (watch_start(&stream->watch, drain->event, stream->fd, on_readable, stream) < 0)
		give_up(stream, "the daemon has run out of descriptors; raise its LimitNOFILE");
}

static void stream_free(struct stream *stream)
{
	watch_stop(&stream->watch);
	timer_stop(&stream->pause);
	close_fd(&stream->fd);
	map_remove(&stream->drain->streams, stream);
}

void drain_end(struct drain *drain, uint64_t target)
{
	struct stream *stream = map_find_id(&drain->streams, target);

	if (!stream)
		return;
	read_rest(stream);
	stream_free(stream);
}

void drain_free(struct drain *drain)
{
	MAP_FOREACH (struct stream, stream, &drain->streams)
		stream_free(stream);
}
