#include "daemon/worker/backlog.h"

#include "common/clock.h"
#include "common/map.h"
#include "common/system.h"

#include <sys/queue.h>

/* Beyond these, events wait in the process's own buffer. Every lane may hold a little. */
#define BACKLOG_BYTES_MAX (32 << 20)
#define LANE_BYTES_MAX (16 << 20)
#define LANE_BYTES_ASSURED (128 << 10)

struct entry {
	struct message message;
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

static size_t cost_of(const struct entry *entry)
{
	return sizeof(*entry) + entry->message.payload.capacity;
}

static void take_next(struct backlog *backlog, struct message *message)
{
	struct lane *lane = STAILQ_FIRST(&backlog->turns);
	struct entry *entry = STAILQ_FIRST(&lane->entries);

	STAILQ_REMOVE_HEAD(&backlog->turns, turn);
	STAILQ_REMOVE_HEAD(&lane->entries, link);
	lane->bytes -= cost_of(entry);
	backlog->bytes -= cost_of(entry);
	if (STAILQ_EMPTY(&lane->entries))
		map_remove(&backlog->lanes, lane);
	else
		STAILQ_INSERT_TAIL(&backlog->turns, lane, turn);
	*message = entry->message;
	free(entry);
}

void backlog_free(struct backlog *backlog)
{
	if (!backlog)
		return;
	while (!STAILQ_EMPTY(&backlog->turns)) {
		AUTO_MESSAGE struct message message;

		take_next(backlog, &message);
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
	*message = (struct message){ 0 };

	HOLD_LOCK(&backlog->lock);
	struct lane *lane =
		map_ensure_id(&backlog->lanes, entry->message.id, sizeof(*lane), &is_new);
	if (is_new) {
		STAILQ_INIT(&lane->entries);
		if (!map_find_id(&backlog->held, entry->message.id))
			STAILQ_INSERT_TAIL(&backlog->turns, lane, turn);
	}
	STAILQ_INSERT_TAIL(&lane->entries, entry, link);
	lane->bytes += cost_of(entry);
	backlog->bytes += cost_of(entry);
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

int backlog_take(struct backlog *backlog, struct message *message)
{
	HOLD_LOCK(&backlog->lock);
	if (STAILQ_EMPTY(&backlog->turns))
		return is_finished(backlog) ? -EPIPE : -EAGAIN;
	take_next(backlog, message);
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
