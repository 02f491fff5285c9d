/* Batches the work of all recordings into transactions, and does what falls due between them. */
#include "collector/recorder/recorder_internal.h"
#include "store/retention/retention.h"

#include <malloc.h>

/*
 * With the runtime's own 100 ms, a batch's age is how long a compilation takes to show. Each commit
 * rewrites pages all over the indexes, so batches grow while commits are costly, and grow further
 * where nobody waits for them: on the command line, or with a backlog.
 */
#define BATCH_AGE_MIN (100 * MILLISECOND)
#define BATCH_AGE_MAX (280 * MILLISECOND)
#define BATCH_AGE_PER_COMMIT_TIME 20
#define BATCH_AGE_BACKLOG SECOND
#define BATCH_AGE_UNLIMITED (2 * SECOND)
#define RETRY_INTERVAL (500 * MILLISECOND)
#define BACKGROUND_SLICE (15 * MILLISECOND)
#define TRIM_AFTER (4 * SECOND)
#define PLACERS_MEMORY_MAX (64u << 20)
#define HEARTBEAT_INTERVAL (10 * MINUTE)
#define UNSAVED_MAX 4096

struct recorder *recorder_new(struct store *store, const struct recorder_options *options)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->store = store;
	recorder->assemblies = assembly_cache_new();
	recorder->batch_age = BATCH_AGE_MIN;
	recorder->next_heartbeat = clock_monotonic() + HEARTBEAT_INTERVAL;
	recorder_configure(recorder, options);
	return recorder;
}

void recorder_configure(struct recorder *recorder, const struct recorder_options *options)
{
	text_list_free(&recorder->own);
	for (size_t i = 0; options->own && i < options->own->count; i++)
		text_list_add(&recorder->own, options->own->items[i]);
	recorder->options = *options;
	recorder->options.own = &recorder->own;
	/* The source roots may have changed. */
	map_free(&recorder->scanned_modules);
	store_retention_recheck(recorder->store);
}

static void drop_unsaved(struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->unsaved_count; i++)
		process_entry_free(recorder->unsaved[i]);
	recorder->unsaved_count = 0;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	recorder_flush(recorder, NULL);
	drop_unsaved(recorder);
	free(recorder->unsaved);
	free(recorder->recordings);
	map_free(&recorder->scanned_modules);
	text_list_free(&recorder->own);
	assembly_cache_free(recorder->assemblies);
	free(recorder);
}

static void note_failure(struct recorder *recorder, int code, const char *text)
{
	if (!recorder->failure)
		recorder->failure = error_set(&recorder->failure_text, code, "%s", text);
}

bool recorder_begin(struct recorder *recorder)
{
	if (!store_begin(recorder->store)) {
		struct store_health health;

		/* A spoiled transaction reports its cause when it ends. */
		if (!recorder->failure && !store_transaction_start(recorder->store)) {
			store_get_health(recorder->store, &health);
			note_failure(recorder, -EIO, health.failure);
		}
		return false;
	}
	if (recorder->batch_open)
		return true;

	/* What was held up comes first, as a newer recording may concern the same process. */
	recorder->batch_open = true;
	if (recorder->must_forget_live)
		store_forget_live_processes(recorder->store);
	for (size_t i = 0; i < recorder->unsaved_count; i++)
		process_entry_write(recorder->unsaved[i]);
	return !store_transaction_spoiled(recorder->store);
}

static bool has_changes(const struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->recording_count; i++) {
		if (recorder->recordings[i]->begun && recorder->recordings[i]->entry->changed)
			return true;
	}
	return recorder->must_forget_live || recorder->unsaved_count > 0;
}

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static void choose_batch_age(struct recorder *recorder, int64_t commit_time)
{
	int64_t age = earlier(commit_time * BATCH_AGE_PER_COMMIT_TIME, BATCH_AGE_MAX);

	recorder->batch_age = age > BATCH_AGE_MIN ? age : BATCH_AGE_MIN;
	if (recorder->lag > BATCH_AGE_BACKLOG)
		recorder->batch_age = BATCH_AGE_BACKLOG;
	recorder->lag = 0;
}

void recorder_commit(struct recorder *recorder)
{
	struct store *store = recorder->store;
	int64_t start = clock_monotonic();
	struct error error;

	if (store_transaction_start(store) || has_changes(recorder))
		recorder_begin(recorder);
	if (!store_transaction_start(store))
		return;
	for (size_t i = 0; i < recorder->recording_count; i++)
		recording_write(recorder->recordings[i]);

	int result = store_commit(store, &error);
	recorder->batch_open = false;
	recorder->holds_memory = true;
	if (result < 0) {
		note_failure(recorder, result, error.text);
		map_free(&recorder->scanned_modules);
		for (size_t i = 0; i < recorder->unsaved_count; i++)
			process_entry_rolled_back(recorder->unsaved[i]);
		for (size_t i = 0; i < recorder->recording_count; i++)
			recording_rolled_back(recorder->recordings[i]);
		return;
	}
	recorder->must_forget_live = false;
	drop_unsaved(recorder);
	for (size_t i = 0; i < recorder->recording_count; i++)
		recording_committed(recorder->recordings[i]);
	if (recorder->lag)
		store_set_lag(store, recorder->lag);
	choose_batch_age(recorder, clock_monotonic() - start);
}

static int64_t commit_time(const struct recorder *recorder)
{
	return store_transaction_start(recorder->store) +
	       (recorder->options.unlimited ? BATCH_AGE_UNLIMITED : recorder->batch_age);
}

void recorder_commit_if_due(struct recorder *recorder)
{
	if (!store_transaction_start(recorder->store))
		return;
	if (store_transaction_spoiled(recorder->store) ||
	    clock_monotonic() >= commit_time(recorder))
		recorder_commit(recorder);
}

int recorder_flush(struct recorder *recorder, struct error *error)
{
	store_retry_now(recorder->store);
	recorder_commit(recorder);

	int result = recorder->failure;
	recorder->failure = 0;
	return result < 0 ? error_set(error, result, "%s", recorder->failure_text.text) : 0;
}

void recorder_forget_live_processes(struct recorder *recorder)
{
	recorder_commit(recorder);
	recorder->must_forget_live = true;
	recorder_begin(recorder);
}

/* Past the limit a process keeps its old state, until the next start of the daemon ends it. */
static void keep_unsaved(struct recorder *recorder, struct process_entry *entry)
{
	if (recorder->unsaved_count >= UNSAVED_MAX)
		recorder_commit(recorder);
	if (recorder->unsaved_count >= UNSAVED_MAX) {
		process_entry_free(entry);
		return;
	}
	ARRAY_APPEND(recorder->unsaved, recorder->unsaved_count, recorder->unsaved_capacity, entry);
	if (recorder_begin(recorder))
		process_entry_write(entry);
}

void recorder_note_process(struct recorder *recorder, const struct process_facts *facts,
			   enum process_state state, const char *detail)
{
	struct process_entry *entry = process_entry_new(recorder->store, facts);

	entry->status.saw_start = false;
	process_entry_set_state(entry, state, detail, clock_now());
	keep_unsaved(recorder, entry);
}

void recorder_add(struct recorder *recorder, struct recording *recording)
{
	ARRAY_APPEND(recorder->recordings, recorder->recording_count, recorder->recording_capacity,
		     recording);
}

void recorder_remove(struct recorder *recorder, struct recording *recording)
{
	struct process_entry *entry = TAKE(recording->entry);

	for (size_t i = 0; i < recorder->recording_count; i++) {
		if (recorder->recordings[i] == recording)
			recorder->recordings[i] = recorder->recordings[--recorder->recording_count];
	}
	recorder->holds_memory = true;
	/* A file that could not be stored can be imported again. */
	if (recording->begun && entry->changed && !entry->from_file)
		keep_unsaved(recorder, entry);
	else
		process_entry_free(entry);
}

void recorder_limit_memory(struct recorder *recorder)
{
	for (;;) {
		struct recording *stalest = NULL;
		size_t total = 0;

		for (size_t i = 0; i < recorder->recording_count; i++) {
			struct recording *recording = recorder->recordings[i];

			if (!recording->active_at)
				continue;
			total += placer_memory(recording->placer);
			if (!stalest || recording->active_at < stalest->active_at)
				stalest = recording;
		}
		if (total <= PLACERS_MEMORY_MAX)
			return;
		recording_trim(stalest);
	}
}

/* Each of these does what is due, and returns when it is due next. */

static int64_t tick_scans(struct recorder *recorder)
{
	int64_t deadline = clock_monotonic() + BACKGROUND_SLICE;

	for (size_t turn = 0; turn < recorder->recording_count; turn++) {
		size_t index = ++recorder->next_to_scan % recorder->recording_count;
		struct recording *recording = recorder->recordings[index];

		while (recording_scan_step(recording)) {
			if (clock_monotonic() >= deadline)
				return 0;
		}
		if (!method_scan_is_done(&recording->scan))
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
	if (!recorder_begin(recorder))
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

		if (!entry->from_file)
			process_entry_see(entry, clock_now() - MINUTE);
	}
	recorder->next_heartbeat = clock_monotonic() + HEARTBEAT_INTERVAL;
	return recorder->next_heartbeat;
}

static int64_t tick_commit(struct recorder *recorder)
{
	if (has_changes(recorder))
		recorder_begin(recorder);
	recorder_commit_if_due(recorder);
	if (store_transaction_start(recorder->store))
		return commit_time(recorder);
	return has_changes(recorder) ? clock_monotonic() + RETRY_INTERVAL : INT64_MAX;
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
		if (now < recording->active_at + TRIM_AFTER) {
			next = earlier(next, recording->active_at + TRIM_AFTER);
			continue;
		}
		recording_trim(recording);
		trimmed = true;
	}

	bool idle = next == INT64_MAX && !store_transaction_start(recorder->store);
	if (idle && recorder->holds_memory) {
		store_release_memory(recorder->store);
		recorder->holds_memory = false;
		recorder->batch_age = BATCH_AGE_MIN;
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
	int64_t next = tick_heartbeat(recorder);

	next = earlier(next, tick_scans(recorder));
	next = earlier(next, tick_retention(recorder));
	next = earlier(next, tick_commit(recorder));
	next = earlier(next, tick_memory(recorder));

	int64_t now = clock_monotonic();
	return next > now ? next - now : 0;
}
