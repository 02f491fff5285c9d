/* Stores what a recording's placer yields, and follows it through the commit. */
#include "collector/recorder/recorder_internal.h"

/* A compilation's first and last events. */
#define FRAME_EVENTS 2
#define TIME_MAX (253402300799 * SECOND) /* the end of the year 9999 */
#define DURATION_MAX HOUR

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
	if (value > highest)
		value = highest;
	return value < lowest ? lowest : value;
}

/* The process chooses its timestamps, and a false one would escape retention. */
static int64_t time_of(const struct recording *recording, uint64_t ticks)
{
	const struct process_entry *entry = recording->entry;
	int64_t time = nettrace_time_us(nettrace_reader_header(recording->reader), ticks);

	if (entry->from_file)
		return clamp(time, 0, TIME_MAX);
	return clamp(time, entry->record.started - MINUTE, clock_now());
}

static int64_t duration_of(const struct recording *recording,
			   const struct placed_compilation *compilation)
{
	if (!compilation->started_ticks || !compilation->address)
		return NO_VALUE;

	int64_t nanoseconds =
		nettrace_elapsed_ns(nettrace_reader_header(recording->reader),
				    compilation->started_ticks, compilation->ended_ticks);
	return clamp(nanoseconds / 1000, 0, DURATION_MAX);
}

/* Made at run time, as reflection's stubs are: its IL is in no file. */
static bool is_dynamic(const struct code_method *method)
{
	return method->origin == METHOD_REPORTED && text_equal(method->type_text, "dynamicClass");
}

/* Stubs, dynamic methods and AggressiveOptimization bypass the tiers in any mode. */
static void see_mode(struct recording *recording, const struct placed_compilation *compilation,
		     const struct method_facts *root)
{
	struct compilation_writer *writer = recording->entry->writer;

	if (root->flags & BODY_AGGRESSIVE_OPTIMIZATION || is_dynamic(compilation->root))
		return;
	if (compilation->tier == JIT_TIER_OPTIMIZED)
		compilation_writer_see_mode(writer, MODE_UNTIERED);
	else if (compilation->tier >= JIT_TIER_0)
		compilation_writer_see_mode(writer, MODE_TIERED);
}

static uint64_t events_of(const struct placed_compilation *compilation)
{
	return FRAME_EVENTS + compilation->decision_count + compilation->tail_call_count;
}

static void count_in_batch(struct entry_batch *batch, const struct placed_compilation *compilation,
			   int64_t time)
{
	if (!batch->events || time < batch->first_time)
		batch->first_time = time;
	if (time > batch->last_time)
		batch->last_time = time;
	batch->events += events_of(compilation);
	batch->counts.compilations++;
	for (size_t i = 0; i < compilation->decision_count; i++) {
		batch->counts.refused += compilation->decisions[i].reason != NULL;
		batch->counts.inlined += compilation->decisions[i].reason == NULL;
		if (is_dynamic(compilation->root))
			batch->counts.dynamic++;
		else if (!compilation->decisions[i].call)
			batch->counts.unplaced++;
	}
}

static void observe(struct recording *recording, const struct placed_compilation *compilation,
		    int64_t time)
{
	struct code_observer *observer = recording->recorder->options.observer;

	if (observer && compilation->address &&
	    (!observer->wants || observer->wants(observer, recording)))
		observations_add(&recording->observations, &recording->methods, compilation, time);
}

static void write_compilation(struct recording *recording,
			      const struct placed_compilation *compilation, int64_t time)
{
	struct store *store = recording->recorder->store;
	struct process_entry *entry = recording->entry;
	int64_t written = store_written(store);
	const struct method_facts root = placer_method_facts(recording->placer, compilation->root);
	const struct compilation_record record = {
		.tree = tree_rows_convert(&recording->trees, compilation),
		.time = time,
		.tier = (enum tier)compilation->tier,
		.complete = compilation->complete,
		.handle = compilation->method_id,
		.il_size = compilation->il_size == root.il_size ? 0 : compilation->il_size,
		.native_size = compilation->native_size,
		.duration = duration_of(recording, compilation),
	};

	see_mode(recording, compilation, &root);
	compilation_writer_add(entry->writer, &record);
	observe(recording, compilation, time);
	compilation_writer_charge(entry->writer, store_written(store) - written);
	count_in_batch(&entry->batch, compilation, time);
}

static bool is_over_limit(const struct recording *recording)
{
	const struct recorder_options *options = &recording->recorder->options;

	return !options->unlimited &&
	       (recording->trees.new_reasons > PROCESS_NEW_REASONS_MAX ||
		compilation_writer_totals(recording->entry->writer).bytes > PROCESS_BYTES_MAX);
}

/* False if nothing can be stored at present. */
static bool open_entry(struct recording *recording)
{
	if (!recorder_begin(recording->recorder))
		return false;
	process_entry_open(recording->entry);
	return !store_transaction_spoiled(recording->recorder->store);
}

void recording_store_compilation(void *context, const struct placed_compilation *compilation)
{
	struct recording *recording = context;
	struct process_entry *entry = recording->entry;
	int64_t time = time_of(recording, compilation->ended_ticks);

	process_entry_see(entry, time);
	if (entry->compilations_to_skip > 0) {
		entry->compilations_to_skip--;
		recording->already_stored++;
	} else if (!open_entry(recording)) {
		if (!entry->from_file)
			process_entry_lose(entry, GAP_DATABASE, events_of(compilation), time);
	} else if (is_over_limit(recording)) {
		process_entry_lose(entry, GAP_LIMIT, events_of(compilation), time);
		entry->status.detail = "it has reached the limit on what one process may store; "
				       "its further compilations count as lost";
	} else if (!entry->from_file || !recording->recorder->failure) {
		write_compilation(recording, compilation, time);
	}
}

bool recording_scan_step(struct recording *recording)
{
	struct recorder *recorder = recording->recorder;

	if (method_scan_is_done(&recording->scan) || !open_entry(recording))
		return false;
	/* After a deploy under a running process, the folder holds another build. */
	store_build_hash(recorder->store, recording->entry->ids.build, recording->build_hash,
			 sizeof(recording->build_hash));
	if (is_over_limit(recording) ||
	    !text_equal(recording->build_hash, recording->entry->build.hash)) {
		method_scan_free(&recording->scan);
		return false;
	}

	int64_t written = store_written(recorder->store);
	recording_wake(recording);
	method_scan_step(&recording->scan, &recording->methods, &recorder->scanned_modules);
	compilation_writer_charge(recording->entry->writer,
				  store_written(recorder->store) - written);
	return true;
}

void recording_write(struct recording *recording)
{
	struct store *store = recording->recorder->store;
	struct process_entry *entry = recording->entry;

	if (!recording->begun || (!entry->changed && !entry->batch.touched))
		return;
	process_entry_write(entry);
	if (!entry->attach_committed)
		store_build_hash(store, entry->ids.build, recording->build_hash,
				 sizeof(recording->build_hash));
	MAP_FOREACH (char, cause, &recording->problems)
		store_build_problem(store, entry->ids.build, (const char *)map_key(cause).data,
				    cause);
}

void recording_committed(struct recording *recording)
{
	struct recorder *recorder = recording->recorder;
	struct process_entry *entry = recording->entry;

	if (!entry->batch.touched)
		return;
	int64_t lag = clock_now() - entry->batch.last_time;
	if (entry->batch.events && !entry->from_file && lag > recorder->lag)
		recorder->lag = lag;
	process_entry_committed(entry);
	recording->trees.committed_reasons = recording->trees.new_reasons;
	map_free(&recording->problems);
	if (recorder->options.observer)
		observations_deliver(&recording->observations, recorder->options.observer,
				     recording);
	observations_clear(&recording->observations);
}

void recording_rolled_back(struct recording *recording)
{
	if (recording->entry->batch.touched)
		method_scan_restart(&recording->scan);
	process_entry_rolled_back(recording->entry);
	recording->trees.new_reasons = recording->trees.committed_reasons;
	observations_clear(&recording->observations);
}
