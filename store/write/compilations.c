#include "store/write/compilations.h"

#include "common/hash.h"
#include "common/map.h"
#include "common/text.h"
#include "store/write/compilation_queue.h"
#include "store/write/final_tracker.h"

/* A tree has few distinct reasons, so most of its decisions need no look-up in the map. */
#define COUNTERS_AT_HAND 16

struct count_key {
	int64_t bucket;
	int64_t tier;
	int64_t reason; /* for decisions */
};

struct compilation_count {
	struct count_key key;
	int64_t count;
	int64_t duration;
	int64_t first;
	int64_t last;
};

struct decision_count {
	struct count_key key;
	int64_t count;
	int64_t own;
};

struct compilation_writer {
	struct store *store;
	struct process_ids ids;
	struct final_tracker final;
	bool mode_known;
	struct process_totals totals;

	/* Since the last flush. */
	struct map compilation_counts;
	struct map decision_counts;
	struct process_totals added;
	int64_t inlined;
	int64_t refused;
};

struct compilation_writer *compilation_writer_new(struct store *store,
						  const struct process_ids *ids)
{
	struct compilation_writer *writer = xcalloc(1, sizeof(*writer));
	AUTO_SQL struct sql *row = store_query(
		store, "SELECT mode, compilations FROM process WHERE id = ?", ids->process);
	const char *stored_mode = NULL;

	writer->store = store;
	writer->ids = *ids;
	writer->final = (struct final_tracker){ .store = store, .ids = *ids, .mode = MODE_TIERED };
	sql_read(row, &stored_mode, &writer->totals.compilations);
	for (size_t mode = 0; mode_names[mode]; mode++) {
		if (text_equal(stored_mode, mode_names[mode])) {
			writer->final.mode = mode;
			writer->mode_known = true;
		}
	}
	final_tracker_load(&writer->final);
	return writer;
}

void compilation_writer_free(struct compilation_writer *writer)
{
	if (!writer)
		return;
	final_tracker_free(&writer->final);
	map_free(&writer->compilation_counts);
	map_free(&writer->decision_counts);
	free(writer);
}

void compilation_writer_see_mode(struct compilation_writer *writer, enum process_mode mode)
{
	enum process_mode known = writer->final.mode;

	if (writer->mode_known && (mode == known || mode == MODE_UNTIERED || known == MODE_ANALYZE))
		return;
	writer->mode_known = true;
	final_tracker_set_mode(&writer->final, mode);
	store_run(writer->store, "UPDATE process SET mode = ? WHERE id = ?", mode_names[mode],
		  writer->ids.process);
}

static void count_decisions(struct compilation_writer *writer, struct count_key key,
			    const struct tree_record *tree)
{
	struct decision_count *by_reason[COUNTERS_AT_HAND] = { 0 };

	for (size_t i = 0; i < tree->node_count; i++) {
		key.reason = tree->nodes[i].reason;

		struct decision_count **counter =
			&by_reason[(uint64_t)key.reason % COUNTERS_AT_HAND];

		if (!*counter || (*counter)->key.reason != key.reason)
			*counter = map_ensure(&writer->decision_counts, &key, sizeof(key),
					      sizeof(**counter), NULL);
		(*counter)->key = key;
		(*counter)->count++;
		(*counter)->own += (tree->nodes[i].flags & NODE_OWN) != 0;
		if (key.reason)
			writer->refused++;
		else
			writer->inlined++;
	}
}

static void count_compilation(struct compilation_writer *writer,
			      const struct compilation_record *compilation, int64_t id)
{
	const struct count_key key = {
		.bucket = bucket_of(compilation->time),
		.tier = compilation->tier,
	};
	struct compilation_count *counter =
		map_ensure(&writer->compilation_counts, &key, sizeof(key), sizeof(*counter), NULL);

	counter->key = key;
	if (counter->count++ == 0)
		counter->first = id;
	counter->last = id;
	if (compilation->duration != NO_VALUE)
		counter->duration += compilation->duration;
	count_decisions(writer, key, &compilation->tree);
	writer->added.compilations++;
	writer->totals.compilations++;
}

static bool may_be_final(const struct compilation_record *compilation)
{
	return compilation->complete && tier_is_optimized(compilation->tier);
}

static uint64_t fingerprint_of(const struct tree_record *tree)
{
	_Static_assert(sizeof(*tree->nodes) == 48 && sizeof(*tree->tail_calls) == 32, "padding");
	const uint64_t parts[] = {
		(uint64_t)tree->root,
		(uint64_t)tree->instantiation,
		tree->node_count ? hash_fast(tree->nodes, tree->node_count * sizeof(*tree->nodes))
				 : 0,
		tree->tail_call_count ? hash_fast(tree->tail_calls,
						  tree->tail_call_count * sizeof(*tree->tail_calls))
				      : 0,
	};

	return hash_fast(parts, sizeof(parts));
}

/* True if the tree is new to the build's final code. */
static bool add_compilation(struct compilation_writer *writer,
			    const struct compilation_record *compilation, int64_t tree)
{
	const struct final_candidate candidate = {
		.handle = compilation->handle,
		.record = &compilation->tree,
		.tree = tree,
		.osr = compilation->tier == TIER_OSR,
	};
	bool final = may_be_final(compilation) && final_tracker_admits(&writer->final, &candidate);
	const struct compilation_row row = {
		.process = writer->ids.process,
		.time = compilation->time,
		.tree = tree,
		.tier = compilation->tier,
		.flags = (final ? COMPILATION_FINAL : 0) |
			 (compilation->complete ? 0 : COMPILATION_INCOMPLETE),
		.il_size = compilation->il_size,
		.native_size = compilation->native_size,
		.duration = compilation->duration,
	};
	int64_t id = store_queue_compilation(writer->store, row);

	if (compilation->tree.node_count > 0)
		store_run(writer->store, "INSERT INTO deciding_id VALUES (?)", id);
	count_compilation(writer, compilation, id);
	return final && final_tracker_add(&writer->final, &candidate, id);
}

struct added_compilation compilation_writer_add(struct compilation_writer *writer,
						const struct compilation_record *compilation)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct compilation_record whole = *compilation;
	const struct known_tree *known = &compilation->known_tree;
	struct added_compilation added = { .tree.id = known->id };

	if (known->id)
		whole.tree = tree_load(store_connection(writer->store), known->id, &arena);
	else
		added.tree.id = store_tree(writer->store, &whole.tree, &added.is_new);
	added.tree.fingerprint = fingerprint_of(&whole.tree);
	if (known->id && known->fingerprint != added.tree.fingerprint)
		return (struct added_compilation){ 0 };

	for (size_t i = 0; i < whole.tree.node_count; i++)
		added.refused += whole.tree.nodes[i].reason != 0;
	added.inlined = (int64_t)whole.tree.node_count - added.refused;
	added.is_new |= add_compilation(writer, &whole, added.tree.id);
	return added;
}

/* A service's counters are for monitoring, so they leave out what is only predicted. */
static bool counts_for_service(const struct compilation_writer *writer)
{
	return origin_of_mode(writer->final.mode) == ORIGIN_OBSERVED;
}

static void flush_compilation_count(struct compilation_writer *writer,
				    const struct compilation_count *counter)
{
	store_run(writer->store,
		  "INSERT INTO compilation_count VALUES (?, ?, ?, ?, ?, ?, ?)"
		  " ON CONFLICT DO UPDATE SET count = count + excluded.count,"
		  " duration_us = duration_us + excluded.duration_us,"
		  " last_compilation = excluded.last_compilation",
		  counter->key.bucket, writer->ids.process, counter->key.tier, counter->count,
		  counter->duration, counter->first, counter->last);
	if (!counts_for_service(writer))
		return;
	store_run(writer->store,
		  "INSERT INTO service_compilations VALUES (?, ?, ?, ?)"
		  " ON CONFLICT DO UPDATE SET count = count + excluded.count,"
		  " duration_us = duration_us + excluded.duration_us",
		  writer->ids.service, counter->key.tier, counter->count, counter->duration);
}

static void flush_decision_count(struct compilation_writer *writer,
				 const struct decision_count *counter)
{
	store_run(writer->store,
		  "INSERT INTO decision_count VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
		  " SET count = count + excluded.count, own = own + excluded.own",
		  counter->key.bucket, writer->ids.process, counter->key.tier, counter->key.reason,
		  counter->count, counter->own);
	if (!counts_for_service(writer))
		return;
	store_run(writer->store,
		  "INSERT INTO service_decisions VALUES (?, ?, ?)"
		  " ON CONFLICT DO UPDATE SET count = count + excluded.count",
		  writer->ids.service, counter->key.reason, counter->count);
}

void compilation_writer_flush(struct compilation_writer *writer)
{
	const struct process_totals *added = &writer->added;

	site_counts_write(&writer->final.sites);
	if (!added->compilations)
		return;
	MAP_FOREACH (struct compilation_count, counter, &writer->compilation_counts)
		flush_compilation_count(writer, counter);
	MAP_FOREACH (struct decision_count, counter, &writer->decision_counts)
		flush_decision_count(writer, counter);
	store_run(writer->store, "UPDATE process SET compilations = compilations + ? WHERE id = ?",
		  added->compilations, writer->ids.process);
	store_run(writer->store,
		  "UPDATE build SET compilations = compilations + ?, inlined = inlined + ?,"
		  " refused = refused + ?, revision = revision + 1 WHERE id = ?",
		  added->compilations, writer->inlined, writer->refused, writer->ids.build);

	map_free(&writer->compilation_counts);
	map_free(&writer->decision_counts);
	writer->added = (struct process_totals){ 0 };
	writer->inlined = 0;
	writer->refused = 0;
}

struct process_totals compilation_writer_totals(const struct compilation_writer *writer)
{
	return writer->totals;
}
