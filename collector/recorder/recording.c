/* One stream, from its first byte to its last. */
#include "collector/recorder/state.h"
#include "collector/recorder/working_for.h"
#include "common/log.h"
#include "common/utf.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

/* Commits and trims happen between slices. */
#define FEED_SLICE (256u << 10)

/* What a file lacks altogether is known before it is fed. */
static void take_survey(struct recording *recording)
{
	const struct trace_survey *survey = &recording->origin.survey;
	bool is_whole = nettrace_reader_ended(recording->preview);

	recording->entry->status.flags |= trace_survey_flags(survey, is_whole);
	recording->rundown.is_whole = rundown_is_whole_in(recording->preview);
	recording->compilations.has_no_decisions =
		is_whole && !trace_survey_has(survey, RUNTIME_EVENT_INLINING);
}

static void recording_begin(struct recording *recording, const struct nettrace_header *header)
{
	origin_identify(&recording->origin, header);
	origin_plan_scan(&recording->origin, &recording->scan);
	if (recording->preview)
		take_survey(recording);
	recording->modules.runs_nothing_precompiled =
		recording->entry->analyzed ||
		recording->entry->status.flags & PROCESS_READY_TO_RUN_OFF;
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
	struct nettrace_counts counts = nettrace_reader_counts(recording->reader);
	struct process_entry *entry = recording->entry;

	if (entry->from_file)
		return;
	overflow_watch_see(&entry->overflow, counts.sequence_points,
			   time_in_stream(recording, counts.last_point_ticks));
	entry->whole_until = time_in_stream(recording, counts.whole_ticks);
}

static void see_load(struct recording *recording, const struct module_event *event)
{
	origin_see_module(&recording->origin, event);
	/* For file_rows_update: code that runs precompiled gives no other cause to write. */
	recording->entry->changed = true;
	dynamic_code_see_load(&recording->dynamic, event);
}

static int see_event(void *context, const struct nettrace_event *raw)
{
	struct recording *recording = context;
	enum runtime_event_kind kind = runtime_event_kind(raw->type);
	struct runtime_event event;

	if (kind == RUNTIME_EVENT_OTHER ||
	    (kind == RUNTIME_EVENT_MODULE_RUNDOWN && recording->preview))
		return 0;
	if (kind == RUNTIME_EVENT_METHOD_RUNDOWN) {
		if (runtime_event_decode(raw, &event))
			recording_store_listed(recording, &event.method);
		return 0;
	}
	if (!runtime_event_decode(raw, &event))
		return lose_events(recording, raw->thread, 1, raw->ticks);
	if (kind == RUNTIME_EVENT_INLINING)
		recording->inlining_events++;
	else if (kind == RUNTIME_EVENT_MODULE_LOAD)
		see_load(recording, &event.module);
	else if (kind == RUNTIME_EVENT_MODULE_UNLOAD)
		dynamic_code_see_unload(&recording->dynamic, &event.module);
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

	hooks.repeated = recording_store_repeat;
	hooks.compiled = recording_store_compilation;
	recording->recorder = recorder;
	recording->entry = process_entry_new(recorder->store, facts);
	if (recorder->options.is_command)
		recording->entry->status.flags |= PROCESS_UNFINISHED;
	recording->reader = nettrace_reader_new(&sink);
	recording->placer = placer_new(recorder->assemblies, &hooks);
	if (facts->jit.ready_to_run_off)
		placer_note_ready_to_run_off(recording->placer);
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

	while (bytes.size > 0 && !recording_import_has_failed(recording)) {
		span_take(&bytes, bytes.size < FEED_SLICE ? bytes.size : FEED_SLICE, &slice);
		recording_wake(recording);

		int result = nettrace_reader_feed(recording->reader, slice, error);
		note_whole_until(recording);
		recorder_commit_if_due(recorder);
		if (result < 0)
			return result;
	}
	return recording_import_has_failed(recording) ? batch_failure(recorder->batch, error) : 0;
}

int recording_add_ring(struct recording *recording, int fd, size_t ring_size, struct error *error)
{
	if (!recording->sampler)
		recording->sampler = sampler_new(recording->origin.files);
	recording->recorder->next_drain = 0;
	recording->recorder->drain_interval = SAMPLER_FIRST_INTERVAL;
	return sampler_add_ring(recording->sampler, fd, ring_size, error);
}

void recording_settle_samples(struct recording *recording)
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
	recording_settle_samples(recording);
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
	dynamic_code_free(&recording->dynamic);
	method_scan_free(&recording->scan);
	rundown_close(&recording->rundown);
	module_rows_free(&recording->modules);
	placer_free(recording->placer);
	if (!recording->recorder->first_exit)
		recording->recorder->first_exit = clock_monotonic();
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
		recorder_keep_unsaved(recorder, entry);
	else
		process_entry_free(entry);
}

void recording_finish(struct recording *recording, enum recording_end end, const char *detail,
		      struct recording_summary *summary)
{
	WORKING_FOR(recording->entry->record.pid);

	while (recording_rundown_step(recording))
		recorder_commit_if_due(recording->recorder);
	recording_stop_sampling(recording);
	if (recording->begun) {
		if (!recording_import_has_failed(recording))
			read_to_end(recording);
		process_entry_end(recording->entry, end, detail,
				  nettrace_reader_ended(recording->reader));
		recorder_commit(recording->recorder);
	}
	log_debug("process %" PRId64 ": %" PRIu64 " compilations repeated known ones",
		  (int64_t)recording->entry->record.pid, recording->repeats);
	if (summary)
		summarise(recording, summary);
	recorder_remove(recording->recorder, recording);
	recording_free(recording);
}
