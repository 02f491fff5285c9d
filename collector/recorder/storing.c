/* Stores what a placer yields, and lets others have the recorder while that waits for a file. */
#include "collector/recorder/state.h"
#include "collector/recorder/working_for.h"
#include "store/retention/retention.h"
#include "store/write/listed_methods.h"
#include "store/write/meter.h"

/* For an entry that has just been opened. */
static bool is_over_limit(const struct recording *recording)
{
	const struct recorder_options *options = &recording->recorder->options;

	return !options->unlimited &&
	       (recording->compilations.new_reasons > PROCESS_NEW_REASONS_MAX ||
		meter_process_bytes(recording->recorder->store) > PROCESS_BYTES_MAX);
}

static bool has_room(const struct recording *recording)
{
	return store_has_room_for(recording->recorder->store, recording->entry->ids.service);
}

/* False if nothing can be stored at present. */
static bool open_entry(struct recording *recording)
{
	if (!batch_begin(recording->recorder->batch))
		return false;
	process_entry_open(recording->entry);
	return !store_transaction_spoiled(recording->recorder->store);
}

bool recording_import_has_failed(const struct recording *recording)
{
	return recording->entry->from_file && batch_failure(recording->recorder->batch, NULL);
}

static bool is_beyond_dynamic_share(struct recording *recording)
{
	struct dynamic_code *dynamic = &recording->dynamic;

	if (!dynamic->is_beyond_share && open_entry(recording))
		dynamic->is_beyond_share = !store_has_dynamic_share(recording->recorder->store,
								    &recording->entry->ids);
	return dynamic->is_beyond_share;
}

/* Like open_entry. Any waiting for files is done here, so that the write itself is in one piece. */
static bool prepare_to_write(struct recording *recording,
			     const struct placed_compilation *compilation)
{
	if (!open_entry(recording))
		return false;
	if (is_over_limit(recording) || !has_room(recording) ||
	    recording_import_has_failed(recording))
		return true;

	compilation_rows_fetch(&recording->compilations, compilation);
	return open_entry(recording);
}

/* A module's row stands for its content, its PDB and whether it is own code. */
static int64_t module_row_id(void *context, struct code_module *module)
{
	return module_rows_get(context, module)->id;
}

static struct recaller recaller_of(struct recording *recording)
{
	return (struct recaller){
		.recall = recording->recorder->recall,
		.placer = recording->placer,
		.scope = { recording->entry->ids.build,
			   store_generation(recording->recorder->store) },
		.stored_as = module_row_id,
		.context = &recording->modules,
	};
}

/* Over the limit, its reasons may have been replaced. */
static void remember(struct recording *recording, const struct placed_compilation *compilation,
		     const struct compilation_outline *outline)
{
	const struct recaller recaller = recaller_of(recording);

	if (outline->tree.id && !recording->recorder->options.has_one_process &&
	    !is_over_limit(recording))
		recall_keep(&recaller, compilation, outline);
}

static void write_compilation(struct recording *recording,
			      const struct placed_compilation *compilation, int64_t time,
			      bool is_dynamic)
{
	recording->methods.is_writing = true;

	struct compilation_outline outline =
		compilation_rows_add(&recording->compilations, compilation, time);

	outline.generic_key = dynamic_code_generic_key(compilation);
	if (is_dynamic)
		store_use_dynamic_share(recording->recorder->store, &recording->entry->ids,
					(int64_t)compilation->decision_count, outline.is_new);
	else
		remember(recording, compilation, &outline);
	if (recording->sampler && compilation->address)
		observations_add(&recording->observations, &recording->methods, compilation);
	recording->methods.is_writing = false;
}

void recording_store_compilation(void *context, const struct placed_compilation *compilation)
{
	struct recording *recording = context;
	struct process_entry *entry = recording->entry;
	int64_t time = compilation_rows_time(&recording->compilations, compilation);
	bool is_dynamic = !recording->recorder->options.unlimited &&
			  dynamic_code_includes(&recording->dynamic, compilation);

	/* Whether or not this one gets stored, what lay at its address is gone. */
	if (recording->sampler)
		sampler_forget_code(recording->sampler, compilation->address,
				    compilation->native_size);
	process_entry_see(entry, time);
	if (entry->compilations_to_skip > 0) {
		entry->compilations_to_skip--;
		recording->already_stored++;
	} else if (is_dynamic && is_beyond_dynamic_share(recording)) {
		entry->withheld.compilations[LIMIT_DYNAMIC]++;
		entry->withheld.dynamic_decisions += (int64_t)compilation->decision_count;
	} else if (!prepare_to_write(recording, compilation)) {
		if (!entry->from_file)
			process_entry_lose(entry, GAP_DATABASE, compilation_events(compilation),
					   time);
	} else if (is_over_limit(recording)) {
		entry->withheld.compilations[LIMIT_PROCESS]++;
		process_entry_lose(entry, GAP_LIMIT, compilation_events(compilation), time);
		entry->status.detail = "it has reached the limit on what one process may store; "
				       "its further compilations count as lost";
	} else if (!has_room(recording)) {
		entry->withheld.compilations[LIMIT_FULL]++;
		process_entry_lose(entry, GAP_FULL, compilation_events(compilation), time);
	} else if (!recording_import_has_failed(recording)) {
		write_compilation(recording, compilation, time, is_dynamic);
	}
}

/* Whatever is out of the ordinary is left to placing. The sampler needs the decisions too. */
static bool may_repeat(struct recording *recording)
{
	return !recording->recorder->options.has_one_process && !recording->sampler &&
	       recording->entry->compilations_to_skip == 0 && open_entry(recording) &&
	       !is_over_limit(recording) && has_room(recording) &&
	       !recording_import_has_failed(recording);
}

bool recording_store_repeat(void *context, const struct placed_compilation *compilation)
{
	struct recording *recording = context;
	struct compilation_outline outline;

	if (dynamic_code_has_module(&recording->dynamic, compilation->module_id) ||
	    !may_repeat(recording))
		return false;

	/* Finding may wait for a file, and meanwhile the transaction may be rolled back. */
	const struct recaller recaller = recaller_of(recording);
	if (!recall_find(&recaller, compilation, &outline) || !may_repeat(recording) ||
	    recaller.scope.generation != store_generation(recording->recorder->store) ||
	    dynamic_code_is_surplus(&recording->dynamic, outline.generic_key))
		return false;

	int64_t time = compilation_rows_time(&recording->compilations, compilation);
	process_entry_see(recording->entry, time);

	if (!compilation_rows_repeat(&recording->compilations, compilation, &outline, time))
		return false;
	dynamic_code_count(&recording->dynamic, outline.generic_key);
	recording->repeats++;
	return true;
}

static enum tier listed_tier(const struct method_event *event)
{
	bool is_jitted = event->flags & (METHOD_EVENT_JITTED | METHOD_EVENT_DYNAMIC);

	return is_jitted ? (enum tier)event->tier : TIER_PRECOMPILED;
}

/* A list that lacks events may show a method's first code, and not its optimised code. */
static enum tier tier_to_store(const struct recording *recording, enum tier tier)
{
	bool is_known = tier_is_optimized(tier) || recording->rundown.is_whole;

	return is_known && !recording->entry->status.saw_start ? tier : TIER_UNKNOWN;
}

static bool may_store_listed(struct recording *recording)
{
	if (!open_entry(recording)) {
		recording->rundown.must_repeat = true;
		return false;
	}
	return !is_over_limit(recording) && has_room(recording) &&
	       !recording_import_has_failed(recording);
}

void recording_store_listed(struct recording *recording, const struct method_event *event)
{
	struct method_rows *methods = &recording->methods;
	enum tier tier = listed_tier(event);
	bool is_thunk;

	if (event->flags & METHOD_EVENT_JIT_HELPER ||
	    (!recording->sampler && tier_to_store(recording, tier) == TIER_UNKNOWN) ||
	    !may_store_listed(recording))
		return;

	struct code_method *method = placer_listed_method(recording->placer, event, &is_thunk);
	if (method->origin != METHOD_DEFINED &&
	    ++recording->rundown.unread_methods > RUNDOWN_UNREAD_METHODS_MAX)
		return;
	method_rows_fetch(methods, method, false);
	if (!may_store_listed(recording))
		return;

	methods->is_writing = true;
	store_listed_method(recording->recorder->store, recording->entry->ids.build,
			    method_rows_body(methods, method, false),
			    tier_to_store(recording, tier));
	if (recording->sampler)
		observations_add_listed(
			&recording->observations, methods, method,
			(struct observed_code){ event->address, event->size, .is_thunk = is_thunk },
			tier);
	methods->is_writing = false;
}

void recording_explain_no_rundown(struct recording *recording, const char *cause)
{
	WORKING_FOR(recording->entry->record.pid);

	recording_wake(recording);
	if (open_entry(recording))
		store_no_rundown(recording->recorder->store, recording->entry->ids.build, cause);
}

bool recording_scan_step(struct recording *recording)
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
	if (!has_room(recording))
		return false;

	recording_wake(recording);
	method_scan_step(&recording->scan, &recording->methods, &recorder->scanned_modules);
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
	if (recording->generation != store_generation(store))
		method_rows_forget_ids(&recording->methods);
	recording->generation = store_generation(store);
}
