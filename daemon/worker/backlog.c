#include "daemon/worker/backlog.h"

#include "common/clock.h"
#include "common/compress.h"
#include "common/map.h"
#include "common/system.h"

#include <stdatomic.h>
#include <sys/queue.h>

/* Beyond these, events wait in the process's own buffer. Every lane may hold a little. */
#define BACKLOG_BYTES_MAX (32 << 20)
#define LANE_BYTES_MAX (16 << 20)
#define LANE_BYTES_ASSURED (128 << 10)
/* Events repeat their names, and shrink to a thirtieth. Below this, that is not worth the time. */
#define PLAIN_BYTES_MAX (4 << 20)
#define PACKED_MESSAGE_MIN (4 << 10)

struct entry {
	struct message message;
	size_t cost; /* as it came */
	bool is_packed;
	int64_t added;
	STAILQ_ENTRY(entry) link;
};

/* It exists while it has entries. */
struct lane {
	STAILQ_HEAD(, entry) entries;
	size_t bytes;
	STAILQ_ENTRY(lane) turn;
};

struct backlog {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct map lanes;
	struct map held;	   /* the ids of lanes, which need not exist */
	STAILQ_HEAD(, lane) turns; /* the lanes that are not held */
	size_t bytes;
	atomic_size_t plain_bytes; /* of those, what is not packed */
	bool closed;
	bool has_released; /* since the last backlog_await */
};

struct backlog *backlog_new(void)
{
	struct backlog *backlog = xcalloc(1, sizeof(*backlog));

	pthread_mutex_init(&backlog->lock, NULL);
	pthread_cond_init(&backlog->changed, NULL);
	STAILQ_INIT(&backlog->turns);
	return backlog;
}

static void pack(struct buffer *payload)
{
	AUTO_BUFFER struct buffer packed = { 0 };

	compress_zstd(buffer_span(payload), &packed);
	buffer_free(payload);
	*payload = (struct buffer){ .data = xmemdup(packed.data, packed.size + 1),
				    .size = packed.size,
				    .capacity = packed.size + 1 };
}

static void unpack(struct buffer *payload)
{
	AUTO_BUFFER struct buffer packed = *payload;

	*payload = (struct buffer){ 0 };
	if (decompress_zstd(buffer_span(&packed), SIZE_MAX, payload) < 0)
		abort();
}

static struct entry *take_next(struct backlog *backlog)
{
	struct lane *lane = STAILQ_FIRST(&backlog->turns);
	struct entry *entry = STAILQ_FIRST(&lane->entries);

	STAILQ_REMOVE_HEAD(&backlog->turns, turn);
	STAILQ_REMOVE_HEAD(&lane->entries, link);
	lane->bytes -= entry->cost;
	backlog->bytes -= entry->cost;
	backlog->plain_bytes -= entry->is_packed ? 0 : entry->cost;
	if (STAILQ_EMPTY(&lane->entries))
		map_remove(&backlog->lanes, lane);
	else
		STAILQ_INSERT_TAIL(&backlog->turns, lane, turn);
	return entry;
}

void backlog_free(struct backlog *backlog)
{
	if (!backlog)
		return;
	while (!STAILQ_EMPTY(&backlog->turns)) {
		AUTO_FREE struct entry *entry = take_next(backlog);

		message_free(&entry->message);
	}
	pthread_cond_destroy(&backlog->changed);
	pthread_mutex_destroy(&backlog->lock);
	free(backlog);
}

void backlog_add(struct backlog *backlog, struct message *message)
{
	struct entry *entry = xmalloc(sizeof(*entry));
	bool is_new;

	*entry = (struct entry){ .message = *message, .added = clock_monotonic() };
	entry->cost = sizeof(*entry) + message->payload.capacity;
	entry->is_packed = backlog->plain_bytes > PLAIN_BYTES_MAX &&
			   message->payload.size >= PACKED_MESSAGE_MIN;
	*message = (struct message){ 0 };
	if (entry->is_packed)
		pack(&entry->message.payload);
	else
		backlog->plain_bytes += entry->cost;

	HOLD_LOCK(&backlog->lock);
	struct lane *lane =
		map_ensure_id(&backlog->lanes, entry->message.id, sizeof(*lane), &is_new);
	if (is_new) {
		STAILQ_INIT(&lane->entries);
		if (!map_find_id(&backlog->held, entry->message.id))
			STAILQ_INSERT_TAIL(&backlog->turns, lane, turn);
	}
	STAILQ_INSERT_TAIL(&lane->entries, entry, link);
	lane->bytes += entry->cost;
	backlog->bytes += entry->cost;
	pthread_cond_signal(&backlog->changed);
}

bool backlog_has_room(struct backlog *backlog, uint64_t lane)
{
	HOLD_LOCK(&backlog->lock);
	const struct lane *found = map_find_id(&backlog->lanes, lane);
	size_t held = found ? found->bytes : 0;

	return held < LANE_BYTES_ASSURED ||
	       (held < LANE_BYTES_MAX && backlog->bytes < BACKLOG_BYTES_MAX);
}

void backlog_close(struct backlog *backlog)
{
	HOLD_LOCK(&backlog->lock);
	backlog->closed = true;
	pthread_cond_signal(&backlog->changed);
}

static bool is_finished(const struct backlog *backlog)
{
	return backlog->closed && STAILQ_EMPTY(&backlog->turns) && map_count(&backlog->held) == 0;
}

static int take_entry(struct backlog *backlog, struct entry **entry)
{
	HOLD_LOCK(&backlog->lock);
	if (STAILQ_EMPTY(&backlog->turns))
		return is_finished(backlog) ? -EPIPE : -EAGAIN;
	*entry = take_next(backlog);
	return 0;
}

int backlog_take(struct backlog *backlog, struct message *message)
{
	AUTO_FREE struct entry *entry = NULL;
	int result = take_entry(backlog, &entry);

	if (result < 0)
		return result;
	*message = entry->message;
	if (entry->is_packed)
		unpack(&message->payload);
	return 0;
}

void backlog_await(struct backlog *backlog, int64_t timeout)
{
	struct timespec deadline = clock_deadline(timeout);

	HOLD_LOCK(&backlog->lock);
	if (STAILQ_EMPTY(&backlog->turns) && !backlog->has_released && !is_finished(backlog))
		pthread_cond_clockwait(&backlog->changed, &backlog->lock, CLOCK_MONOTONIC,
				       &deadline);
	backlog->has_released = false;
}

void backlog_hold(struct backlog *backlog, uint64_t lane)
{
	HOLD_LOCK(&backlog->lock);
	struct lane *found = map_find_id(&backlog->lanes, lane);

	map_ensure_id(&backlog->held, lane, 0, NULL);
	if (found)
		STAILQ_REMOVE(&backlog->turns, found, lane, turn);
}

void backlog_release(struct backlog *backlog, uint64_t lane)
{
	HOLD_LOCK(&backlog->lock);
	struct lane *found = map_find_id(&backlog->lanes, lane);

	map_remove(&backlog->held, map_find_id(&backlog->held, lane));
	if (found)
		STAILQ_INSERT_TAIL(&backlog->turns, found, turn);
	backlog->has_released = true;
	pthread_cond_signal(&backlog->changed);
}

struct backlog_state backlog_measure(struct backlog *backlog)
{
	HOLD_LOCK(&backlog->lock);
	struct backlog_state state = { .bytes = backlog->bytes };
	int64_t now = clock_monotonic();

	MAP_FOREACH (struct lane, lane, &backlog->lanes) {
		int64_t wait = now - STAILQ_FIRST(&lane->entries)->added;

		if (wait > state.wait)
			state.wait = wait;
	}
	return state;
}
