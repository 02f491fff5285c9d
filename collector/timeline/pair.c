/* Joins each Stop to the Start that it most likely ends. */
#include "collector/timeline/timeline.h"

/* How many open Starts of a name are weighed, newest first. An activity id is always found. */
#define CANDIDATES_MAX 4096

struct activity_key {
	const struct span_name *name;
	uint64_t activity;
};

static int compare_arrival(const void *left, const void *right)
{
	const struct timeline_span *a = *(struct timeline_span *const *)left;
	const struct timeline_span *b = *(struct timeline_span *const *)right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

static void open_span(struct map *by_activity, struct timeline_span *start)
{
	const struct activity_key key = { start->name, start->activity };
	struct span_name *name = start->name;

	start->older_open = name->newest_open;
	if (name->newest_open)
		name->newest_open->newer_open = start;
	name->newest_open = start;
	if (start->activity) {
		struct timeline_span **slot = map_ensure(by_activity, &key, sizeof(key),
							 sizeof(struct timeline_span *), NULL);

		/* An id that two open Starts share was not made for either, and decides nothing. */
		*slot = *slot && (*slot)->kind == SPAN_NO_STOP ? NULL : start;
	}
}

static void close_span(struct timeline_span *start, struct timeline_span *stop, enum span_kind kind)
{
	if (start->older_open)
		start->older_open->newer_open = start->newer_open;
	if (start->newer_open)
		start->newer_open->older_open = start->older_open;
	else
		start->name->newest_open = start->older_open;

	start->kind = kind;
	start->end = stop->start;
	start->end_thread = stop->thread;
	start->stop_fields = stop->fields;
	stop->kind = SPAN_JOINED;
}

/* The strongest tie between the two; SPAN_NO_START if there is none, or evidence against one. */
static enum span_kind weigh(const struct timeline_span *start, const struct timeline_span *stop)
{
	bool has_keys = start->key_name && start->key_name == stop->key_name;
	bool has_activities = start->activity && stop->activity;

	if (has_keys && start->key_value == stop->key_value)
		return SPAN_BY_FIELD;
	if (start->thread == stop->thread)
		return SPAN_BY_THREAD;
	if (has_keys || (has_activities && start->activity != stop->activity))
		return SPAN_NO_START;
	return SPAN_BY_NAME;
}

static struct timeline_span *find_start(const struct timeline_span *stop, enum span_kind *kind)
{
	struct timeline_span *candidate = stop->name->newest_open;
	struct timeline_span *best = NULL;
	size_t equals = 0;

	*kind = SPAN_NO_START;
	for (size_t i = 0; candidate && i < CANDIDATES_MAX;
	     i++, candidate = candidate->older_open) {
		enum span_kind tie = weigh(candidate, stop);
		bool is_same_thread = candidate->thread == stop->thread;

		if (is_same_thread && (tie == SPAN_BY_FIELD || !stop->key_name)) {
			*kind = tie;
			return candidate;
		}
		if (tie < *kind) {
			best = candidate;
			*kind = tie;
			equals = 0;
		}
		equals += tie == *kind;
	}
	if (best && equals > 1 && *kind != SPAN_BY_THREAD)
		*kind = SPAN_GUESSED;
	return best;
}

static void pair_stop(struct map *by_activity, struct timeline_span *stop)
{
	const struct activity_key key = { stop->name, stop->activity };
	struct timeline_span **slot = map_find(by_activity, &key, sizeof(key));
	struct timeline_span *start = slot ? *slot : NULL;
	enum span_kind kind = SPAN_BY_ACTIVITY;

	if (slot)
		map_remove(by_activity, slot);
	if (!start || start->kind != SPAN_NO_STOP)
		start = find_start(stop, &kind);
	if (start)
		close_span(start, stop, kind);
}

static void count_and_compact(struct timeline *timeline)
{
	size_t kept = 0;

	for (size_t i = 0; i < timeline->n_spans; i++) {
		struct timeline_span *span = timeline->spans[i];

		span->name->unpaired_starts += span->kind == SPAN_NO_STOP;
		span->name->unpaired_stops += span->kind == SPAN_NO_START;
		timeline->unended_compilations += span->kind == SPAN_NO_END;
		timeline->guessed += span->kind == SPAN_GUESSED;
		if (span->kind != SPAN_JOINED)
			timeline->spans[kept++] = span;
	}
	timeline->n_spans = kept;
}

void timeline_pair(struct timeline *timeline)
{
	AUTO_MAP struct map by_activity = { 0 };

	if (timeline->n_spans == 0)
		return;
	/* A trace orders the events of each thread, but not those of different threads. */
	qsort(timeline->spans, timeline->n_spans, sizeof(struct timeline_span *), compare_arrival);
	for (size_t i = 0; i < timeline->n_spans; i++) {
		struct timeline_span *span = timeline->spans[i];

		if (span->kind == SPAN_NO_STOP)
			open_span(&by_activity, span);
		else if (span->kind == SPAN_NO_START)
			pair_stop(&by_activity, span);
	}
	count_and_compact(timeline);
}
