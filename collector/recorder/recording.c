/* One stream, from its bytes to the placer. */
#include "collector/recorder/recorder_internal.h"
#include "common/utf.h"

#include <stdio.h>

/* Commits and trims happen between slices. */
#define FEED_SLICE (256u << 10)

static int see_header(void *context, const struct nettrace_header *header)
{
	struct recording *recording = context;

	if (!recording->begun)
		recording_begin(recording, header);
	return 0;
}

static int see_loss(void *context, uint64_t thread, uint32_t count)
{
	struct recording *recording = context;
	struct process_entry *entry = recording->entry;

	process_entry_lose(entry, GAP_DROPPED, count, entry->status.seen);
	/* It was noticed only now, and may have lasted as long. */
	if (!entry->from_file)
		process_entry_add_gap(entry, GAP_DROPPED, entry->status.seen, clock_now());
	placer_loss(recording->placer, thread);
	return 0;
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
		return see_loss(context, raw->thread, 1);
	if (kind == RUNTIME_EVENT_INLINING)
		recording->inlining_events++;
	else if (kind == RUNTIME_EVENT_MODULE_LOAD)
		recording_see_module(recording, &event.module);
	placer_event(recording->placer, raw->thread, raw->ticks, &event);
	return 0;
}

static int preview_event(void *context, const struct nettrace_event *raw)
{
	struct recording *recording = context;
	enum runtime_event_kind kind = runtime_event_kind(raw->type);
	struct runtime_event event;

	if (kind != RUNTIME_EVENT_MODULE_LOAD && kind != RUNTIME_EVENT_MODULE_RUNDOWN &&
	    kind != RUNTIME_EVENT_INFORMATION && kind != RUNTIME_EVENT_PROCESS)
		return 0;
	if (!runtime_event_decode(raw, &event))
		return 0;
	trace_survey_event(&recording->survey, &event);
	placer_preview(recording->placer, &event);
	return 0;
}

static void connect_rows(struct recording *recording)
{
	const struct recorder *recorder = recording->recorder;

	recording->modules = (struct module_rows){
		.store = recorder->store,
		.files = recording->files,
		.application = &recording->application,
		.ids = &recording->entry->ids,
		.drop_source = recorder->options.drop_source,
	};
	for (size_t i = 0; i < recorder->own.count; i++)
		text_list_add(&recording->modules.own, recorder->own.items[i]);
	recording->methods = (struct method_rows){
		.store = recorder->store,
		.placer = recording->placer,
		.modules = &recording->modules,
	};
	recording->trees.methods = &recording->methods;
}

struct recording *recording_start(struct recorder *recorder, const struct process_facts *facts,
				  struct file_source *files)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	const struct nettrace_sink sink = { see_header, see_event, see_loss, recording };
	struct placer_hooks hooks = recording_file_hooks(recording);

	hooks.compiled = recording_store_compilation;
	recording->recorder = recorder;
	recording->files = files;
	recording->entry = process_entry_new(recorder->store, facts);
	recording->reader = nettrace_reader_new(&sink);
	recording->placer = placer_new(recorder->assemblies, &hooks);
	connect_rows(recording);
	recorder_add(recorder, recording);
	recording_wake(recording);
	if (facts->identity)
		recording_begin(recording, NULL);
	return recording;
}

void recording_trim(struct recording *recording)
{
	tree_rows_trim(&recording->trees);
	method_rows_trim(&recording->methods);
	module_rows_trim(&recording->modules);
	placer_trim(recording->placer);
	recording->active_at = 0;
}

void recording_wake(struct recording *recording)
{
	uint64_t generation = store_generation(recording->recorder->store);

	recorder_limit_memory(recording->recorder);
	if (recording->active_at && recording->generation != generation)
		recording_trim(recording);
	recording->generation = generation;
	recording->active_at = clock_monotonic();
}

int recording_preview(struct recording *recording, struct span bytes, struct error *error)
{
	const struct nettrace_sink sink = { .event = preview_event, .context = recording };

	if (!recording->preview)
		recording->preview = nettrace_reader_new(&sink);
	return nettrace_reader_feed(recording->preview, bytes, error);
}

/* An import that went on after a failed write could not be taken up again where it failed. */
static bool import_has_failed(const struct recording *recording)
{
	return recording->entry->from_file && recording->recorder->failure;
}

int recording_feed(struct recording *recording, struct span bytes, struct error *error)
{
	struct recorder *recorder = recording->recorder;
	struct span slice;

	while (bytes.size > 0 && !import_has_failed(recording)) {
		span_take(&bytes, bytes.size < FEED_SLICE ? bytes.size : FEED_SLICE, &slice);
		recording_wake(recording);

		int result = nettrace_reader_feed(recording->reader, slice, error);
		recorder_commit_if_due(recorder);
		if (result < 0)
			return result;
	}
	if (import_has_failed(recording))
		return error_set(error, recorder->failure, "%s", recorder->failure_text.text);
	return 0;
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

static void note_end(struct recording *recording, enum recording_end end, const char *detail)
{
	struct process_entry *entry = recording->entry;
	int64_t time = entry->from_file ? entry->status.seen : clock_now();

	if (entry->from_file && !nettrace_reader_ended(recording->reader)) {
		process_entry_add_gap(entry, GAP_CUT, time, time);
		if (!detail)
			detail = "the trace was cut";
	}
	if (end == RECORDING_EXITED && !detail && !nettrace_reader_ended(recording->reader))
		detail = "it ended abruptly, so its last compilations may be missing";
	if (end == RECORDING_DETACHED && !entry->from_file) {
		/* If the stream was cut, what followed its last event is lost too. */
		bool is_whole = nettrace_reader_ended(recording->reader);

		process_entry_add_gap(entry, GAP_DETACHED, is_whole ? time : entry->status.seen, 0);
		process_entry_set_state(entry, PROCESS_UNREACHABLE, detail, time);
	} else {
		process_entry_set_state(entry, PROCESS_EXITED, detail, time);
	}
}

static void summarise(const struct recording *recording, struct recording_summary *summary)
{
	const struct process_entry *entry = recording->entry;
	const char *service = entry->record.service ? entry->record.service : "";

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
		.cut = !nettrace_reader_ended(recording->reader),
	};
	snprintf(summary->service, sizeof(summary->service), "%.*s",
		 (int)utf8_prefix_length(service, sizeof(summary->service) - 1), service);
	if (entry->attach_committed)
		snprintf(summary->build, sizeof(summary->build), "%s", recording->build_hash);
}

static void recording_free(struct recording *recording)
{
	recording_trim(recording);
	observations_clear(&recording->observations);
	method_scan_free(&recording->scan);
	module_rows_free(&recording->modules);
	placer_free(recording->placer);
	assembly_cache_trim(recording->recorder->assemblies);
	map_free(&recording->problems);
	application_free(&recording->application);
	mapped_files_free(&recording->mapped);
	trace_survey_free(&recording->survey);
	nettrace_reader_free(recording->preview);
	nettrace_reader_free(recording->reader);
	free(recording);
}

void recording_finish(struct recording *recording, enum recording_end end, const char *detail,
		      struct recording_summary *summary)
{
	if (recording->begun) {
		if (!import_has_failed(recording))
			read_to_end(recording);
		note_end(recording, end, detail);
		recorder_commit(recording->recorder);
	}
	if (summary)
		summarise(recording, summary);
	recorder_remove(recording->recorder, recording);
	recording_free(recording);
}

int64_t recording_build_id(const struct recording *recording)
{
	return recording->entry->ids.build;
}
