/* The recorder's work between feeds. Each duty does what is due, and says when it is due next. */
#include "collector/recorder/state.h"
#include "store/retention/retention.h"

#include <malloc.h>
#include <sys/param.h>

#define RETRY_INTERVAL (500 * MILLISECOND)
#define BACKGROUND_SLICE (15 * MILLISECOND)
#define TRIM_AFTER (4 * SECOND)

static int64_t tick_samples(struct recorder *recorder)
{
	int64_t now = clock_monotonic();
	bool drains = now >= recorder->next_drain;
	bool settles = drains && now >= recorder->next_settle;
	int64_t next = INT64_MAX;

	if (drains) {
		recorder->next_drain = now + recorder->drain_interval;
		recorder->drain_interval =
			MIN(recorder->drain_interval * 3 / 2, SAMPLER_DRAIN_INTERVAL);
	}
	if (settles)
		recorder->next_settle = now + SAMPLER_SETTLE_INTERVAL;
	for (size_t i = 0; i < recorder->recording_count; i++) {
		struct recording *recording = recorder->recordings[i];

		if (!recording->sampler || recording->is_aside)
			continue;
		if (drains)
			sampler_drain(recording->sampler);
		if (settles && !rundown_is_awaited(&recording->rundown))
			recording_settle_samples(recording);
		next = recorder->next_drain;
	}
	return next;
}

static int64_t tick_scans(struct recorder *recorder)
{
	int64_t deadline = clock_monotonic() + BACKGROUND_SLICE;

	for (size_t turn = 0; turn < recorder->recording_count; turn++) {
		size_t index = ++recorder->next_to_scan % recorder->recording_count;
		struct recording *recording = recorder->recordings[index];

		while (recording_rundown_step(recording) || recording_scan_step(recording)) {
			if (clock_monotonic() >= deadline)
				return 0;
		}
		if (!recording->is_aside &&
		    (recording->rundown.reader || !method_scan_is_done(&recording->scan)))
			return deadline + RETRY_INTERVAL;
	}
	return INT64_MAX;
}

static int64_t tick_retention(struct recorder *recorder)
{
	const struct retention *limits = &recorder->options.retention;
	struct store *store = recorder->store;
	int64_t now = clock_monotonic();

	if (!limits->max_age && !limits->max_size)
		return INT64_MAX;
	if (now < store_retention_due(store))
		return store_retention_due(store);
	if (!batch_begin(recorder->batch))
		return now + RETRY_INTERVAL;
	/* A process that is back must not look as if it had exited. */
	for (size_t i = 0; i < recorder->recording_count; i++)
		recording_write(recorder->recordings[i]);
	while (store_retention_step(store, limits, clock_now())) {
		if (clock_monotonic() >= now + BACKGROUND_SLICE)
			return 0;
	}
	return store_retention_due(store);
}

/* Bounds the gap that a crash leaves in the record of a quiet process. */
static int64_t tick_heartbeat(struct recorder *recorder)
{
	if (clock_monotonic() < recorder->next_heartbeat)
		return recorder->next_heartbeat;
	for (size_t i = 0; i < recorder->recording_count; i++) {
		struct process_entry *entry = recorder->recordings[i]->entry;

		if (entry->from_file)
			continue;
		process_entry_see(entry, clock_now() - MINUTE);
		/* The stream of a busy one may lag, and tells the time itself. */
		if (!recorder->recordings[i]->active_at && !recorder->recordings[i]->is_aside)
			entry->whole_until = clock_now() - MINUTE;
	}
	recorder->next_heartbeat = clock_monotonic() + HEARTBEAT_INTERVAL;
	return recorder->next_heartbeat;
}

static int64_t tick_commit(struct recorder *recorder)
{
	if (recorder_has_changes(recorder))
		batch_begin(recorder->batch);
	recorder_commit_if_due(recorder);
	if (store_transaction_start(recorder->store))
		return batch_due(recorder->batch, recorder->options.unlimited);
	return recorder_has_changes(recorder) ? clock_monotonic() + RETRY_INTERVAL : INT64_MAX;
}

static int64_t tick_memory(struct recorder *recorder)
{
	int64_t now = clock_monotonic();
	int64_t next = INT64_MAX;
	bool trimmed = false;

	for (size_t i = 0; i < recorder->recording_count; i++) {
		struct recording *recording = recorder->recordings[i];

		if (!recording->active_at)
			continue;
		if (recording->is_aside)
			recording->active_at = now;
		if (now < recording->active_at + TRIM_AFTER) {
			next = MIN(next, recording->active_at + TRIM_AFTER);
			continue;
		}
		recording_trim(recording);
		trimmed = true;
	}

	/* A program that has exited is often started again at once. */
	if (recorder->first_exit && now < recorder->first_exit + TRIM_AFTER) {
		next = MIN(next, recorder->first_exit + TRIM_AFTER);
	} else if (recorder->first_exit) {
		recorder->first_exit = 0;
		trimmed = true;
	}

	bool idle = next == INT64_MAX && !store_transaction_start(recorder->store);
	if (idle && recorder->holds_memory) {
		store_release_memory(recorder->store);
		recorder->holds_memory = false;
		batch_pace(recorder->batch, (struct commit_cost){ 0 });
		trimmed = true;
	}
	if (trimmed) {
		assembly_cache_trim(recorder->assemblies);
		malloc_trim(0);
	}
	return next;
}

int64_t recorder_tick(struct recorder *recorder)
{
	static int64_t (*const duties[])(struct recorder * recorder) = {
		tick_samples, tick_heartbeat, tick_scans, tick_retention, tick_commit, tick_memory,
	};
	int64_t next = INT64_MAX;

	for (size_t i = 0; i < ARRAY_LENGTH(duties); i++) {
		int64_t due = duties[i](recorder);

		next = MIN(next, due);
	}

	int64_t now = clock_monotonic();
	return next > now ? next - now : 0;
}
