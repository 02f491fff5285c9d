#include "collector/recorder/process_entry.h"

#include "common/utf.h"
#include "store/write/builds.h"
#include "store/write/meter.h"

#include <limits.h>

const char *process_entry_text(struct process_entry *entry, const char *text)
{
	AUTO_FREE char *valid = text_of_utf8(span_of_text(text ? text : ""));

	return *valid ? arena_strndup(&entry->arena, valid, utf8_prefix_length(valid, PATH_MAX))
		      : NULL;
}

static unsigned flags_of(const struct process_facts *facts)
{
	return (facts->identity ? 0 : PROCESS_IMPORTED) |
	       (facts->jit.tiering_off ? PROCESS_TIERING_OFF : 0) |
	       (facts->jit.ready_to_run_off ? PROCESS_READY_TO_RUN_OFF : 0) |
	       (facts->jit.default_tiers ? PROCESS_DEFAULT_TIERS : 0);
}

struct process_entry *process_entry_new(struct store *store, const struct process_facts *facts)
{
	struct process_entry *entry = xcalloc(1, sizeof(*entry));

	entry->store = store;
	entry->record = (struct process_record){
		.identity = process_entry_text(entry, facts->identity),
		.service = process_entry_text(entry, facts->service),
		.owner = process_entry_text(entry, facts->owner) ?: "",
		.runtime = process_entry_text(entry, facts->runtime),
		.program = process_entry_text(entry, facts->program),
		.unit = process_entry_text(entry, facts->unit),
		.container = process_entry_text(entry, facts->container),
		.namespace = process_entry_text(entry, facts->namespace),
		.pod = process_entry_text(entry, facts->pod),
		.node = process_entry_text(entry, facts->node),
		.access = facts->access,
		.pid = facts->pid,
		.started = facts->started,
	};
	entry->build.label = process_entry_text(entry, facts->label);
	entry->from_file = !facts->identity;
	entry->analyzed = facts->analyzed;
	entry->status.saw_start = facts->from_start;
	entry->status.flags = flags_of(facts);
	return entry;
}

void process_entry_free(struct process_entry *entry)
{
	if (!entry)
		return;
	compilation_writer_free(entry->writer);
	arena_free(&entry->arena);
	free(entry);
}

void process_entry_see(struct process_entry *entry, int64_t time)
{
	if (time > entry->status.seen)
		entry->status.seen = time;
	entry->changed = true;
}

void process_entry_set_state(struct process_entry *entry, enum process_state state,
			     const char *detail, int64_t time)
{
	entry->status.state = state;
	entry->status.detail = process_entry_text(entry, detail);
	process_entry_see(entry, time);
}

void process_entry_add_gap(struct process_entry *entry, enum gap_kind kind, int64_t started,
			   int64_t ended)
{
	struct pending_gap *gap = &entry->gaps[kind];

	if (!gap->is_set || started < gap->started)
		gap->started = started;
	if (ended > gap->ended)
		gap->ended = ended;
	gap->is_set = true;
	entry->changed = true;
}

void process_entry_lose(struct process_entry *entry, enum gap_kind kind, uint64_t events,
			int64_t time)
{
	uint64_t known = events < entry->losses_to_skip ? events : entry->losses_to_skip;

	entry->lost_events += events;
	entry->losses_to_skip -= known;
	if (events == known)
		return;
	entry->status.lost_events += events - known;
	process_entry_add_gap(entry, kind, time, time);
	if (kind != GAP_DROPPED)
		store_count_loss(entry->store, events);
}

void process_entry_end(struct process_entry *entry, enum recording_end end, const char *detail,
		       bool is_whole)
{
	int64_t time = entry->from_file ? entry->status.seen : clock_now();

	entry->status.flags &= ~(unsigned)PROCESS_UNFINISHED;
	entry->status.saw_end = entry->from_file && is_whole;
	/* With compilations left to skip, an earlier import has read further. */
	if (entry->from_file && !is_whole && entry->compilations_to_skip == 0) {
		process_entry_add_gap(entry, GAP_CUT, time, time);
		if (!detail)
			detail = "the trace was cut";
	}
	if (end == RECORDING_EXITED && !entry->from_file && !is_whole)
		process_entry_add_gap(entry, GAP_KILLED, GAP_FROM_LAST_WHOLE, time);
	if (end == RECORDING_EXITED && !entry->from_file && !detail && !is_whole)
		detail = "it ended abruptly, so its last compilations may be missing";
	if (end == RECORDING_DETACHED && !entry->from_file) {
		/* Not from now: the stream may have ended long before we have read it. */
		process_entry_add_gap(entry, GAP_DETACHED, GAP_FROM_LAST_WHOLE, 0);
		process_entry_set_state(entry, PROCESS_UNREACHABLE, detail, time);
	} else {
		process_entry_set_state(entry, PROCESS_EXITED, detail, time);
	}
}

static void attach(struct process_entry *entry)
{
	struct store *store = entry->store;
	bool continues = entry->ids.build && !entry->attach_committed;

	if (!entry->ids.build)
		store_first_attach(store, &entry->ids, &entry->record, &entry->build,
				   entry->attached);
	store_build_hash(store, entry->ids.build, entry->stored_build);
	entry->files_are_its_build = store_find_build(store, entry->ids.service, &entry->record,
						      &entry->build) == entry->ids.build;
	if (entry->files_are_its_build && entry->build.is_unidentified && !entry->status.detail)
		entry->status.detail =
			"its build is unidentified, as its files could not be read, and counts as no deploy; restart it once they can be";
	entry->writer = compilation_writer_new(store, &entry->ids);
	if (entry->analyzed)
		compilation_writer_see_mode(entry->writer, MODE_ANALYZE);
	if (continues && entry->from_file) {
		entry->compilations_to_skip =
			(uint64_t)compilation_writer_totals(entry->writer).compilations;
		entry->losses_to_skip = (uint64_t)store_lost_events(store, entry->ids.process);
	} else if (continues) {
		store_reattach(store, entry->ids.process, entry->attached);
	}
}

static void find_rows(struct process_entry *entry)
{
	if (!entry->from_file)
		store_end_earlier_program(entry->store, &entry->record);
	entry->ids = store_process(entry->store, &entry->record);
	if (entry->build.hash)
		attach(entry);
	entry->changed = true;
}

void process_entry_open(struct process_entry *entry)
{
	entry->batch.touched = true;
	if (!entry->ids.process && !entry->writer) {
		meter_charge_to(entry->store, NULL);
		find_rows(entry);
		meter_adopt(entry->store, &entry->ids);
	}
	meter_charge_to(entry->store, &entry->ids);
}

static void write_withheld(struct process_entry *entry)
{
	const struct withheld *all = &entry->withheld;
	const struct withheld *written = &entry->batch.withheld;

	for (enum limit limit = 0; limit < LIMIT_KINDS; limit++) {
		struct dynamic_amount added = {
			all->compilations[limit] - written->compilations[limit],
			all->dynamic_decisions - written->dynamic_decisions,
		};

		if (added.compilations == 0)
			continue;
		store_limit_hit(entry->store, limit, entry->ids.service, added.compilations);
		if (limit == LIMIT_DYNAMIC)
			store_count_dynamic(entry->store, &entry->ids, added);
	}
	entry->batch.withheld = *all;
}

static int64_t surely_whole_until(const struct process_entry *entry)
{
	int64_t doubt = entry->overflow.doubtful_since;

	return doubt && doubt < entry->whole_until ? doubt : entry->whole_until;
}

void process_entry_write(struct process_entry *entry)
{
	if (!entry->changed && !entry->batch.touched)
		return;
	process_entry_open(entry);
	if (entry->only_if_never_recorded && entry->ids.build)
		return;
	store_whole_until(entry->store, entry->ids.process, surely_whole_until(entry));
	for (size_t kind = 0; kind < STORED_GAP_KINDS; kind++) {
		const struct pending_gap *gap = &entry->gaps[kind];

		if (gap->is_set)
			store_gap(entry->store, entry->ids.process, gap->started, gap->ended, kind);
	}
	write_withheld(entry);
	if (entry->writer)
		compilation_writer_flush(entry->writer);
	store_process_status(entry->store, &entry->ids, &entry->status);
	entry->batch.lost_events += entry->status.lost_events;
	entry->status.lost_events = 0;
	entry->changed = false;
}

void process_entry_committed(struct process_entry *entry)
{
	const struct stored_counts *counts = &entry->batch.counts;

	entry->committed.compilations += counts->compilations;
	entry->committed.inlined += counts->inlined;
	entry->committed.refused += counts->refused;
	entry->committed.unplaced += counts->unplaced;
	entry->committed.dynamic += counts->dynamic;
	entry->attach_committed = true;
	memset(entry->gaps, 0, sizeof(entry->gaps));
	entry->withheld = (struct withheld){ 0 };
	entry->batch = (struct entry_batch){ 0 };
}

void process_entry_rolled_back(struct process_entry *entry)
{
	const struct entry_batch batch = entry->batch;

	if (!batch.touched)
		return;
	entry->batch = (struct entry_batch){ 0 };
	entry->status.lost_events += batch.lost_events;
	if (batch.events) {
		process_entry_lose(entry, GAP_DATABASE, batch.events, batch.first_time);
		process_entry_add_gap(entry, GAP_DATABASE, batch.first_time, batch.last_time);
	}
	compilation_writer_free(entry->writer);
	entry->writer = NULL;
	entry->ids = (struct process_ids){ 0 };
	entry->changed = true;
}
