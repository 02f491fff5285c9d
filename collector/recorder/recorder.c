/* What all recordings share: the settings and the transaction. */
#include "collector/recorder/recorder.h"

#include "collector/recorder/file_row.h"
#include "collector/recorder/state.h"
#include "collector/recorder/working_for.h"
#include "store/retention/retention.h"

struct recorder *recorder_new(struct store *store, const struct recorder_options *options)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->store = store;
	recorder->assemblies = assembly_cache_new();
	recorder->recall = recall_new(sizeof(struct compilation_outline));
	recorder->batch = batch_new(store);
	recorder->next_heartbeat = clock_monotonic() + HEARTBEAT_INTERVAL;
	recorder_configure(recorder, options);
	return recorder;
}

void recorder_configure(struct recorder *recorder, const struct recorder_options *options)
{
	text_list_free(&recorder->own);
	text_list_add_all(&recorder->own, options->own);
	recorder->options = *options;
	recorder->options.own = &recorder->own;
	/* The source roots may have changed. */
	map_free(&recorder->scanned_modules);
	store_retention_recheck(recorder->store);
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	recorder_flush(recorder, NULL);
	batch_free(recorder->batch);
	free(recorder->recordings);
	map_free(&recorder->scanned_modules);
	text_list_free(&recorder->own);
	recall_free(recorder->recall);
	assembly_cache_free(recorder->assemblies);
	free(recorder);
}

/* Committing. */

void recording_write(struct recording *recording)
{
	struct process_entry *entry = recording->entry;

	if (!recording->begun || (!entry->changed && !entry->batch.touched))
		return;
	process_entry_write(entry);
	origin_write_problems(&recording->origin);
	file_rows_update(&recording->modules);
}

/* Raises the lag to the age of its newest compilation. */
static void recording_committed(struct recording *recording, struct commit_cost *cost)
{
	struct process_entry *entry = recording->entry;

	if (!entry->batch.touched)
		return;
	int64_t age = clock_now() - entry->batch.last_time;
	if (entry->batch.events && !entry->from_file && age > cost->lag)
		cost->lag = age;
	cost->events += entry->batch.events;
	process_entry_committed(entry);
	recording->compilations.committed_reasons = recording->compilations.new_reasons;
	origin_committed(&recording->origin);
	LIST_FOREACH (code, recording->observations.codes)
		sampler_add_code(recording->sampler, code);
	observations_clear(&recording->observations);
}

static void recording_rolled_back(struct recording *recording)
{
	if (recording->entry->batch.touched)
		method_scan_restart(&recording->scan);
	recording->rundown.must_repeat = recording->rundown.is_checked;
	process_entry_rolled_back(recording->entry);
	recording->compilations.new_reasons = recording->compilations.committed_reasons;
	observations_clear(&recording->observations);
}

bool recorder_has_changes(const struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->recording_count; i++) {
		if (recorder->recordings[i]->begun && recorder->recordings[i]->entry->changed)
			return true;
	}
	return batch_holds_changes(recorder->batch);
}

void recorder_commit(struct recorder *recorder)
{
	WORKING_FOR(0);
	int64_t start = clock_monotonic();
	struct commit_cost cost = { 0 };

	if (store_transaction_start(recorder->store) || recorder_has_changes(recorder))
		batch_begin(recorder->batch);
	if (!store_transaction_start(recorder->store))
		return;
	for (size_t i = 0; i < recorder->recording_count; i++)
		recording_write(recorder->recordings[i]);

	recorder->holds_memory = true;
	if (!batch_commit(recorder->batch)) {
		map_free(&recorder->scanned_modules);
		for (size_t i = 0; i < recorder->recording_count; i++)
			recording_rolled_back(recorder->recordings[i]);
		return;
	}
	for (size_t i = 0; i < recorder->recording_count; i++)
		recording_committed(recorder->recordings[i], &cost);
	cost.time = clock_monotonic() - start;
	batch_pace(recorder->batch, cost);
}

void recorder_commit_if_due(struct recorder *recorder)
{
	if (!store_transaction_start(recorder->store))
		return;
	if (store_transaction_spoiled(recorder->store) ||
	    clock_monotonic() >= batch_due(recorder->batch, recorder->options.unlimited))
		recorder_commit(recorder);
}

int recorder_flush(struct recorder *recorder, struct error *error)
{
	store_retry_now(recorder->store);
	recorder_commit(recorder);

	int result = batch_failure(recorder->batch, error);
	batch_forget_failure(recorder->batch);
	return result;
}

void recorder_forget_live_processes(struct recorder *recorder)
{
	recorder_commit(recorder);
	batch_forget_live_processes(recorder->batch);
}

void recorder_keep_unsaved(struct recorder *recorder, struct process_entry *entry)
{
	if (batch_is_full(recorder->batch))
		recorder_commit(recorder);
	batch_hold(recorder->batch, entry);
}

void recorder_note_process(struct recorder *recorder, const struct process_facts *facts,
			   enum process_state state, const char *detail)
{
	WORKING_FOR(facts->pid);
	struct process_entry *entry = process_entry_new(recorder->store, facts);

	entry->status.saw_start = false;
	process_entry_set_state(entry, state, detail, clock_now());
	recorder_keep_unsaved(recorder, entry);
}

void recorder_note_lost_stream(struct recorder *recorder, const struct process_facts *facts)
{
	WORKING_FOR(facts->pid);
	struct process_entry *entry = process_entry_new(recorder->store, facts);

	entry->only_if_never_recorded = true;
	process_entry_add_gap(entry, GAP_DAEMON_DIED, GAP_FROM_LAST_WHOLE, clock_now());
	process_entry_set_state(entry, PROCESS_EXITED,
				"the daemon's worker died before it had stored anything of it",
				clock_now());
	recorder_keep_unsaved(recorder, entry);
	/* It is told only once, and whatever ended the last recorder may soon end this one. */
	recorder_commit(recorder);
}
