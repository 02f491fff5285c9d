#include "collector/recorder/recorder.h"

#include "collector/cpu/sampler.h"
#include "collector/recorder/batch.h"
#include "collector/recorder/compilation_rows.h"
#include "collector/recorder/observations.h"
#include "collector/recorder/origin.h"
#include "collector/recorder/working_for.h"
#include "common/utf.h"
#include "store/retention/retention.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/param.h>

/* Commits and trims happen between slices. */
#define FEED_SLICE (256u << 10)
#define RETRY_INTERVAL (500 * MILLISECOND)
#define BACKGROUND_SLICE (15 * MILLISECOND)
#define TRIM_AFTER (4 * SECOND)
#define PLACERS_MEMORY_MAX (64u << 20)
#define HEARTBEAT_INTERVAL (10 * MINUTE)

struct recorder {
	struct store *store;
	struct batch *batch;
	struct assembly_cache *assemblies;
	struct recorder_options options;
	struct text_list own;

	struct recording **recordings;
	size_t recording_count;
	size_t recording_capacity;
	size_t next_to_scan;
	struct map scanned_modules;

	int64_t next_heartbeat;
	int64_t next_drain;
	int64_t next_settle;
	bool holds_memory;
};

struct recording {
	struct origin origin; /* first, as the placer's hooks have one context */
	struct recorder *recorder;
	struct process_entry *entry;
	bool begun; /* the process is identified */

	struct nettrace_reader *reader;
	struct nettrace_reader *preview;
	struct placer *placer;
	struct module_rows modules;
	struct method_rows methods;
	struct compilation_rows compilations;
	struct method_scan scan;
	struct sampler *sampler; /* or NULL */
	struct observations observations;

	uint64_t generation;	   /* of the store, when the row ids in memory were read */
	int64_t active_at;	   /* by clock_monotonic; 0 while it holds no caches */
	bool is_aside;		   /* another thread is in the middle of it, and waits for a file */
	int64_t written_by_others; /* meanwhile; less store_written, while it is aside */
	uint64_t already_stored;
	uint64_t inlining_events;
};

struct recorder *recorder_new(struct store *store, const struct recorder_options *options)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->store = store;
	recorder->assemblies = assembly_cache_new();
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
	assembly_cache_free(recorder->assemblies);
	free(recorder);
}

/* Committing. */

static void recording_write(struct recording *recording)
{
	struct process_entry *entry = recording->entry;

	if (!recording->begun || (!entry->changed && !entry->batch.touched))
		return;
	process_entry_write(entry);
	origin_write_problems(&recording->origin);
}

/* Raises `lag` to the age of its newest compilation. */
static void recording_committed(struct recording *recording, int64_t *lag)
{
	struct process_entry *entry = recording->entry;

	if (!entry->batch.touched)
		return;
	int64_t age = clock_now() - entry->batch.last_time;
	if (entry->batch.events && !entry->from_file && age > *lag)
		*lag = age;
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
	process_entry_rolled_back(recording->entry);
	recording->compilations.new_reasons = recording->compilations.committed_reasons;
	observations_clear(&recording->observations);
}

static bool has_changes(const struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->recording_count; i++) {
		if (recorder->recordings[i]->begun && recorder->recordings[i]->entry->changed)
			return true;
	}
	return batch_holds_changes(recorder->batch);
}

/* Neither this nor recording_wake may run inside a placer. */
static void recorder_commit(struct recorder *recorder)
{
	WORKING_FOR(0);
	int64_t start = clock_monotonic();
	int64_t lag = 0;

	if (store_transaction_start(recorder->store) || has_changes(recorder))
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
		recording_committed(recorder->recordings[i], &lag);
	batch_pace(recorder->batch, clock_monotonic() - start, lag);
}

static void recorder_commit_if_due(struct recorder *recorder)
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

static void keep_unsaved(struct recorder *recorder, struct process_entry *entry)
{
	if (batch_is_full(recorder->batch))
		recorder_commit(recorder);
	batch_hold(recorder->batch, entry);
}

void recorder_note_process(struct recorder *recorder, const struct process_facts *facts,
			   enum process_state state, const char *detail)
{
	struct process_entry *entry = process_entry_new(recorder->store, facts);

	entry->status.saw_start = false;
	process_entry_set_state(entry, state, detail, clock_now());
	keep_unsaved(recorder, entry);
}

void recorder_note_lost_stream(struct recorder *recorder, const struct process_facts *facts)
{
	struct process_entry *entry = process_entry_new(recorder->store, facts);

	entry->only_if_never_recorded = true;
	process_entry_add_gap(entry, GAP_DAEMON_DIED, GAP_FROM_LAST_WHOLE, clock_now());
	process_entry_set_state(entry, PROCESS_EXITED,
				"the daemon's worker died before it had stored anything of it",
				clock_now());
	keep_unsaved(recorder, entry);
}

/* Keeping the placers within their memory. */

static void recording_trim(struct recording *recording)
{
	method_rows_trim(&recording->methods);
	module_rows_trim(&recording->modules);
	placer_trim(recording->placer);
	recording->active_at = 0;
}

static void recorder_limit_memory(struct recorder *recorder)
{
	for (;;) {
		struct recording *stalest = NULL;
		size_t total = 0;

		for (size_t i = 0; i < recorder->recording_count; i++) {
			struct recording *recording = recorder->recordings[i];

			if (!recording->active_at || recording->is_aside)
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

/* Call it before using the placer. It drops row ids that may no longer hold. */
static void recording_wake(struct recording *recording)
{
	uint64_t generation = store_generation(recording->recorder->store);

	recorder_limit_memory(recording->recorder);
	if (recording->active_at && recording->generation != generation)
		recording_trim(recording);
	recording->generation = generation;
	recording->active_at = clock_monotonic();
}

/* Storing what a placer yields. */

static bool is_over_limit(const struct recording *recording)
{
	const struct recorder_options *options = &recording->recorder->options;

	return !options->unlimited &&
	       (recording->compilations.new_reasons > PROCESS_NEW_REASONS_MAX ||
		compilation_writer_totals(recording->entry->writer).bytes > PROCESS_BYTES_MAX);
}

/* False if nothing can be stored at present. */
static bool open_entry(struct recording *recording)
{
	if (!batch_begin(recording->recorder->batch))
		return false;
	process_entry_open(recording->entry);
	return !store_transaction_spoiled(recording->recorder->store);
}

/* An import that went on after a failed write could not be taken up again where it failed. */
static bool import_has_failed(const struct recording *recording)
{
	return recording->entry->from_file && batch_failure(recording->recorder->batch, NULL);
}

/* Grows only by what this recording writes, for as long as it has the recorder. */
static int64_t bytes_written(const struct recording *recording)
{
	return store_written(recording->recorder->store) - recording->written_by_others;
}

/* A rollback while it was aside leaves no writer, and nothing to charge for. */
static void charge_since(struct recording *recording, int64_t written)
{
	if (recording->entry->writer)
		compilation_writer_charge(recording->entry->writer,
					  bytes_written(recording) - written);
}

/* Like open_entry. Any waiting for files is done here, so that the write itself is in one piece. */
static bool prepare_to_write(struct recording *recording,
			     const struct placed_compilation *compilation)
{
	if (!open_entry(recording))
		return false;
	if (is_over_limit(recording) || import_has_failed(recording))
		return true;

	int64_t written = bytes_written(recording);
	compilation_rows_fetch(&recording->compilations, compilation);
	charge_since(recording, written);
	return open_entry(recording);
}

static void write_compilation(struct recording *recording,
			      const struct placed_compilation *compilation, int64_t time)
{
	int64_t written = bytes_written(recording);

	recording->methods.is_writing = true;
	compilation_rows_add(&recording->compilations, compilation, time);
	if (recording->sampler && compilation->address)
		observations_add(&recording->observations, &recording->methods, compilation);
	recording->methods.is_writing = false;
	charge_since(recording, written);
}

static void store_compilation(void *context, const struct placed_compilation *compilation)
{
	struct recording *recording = context;
	struct process_entry *entry = recording->entry;
	int64_t time = compilation_rows_time(&recording->compilations, compilation);

	process_entry_see(entry, time);
	if (entry->compilations_to_skip > 0) {
		entry->compilations_to_skip--;
		recording->already_stored++;
	} else if (!prepare_to_write(recording, compilation)) {
		if (!entry->from_file)
			process_entry_lose(entry, GAP_DATABASE, compilation_events(compilation),
					   time);
	} else if (is_over_limit(recording)) {
		process_entry_lose(entry, GAP_LIMIT, compilation_events(compilation), time);
		entry->status.detail = "it has reached the limit on what one process may store; "
				       "its further compilations count as lost";
	} else if (!import_has_failed(recording)) {
		write_compilation(recording, compilation, time);
	}
}

/* False if there is no step left, or it cannot be stored. */
static bool recording_scan_step(struct recording *recording)
{
	WORKING_FOR(recording->entry->record.pid);
	struct recorder *recorder = recording->recorder;

	if (recording->is_aside || method_scan_is_done(&recording->scan) || !open_entry(recording))
		return false;
	/* After a deploy under a running process, the folder holds another build. */
	if (is_over_limit(recording) || !recording->entry->files_are_its_build) {
		method_scan_free(&recording->scan);
		return false;
	}

	int64_t written = bytes_written(recording);
	recording_wake(recording);
	method_scan_step(&recording->scan, &recording->methods, &recorder->scanned_modules);
	charge_since(recording, written);
	return true;
}

/* Waiting for a file. */

struct recording *recorder_step_aside(struct recorder *recorder, const struct file_source *files)
{
	for (size_t i = 0; i < recorder->recording_count; i++) {
		struct recording *recording = recorder->recordings[i];

		if (recording->origin.files != files || recording->methods.is_writing)
			continue;
		recording->is_aside = true;
		recording->written_by_others -= store_written(recorder->store);
		return recording;
	}
	return NULL;
}

/* The transaction that it left may have been committed, or rolled back. */
void recording_resume(struct recording *recording)
{
	struct store *store = recording->recorder->store;

	working_for_replace(working_for_on_this_thread());
	recording->is_aside = false;
	if (recording->begun && !open_entry(recording))
		method_scan_restart(&recording->scan);
	recording->written_by_others += store_written(store);
	if (recording->generation != store_generation(store))
		method_rows_forget_ids(&recording->methods);
	recording->generation = store_generation(store);
}

/* A stream, from its first byte to its last. */

/* What a file lacks altogether is known before it is fed. */
static void take_survey(struct recording *recording)
{
	const struct trace_survey *survey = &recording->origin.survey;
	bool is_whole = nettrace_reader_ended(recording->preview);

	recording->entry->status.flags |= trace_survey_flags(survey, is_whole);
	recording->compilations.has_no_decisions =
		is_whole && !trace_survey_has(survey, RUNTIME_EVENT_INLINING);
}

static void recording_begin(struct recording *recording, const struct nettrace_header *header)
{
	origin_identify(&recording->origin, header);
	origin_plan_scan(&recording->origin, &recording->scan);
	if (recording->preview)
		take_survey(recording);
	recording->begun = true;
	if (batch_begin(recording->recorder->batch))
		recording_write(recording);
}

static int see_header(void *context, const struct nettrace_header *header)
{
	struct recording *recording = context;

	if (!recording->begun)
		recording_begin(recording, header);
	return 0;
}

/* Of a live stream, for which 0 ticks is its start. */
static int64_t time_in_stream(const struct recording *recording, uint64_t ticks)
{
	const struct nettrace_header *header = nettrace_reader_header(recording->reader);

	if (!header)
		return 0;
	int64_t time = nettrace_time_us(header, MAX(ticks, header->start_ticks));
	return MIN(MAX(time, recording->entry->record.started), clock_now());
}

static int lose_events(struct recording *recording, uint64_t thread, uint32_t count,
		       uint64_t since_ticks)
{
	struct process_entry *entry = recording->entry;

	process_entry_lose(entry, GAP_DROPPED, count, entry->status.seen);
	/* It was noticed only now, and may have lasted as long. */
	if (!entry->from_file)
		process_entry_add_gap(entry, GAP_DROPPED, time_in_stream(recording, since_ticks),
				      clock_now());
	placer_loss(recording->placer, thread);
	return 0;
}

static int see_loss(void *context, uint64_t thread, uint32_t count)
{
	struct recording *recording = context;

	return lose_events(recording, thread, count,
			   nettrace_reader_counts(recording->reader).lost_since_ticks);
}

static void note_whole_until(struct recording *recording)
{
	uint64_t ticks = nettrace_reader_counts(recording->reader).whole_ticks;

	if (!recording->entry->from_file)
		recording->entry->whole_until = time_in_stream(recording, ticks);
}

static int see_event(void *context, const struct nettrace_event *raw)
{
	struct recording *recording = context;
	enum runtime_event_kind kind = runtime_event_kind(raw->type);
	struct runtime_event event;

	if (kind == RUNTIME_EVENT_OTHER || kind == RUNTIME_EVENT_METHOD_RUNDOWN ||
	    (kind == RUNTIME_EVENT_MODULE_RUNDOWN && recording->preview))
		return 0;
	if (!runtime_event_decode(raw, &event))
		return lose_events(recording, raw->thread, 1, raw->ticks);
	if (kind == RUNTIME_EVENT_INLINING)
		recording->inlining_events++;
	else if (kind == RUNTIME_EVENT_MODULE_LOAD)
		origin_see_module(&recording->origin, &event.module);
	placer_event(recording->placer, raw->thread, raw->ticks, &event);
	return 0;
}

static int preview_event(void *context, const struct nettrace_event *raw)
{
	struct recording *recording = context;
	enum runtime_event_kind kind = runtime_event_kind(raw->type);
	struct runtime_event event;

	recording->origin.survey.kinds |= 1U << kind;
	if (kind != RUNTIME_EVENT_MODULE_LOAD && kind != RUNTIME_EVENT_MODULE_RUNDOWN &&
	    kind != RUNTIME_EVENT_INFORMATION && kind != RUNTIME_EVENT_PROCESS)
		return 0;
	if (!runtime_event_decode(raw, &event))
		return 0;
	trace_survey_event(&recording->origin.survey, &event);
	placer_preview(recording->placer, &event);
	return 0;
}

static void connect_parts(struct recording *recording, struct file_source *files)
{
	const struct recorder *recorder = recording->recorder;

	recording->origin = (struct origin){
		.entry = recording->entry,
		.files = files,
		.placer = recording->placer,
		.own = &recording->modules.own,
		.application = { .arena = &recording->entry->arena },
	};
	recording->modules = (struct module_rows){
		.store = recorder->store,
		.files = files,
		.application = &recording->origin.application,
		.ids = &recording->entry->ids,
		.drop_source = recorder->options.drop_source,
	};
	text_list_add_all(&recording->modules.own, &recorder->own);
	recording->methods = (struct method_rows){
		.store = recorder->store,
		.placer = recording->placer,
		.modules = &recording->modules,
	};
	recording->compilations = (struct compilation_rows){
		.methods = &recording->methods,
		.entry = recording->entry,
		.reader = recording->reader,
	};
}

struct recording *recording_start(struct recorder *recorder, const struct process_facts *facts,
				  struct file_source *files)
{
	WORKING_FOR(facts->pid);
	struct recording *recording = xcalloc(1, sizeof(*recording));
	const struct nettrace_sink sink = { see_header, see_event, see_loss, recording };
	struct placer_hooks hooks = origin_file_hooks(&recording->origin);

	hooks.compiled = store_compilation;
	recording->recorder = recorder;
	recording->entry = process_entry_new(recorder->store, facts);
	if (recorder->options.is_command)
		recording->entry->status.flags |= PROCESS_UNFINISHED;
	recording->reader = nettrace_reader_new(&sink);
	recording->placer = placer_new(recorder->assemblies, &hooks);
	connect_parts(recording, files);
	ARRAY_APPEND(recorder->recordings, recorder->recording_count, recorder->recording_capacity,
		     recording);
	recording_wake(recording);
	if (facts->identity)
		recording_begin(recording, NULL);
	return recording;
}

int recording_preview(struct recording *recording, struct span bytes, struct error *error)
{
	const struct nettrace_sink sink = { .event = preview_event, .context = recording };

	if (!recording->preview)
		recording->preview = nettrace_reader_new(&sink);
	return nettrace_reader_feed(recording->preview, bytes, error);
}

int recording_feed(struct recording *recording, struct span bytes, struct error *error)
{
	WORKING_FOR(recording->entry->record.pid);
	struct recorder *recorder = recording->recorder;
	struct span slice;

	while (bytes.size > 0 && !import_has_failed(recording)) {
		span_take(&bytes, bytes.size < FEED_SLICE ? bytes.size : FEED_SLICE, &slice);
		recording_wake(recording);

		int result = nettrace_reader_feed(recording->reader, slice, error);
		note_whole_until(recording);
		recorder_commit_if_due(recorder);
		if (result < 0)
			return result;
	}
	return import_has_failed(recording) ? batch_failure(recorder->batch, error) : 0;
}

int recording_add_ring(struct recording *recording, int fd, size_t ring_size, struct error *error)
{
	if (!recording->sampler)
		recording->sampler = sampler_new(recording->origin.files);
	return sampler_add_ring(recording->sampler, fd, ring_size, error);
}

static void settle_samples(struct recording *recording)
{
	sampler_settle(recording->sampler);
	sampler_store(recording->sampler, recording->recorder->store, recording->entry->ids.build);
}

void recording_stop_sampling(struct recording *recording)
{
	if (!recording->sampler)
		return;
	/* The last compilations reach the sampler when they are committed. */
	store_retry_now(recording->recorder->store);
	recorder_commit(recording->recorder);
	sampler_drain(recording->sampler);
	sampler_settle(recording->sampler);
	settle_samples(recording);
	observations_clear(&recording->observations);
	sampler_free(TAKE(recording->sampler));
}

static void read_to_end(struct recording *recording)
{
	recording_wake(recording);
	nettrace_reader_finish(recording->reader, NULL);
	/* What a cut interrupts is left for an import of the whole file. */
	if (!recording->entry->from_file || nettrace_reader_ended(recording->reader))
		placer_finish(recording->placer);
	while (recording_scan_step(recording))
		recorder_commit_if_due(recording->recorder);
}

static void summarise(const struct recording *recording, struct recording_summary *summary)
{
	const struct process_entry *entry = recording->entry;
	const char *service = entry->record.service ? entry->record.service : "";
	struct nettrace_counts counts = nettrace_reader_counts(recording->reader);

	*summary = (struct recording_summary){
		.process = entry->ids.process,
		.compilations = entry->committed.compilations,
		.inlined = entry->committed.inlined,
		.refused = entry->committed.refused,
		.unplaced = entry->committed.unplaced,
		.dynamic = entry->committed.dynamic,
		.already_stored = recording->already_stored,
		.inlining_events = recording->inlining_events,
		.lost_events = entry->lost_events,
		.broken_bytes = counts.bytes - counts.whole_bytes,
		.cut = !nettrace_reader_ended(recording->reader),
	};
	snprintf(summary->service, sizeof(summary->service), "%.*s",
		 (int)utf8_prefix_length(service, sizeof(summary->service) - 1), service);
	if (entry->attach_committed)
		snprintf(summary->build, sizeof(summary->build), "%s", entry->stored_build);
}

static void recording_free(struct recording *recording)
{
	recording_trim(recording);
	method_scan_free(&recording->scan);
	module_rows_free(&recording->modules);
	placer_free(recording->placer);
	assembly_cache_trim(recording->recorder->assemblies);
	origin_free(&recording->origin);
	nettrace_reader_free(recording->preview);
	nettrace_reader_free(recording->reader);
	free(recording);
}

/* Takes its entry over. */
static void recorder_remove(struct recorder *recorder, struct recording *recording)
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

void recording_finish(struct recording *recording, enum recording_end end, const char *detail,
		      struct recording_summary *summary)
{
	WORKING_FOR(recording->entry->record.pid);

	recording_stop_sampling(recording);
	if (recording->begun) {
		if (!import_has_failed(recording))
			read_to_end(recording);
		process_entry_end(recording->entry, end, detail,
				  nettrace_reader_ended(recording->reader));
		recorder_commit(recording->recorder);
	}
	if (summary)
		summarise(recording, summary);
	recorder_remove(recording->recorder, recording);
	recording_free(recording);
}

/* Each of these does what is due, and returns when it is due next. */

static int64_t tick_samples(struct recorder *recorder)
{
	int64_t now = clock_monotonic();
	bool drains = now >= recorder->next_drain;
	bool settles = drains && now >= recorder->next_settle;
	int64_t next = INT64_MAX;

	if (drains)
		recorder->next_drain = now + SAMPLER_DRAIN_INTERVAL;
	if (settles)
		recorder->next_settle = now + SAMPLER_SETTLE_INTERVAL;
	for (size_t i = 0; i < recorder->recording_count; i++) {
		struct recording *recording = recorder->recordings[i];

		if (!recording->sampler || recording->is_aside)
			continue;
		if (drains)
			sampler_drain(recording->sampler);
		if (settles)
			settle_samples(recording);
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

		while (recording_scan_step(recording)) {
			if (clock_monotonic() >= deadline)
				return 0;
		}
		if (!recording->is_aside && !method_scan_is_done(&recording->scan))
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
	if (has_changes(recorder))
		batch_begin(recorder->batch);
	recorder_commit_if_due(recorder);
	if (store_transaction_start(recorder->store))
		return batch_due(recorder->batch, recorder->options.unlimited);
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
		if (recording->is_aside)
			recording->active_at = now;
		if (now < recording->active_at + TRIM_AFTER) {
			next = MIN(next, recording->active_at + TRIM_AFTER);
			continue;
		}
		recording_trim(recording);
		trimmed = true;
	}

	bool idle = next == INT64_MAX && !store_transaction_start(recorder->store);
	if (idle && recorder->holds_memory) {
		store_release_memory(recorder->store);
		recorder->holds_memory = false;
		batch_pace(recorder->batch, 0, 0);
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
