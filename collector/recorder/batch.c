#include "collector/recorder/batch.h"

#include <sys/param.h>

/*
 * With the runtime's own 100 ms, a batch's age is how long a compilation takes to show. Each commit
 * rewrites pages all over the indexes, so batches grow while commits are costly or events are
 * many, and grow further where nobody waits for them: on the command line, or with a backlog.
 */
#define BATCH_AGE_MIN (100 * MILLISECOND)
#define BATCH_AGE_MAX (280 * MILLISECOND)
#define BATCH_AGE_PER_COMMIT_TIME 20
#define STORM_EVENTS 500 /* in one batch */
#define BATCH_AGE_BACKLOG SECOND
#define BATCH_AGE_UNLIMITED (2 * SECOND)
/* Past this a process keeps its old state, until the next start of the daemon ends it. */
#define HELD_MAX 4096

struct batch {
	struct store *store;
	bool is_open;
	int64_t age; /* at which it is committed */
	int failure;
	struct error failure_text;

	struct process_entry **held; /* oldest first */
	size_t held_count;
	size_t held_capacity;
	bool must_forget_live;
};

struct batch *batch_new(struct store *store)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	batch->store = store;
	batch->age = BATCH_AGE_MIN;
	return batch;
}

static void drop_held(struct batch *batch)
{
	for (size_t i = 0; i < batch->held_count; i++)
		process_entry_free(batch->held[i]);
	batch->held_count = 0;
}

void batch_free(struct batch *batch)
{
	drop_held(batch);
	free(batch->held);
	free(batch);
}

static void note_failure(struct batch *batch, int code, const char *text)
{
	if (!batch->failure)
		batch->failure = error_set(&batch->failure_text, code, "%s", text);
}

bool batch_begin(struct batch *batch)
{
	if (!store_begin(batch->store)) {
		struct store_health health;

		/* A spoiled transaction reports its cause when it ends. */
		if (!batch->failure && !store_transaction_start(batch->store)) {
			store_get_health(batch->store, &health);
			note_failure(batch, -EIO, health.failure);
		}
		return false;
	}
	if (batch->is_open)
		return true;

	/* What was held up comes first, as a newer recording may concern the same process. */
	batch->is_open = true;
	if (batch->must_forget_live)
		store_forget_live_processes(batch->store);
	for (size_t i = 0; i < batch->held_count; i++)
		process_entry_write(batch->held[i]);
	return !store_transaction_spoiled(batch->store);
}

bool batch_commit(struct batch *batch)
{
	struct error error;
	int result = store_commit(batch->store, &error);

	batch->is_open = false;
	if (result < 0) {
		note_failure(batch, result, error.text);
		for (size_t i = 0; i < batch->held_count; i++)
			process_entry_rolled_back(batch->held[i]);
		return false;
	}
	batch->must_forget_live = false;
	drop_held(batch);
	return true;
}

int batch_failure(const struct batch *batch, struct error *error)
{
	if (!batch->failure)
		return 0;
	return error_set(error, batch->failure, "%s", batch->failure_text.text);
}

void batch_forget_failure(struct batch *batch)
{
	batch->failure = 0;
}

int64_t batch_due(const struct batch *batch, bool patient)
{
	return store_transaction_start(batch->store) + (patient ? BATCH_AGE_UNLIMITED : batch->age);
}

void batch_pace(struct batch *batch, struct commit_cost cost)
{
	int64_t age = MIN(cost.time * BATCH_AGE_PER_COMMIT_TIME, BATCH_AGE_MAX);

	if (cost.events >= STORM_EVENTS)
		age = BATCH_AGE_MAX;
	batch->age = cost.lag > BATCH_AGE_BACKLOG ? BATCH_AGE_BACKLOG : MAX(age, BATCH_AGE_MIN);
	if (cost.lag)
		store_set_lag(batch->store, cost.lag);
}

void batch_forget_live_processes(struct batch *batch)
{
	batch->must_forget_live = true;
	batch_begin(batch);
}

void batch_hold(struct batch *batch, struct process_entry *entry)
{
	if (batch_is_full(batch)) {
		process_entry_free(entry);
		return;
	}
	ARRAY_APPEND(batch->held, batch->held_count, batch->held_capacity, entry);
	if (batch_begin(batch))
		process_entry_write(entry);
}

bool batch_holds_changes(const struct batch *batch)
{
	return batch->must_forget_live || batch->held_count > 0;
}

bool batch_is_full(const struct batch *batch)
{
	return batch->held_count >= HELD_MAX;
}
