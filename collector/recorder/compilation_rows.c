#include "collector/recorder/compilation_rows.h"

#include "common/utf.h"

/* The longest real one has under 100 bytes. */
#define REASON_LENGTH_MAX 1024
/* A compilation's first and last events. */
#define FRAME_EVENTS 2
#define TIME_MAX (253402300799 * SECOND) /* the end of the year 9999 */
#define DURATION_MAX HOUR

/* Reasons are never pruned and become metric labels, so a process may invent only so many. */
static int64_t reason_id(struct compilation_rows *rows, const char *reason)
{
	struct store *store = rows->methods->store;
	AUTO_FREE char *cut = NULL;

	if (!reason)
		return 0;
	if (rows->new_reasons > PROCESS_NEW_REASONS_MAX)
		reason = STORE_SURPLUS_REASON;
	if (strlen(reason) > REASON_LENGTH_MAX)
		reason = cut = xstrndup(reason, utf8_prefix_length(reason, REASON_LENGTH_MAX));

	int64_t before = store_rows_changed(store);
	int64_t id = store_reason(store, reason);

	rows->new_reasons += store_rows_changed(store) != before;
	return id;
}

static struct node_record node_of(struct compilation_rows *rows,
				  const struct placed_decision *decision)
{
	static const struct body_row unknown;
	struct method_rows *methods = rows->methods;
	const struct body_row *callee =
		method_rows_body(methods, decision->callee, !decision->reason);
	const struct body_row *caller =
		decision->caller ? method_rows_body(methods, decision->caller, true) : &unknown;
	bool own = (caller->flags | callee->flags) & BODY_OWN && !(decision->flags & NODE_ADDED);
	uint32_t doubt = decision->flags & NODE_MAYBE_UNREACHED ? NODE_INFERRED : 0;

	return (struct node_record){
		.caller = caller->id,
		.callee = callee->id,
		.instantiation = store_instantiation(methods->store, decision->instantiation),
		.reason = reason_id(rows, decision->reason),
		.parent = decision->parent == ORDINAL_NONE ? NO_VALUE : (int32_t)decision->parent,
		.depth = (int32_t)decision->depth,
		.il_offset = decision->call ? (int32_t)decision->call->il_offset : NO_VALUE,
		.flags = decision->flags | doubt | (own ? NODE_OWN : 0),
	};
}

static int64_t optional_body(struct compilation_rows *rows, struct code_method *method)
{
	return method ? method_rows_body(rows->methods, method, false)->id : 0;
}

static struct tail_call_record tail_call_of(struct compilation_rows *rows,
					    const struct placed_tail_call *call)
{
	return (struct tail_call_record){
		.caller = optional_body(rows, call->caller),
		.callee = optional_body(rows, call->callee),
		.reason = reason_id(rows, call->reason),
		.kind = call->reason ? NO_VALUE : (int32_t)call->type,
		.prefixed = call->prefixed,
	};
}

static bool lists_root_calls(const struct placed_compilation *compilation)
{
	return compilation->decision_count > 0 || tier_is_optimized((enum tier)compilation->tier);
}

void compilation_rows_fetch(struct compilation_rows *rows,
			    const struct placed_compilation *compilation)
{
	struct method_rows *methods = rows->methods;

	method_rows_fetch(methods, compilation->root, lists_root_calls(compilation));
	for (size_t i = 0; i < compilation->decision_count; i++) {
		const struct placed_decision *decision = &compilation->decisions[i];

		method_rows_fetch(methods, decision->callee, !decision->reason);
		method_rows_fetch(methods, decision->caller, true);
	}
	for (size_t i = 0; i < compilation->tail_call_count; i++) {
		method_rows_fetch(methods, compilation->tail_calls[i].caller, false);
		method_rows_fetch(methods, compilation->tail_calls[i].callee, false);
	}
}

static struct tree_record tree_of(struct compilation_rows *rows, struct arena *arena,
				  const struct placed_compilation *compilation)
{
	const struct body_row *root =
		method_rows_body(rows->methods, compilation->root, lists_root_calls(compilation));
	struct node_record *nodes =
		arena_alloc(arena, compilation->decision_count * sizeof(*nodes));
	struct tail_call_record *tail_calls =
		arena_alloc(arena, compilation->tail_call_count * sizeof(*tail_calls));

	for (size_t i = 0; i < compilation->decision_count; i++)
		nodes[i] = node_of(rows, &compilation->decisions[i]);
	for (size_t i = 0; i < compilation->tail_call_count; i++)
		tail_calls[i] = tail_call_of(rows, &compilation->tail_calls[i]);

	return (struct tree_record){
		.root = root->id,
		.instantiation =
			store_instantiation(rows->methods->store, compilation->instantiation),
		.nodes = nodes,
		.node_count = compilation->decision_count,
		.tail_calls = tail_calls,
		.tail_call_count = compilation->tail_call_count,
	};
}

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
	if (value > highest)
		value = highest;
	return value < lowest ? lowest : value;
}

int64_t compilation_rows_time(const struct compilation_rows *rows,
			      const struct placed_compilation *compilation)
{
	const struct process_entry *entry = rows->entry;
	int64_t time =
		nettrace_time_us(nettrace_reader_header(rows->reader), compilation->ended_ticks);

	if (entry->from_file)
		return clamp(time, 0, TIME_MAX);
	return clamp(time, entry->record.started - MINUTE, clock_now());
}

static int64_t duration_of(const struct compilation_rows *rows,
			   const struct placed_compilation *compilation)
{
	if (!compilation->started_ticks || !compilation->address)
		return NO_VALUE;

	int64_t nanoseconds =
		nettrace_elapsed_ns(nettrace_reader_header(rows->reader),
				    compilation->started_ticks, compilation->ended_ticks);
	return clamp(nanoseconds / 1000, 0, DURATION_MAX);
}

/* Made at run time, as reflection's stubs are: its IL is in no file. */
static bool is_dynamic(const struct code_method *method)
{
	return method->origin == METHOD_REPORTED && text_equal(method->type_text, DYNAMIC_TYPE);
}

uint64_t compilation_events(const struct placed_compilation *compilation)
{
	return FRAME_EVENTS + compilation->decision_count + compilation->tail_call_count;
}

static struct compilation_outline outline_of(struct compilation_rows *rows,
					     const struct placed_compilation *compilation)
{
	const struct method_facts root =
		placer_method_facts(rows->methods->placer, compilation->root);
	struct compilation_outline outline = {
		.il_size = root.il_size,
		.tail_calls = (uint32_t)compilation->tail_call_count,
		.is_dynamic = is_dynamic(compilation->root),
		.is_stub = compilation->is_stub,
		.bypasses_tiers = root.flags & BODY_AGGRESSIVE_OPTIMIZATION,
	};

	outline.bypasses_tiers |= outline.is_stub || outline.is_dynamic;
	for (size_t i = 0; i < compilation->decision_count; i++) {
		outline.refused += compilation->decisions[i].reason != NULL;
		outline.inlined += compilation->decisions[i].reason == NULL;
		outline.unplaced += compilation->decisions[i].call == NULL;
	}
	return outline;
}

static void see_mode(struct compilation_writer *writer, enum jit_tier tier)
{
	if (tier == JIT_TIER_OPTIMIZED)
		compilation_writer_see_mode(writer, MODE_UNTIERED);
	else if (tier >= JIT_TIER_0)
		compilation_writer_see_mode(writer, MODE_TIERED);
}

static void count_in_batch(struct entry_batch *batch, const struct compilation_outline *outline,
			   int64_t time)
{
	if (!batch->events || time < batch->first_time)
		batch->first_time = time;
	if (time > batch->last_time)
		batch->last_time = time;
	batch->events += FRAME_EVENTS + outline->inlined + outline->refused + outline->tail_calls;
	batch->counts.compilations++;
	batch->counts.inlined += outline->inlined;
	batch->counts.refused += outline->refused;
	if (outline->is_dynamic)
		batch->counts.dynamic += outline->unplaced;
	else
		batch->counts.unplaced += outline->unplaced;
}

/* Otherwise a trace without that keyword would show code in which the JIT had nothing to decide. */
static bool lacks_its_decisions(const struct compilation_rows *rows,
				const struct compilation_outline *outline, enum jit_tier tier)
{
	return rows->has_no_decisions && !outline->is_stub && !outline->is_dynamic &&
	       tier_is_optimized((enum tier)tier);
}

/* `tree` is empty if the outline names one. */
static bool add_row(struct compilation_rows *rows, const struct placed_compilation *compilation,
		    struct tree_record tree, struct compilation_outline *outline, int64_t time)
{
	struct process_entry *entry = rows->entry;
	bool lacks_decisions = lacks_its_decisions(rows, outline, compilation->tier);
	const struct compilation_record record = {
		.tree = tree,
		.known_tree = outline->tree,
		.time = time,
		.tier = (enum tier)compilation->tier,
		.complete = compilation->complete && !lacks_decisions,
		.handle = compilation->method_id,
		.il_size = compilation->il_size == outline->il_size ? 0 : compilation->il_size,
		.native_size = compilation->native_size,
		.duration = duration_of(rows, compilation),
	};

	if (lacks_decisions)
		entry->status.flags |= PROCESS_LACKS_INLINING_EVENTS;
	if (!outline->bypasses_tiers)
		see_mode(entry->writer, compilation->tier);

	const struct added_compilation added = compilation_writer_add(entry->writer, &record);
	if (outline->tree.id && !added.tree.id)
		return false;
	outline->tree = added.tree;
	outline->is_new = added.is_new;
	count_in_batch(&entry->batch, outline, time);
	return true;
}

struct compilation_outline compilation_rows_add(struct compilation_rows *rows,
						const struct placed_compilation *compilation,
						int64_t time)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct compilation_outline outline = outline_of(rows, compilation);

	add_row(rows, compilation, tree_of(rows, &arena, compilation), &outline, time);
	return outline;
}

bool compilation_rows_repeat(struct compilation_rows *rows,
			     const struct placed_compilation *compilation,
			     struct compilation_outline *outline, int64_t time)
{
	return add_row(rows, compilation, (struct tree_record){ 0 }, outline, time);
}
