/* Finds each span's parent, and a lane in which it overlaps nothing that does not contain it. */
#include "collector/timeline/timeline.h"

#define SEARCH_MAX 256 /* lanes or enclosing spans, for one span */

struct thread_state {
	struct lane *lane;
	struct timeline_span *innermost; /* of the spans that stay on the thread */
};

struct nesting {
	struct timeline *timeline;
	struct map threads;
	struct map by_activity; /* struct timeline_span * */
	struct lanes shared;
	size_t search_from;
};

static int compare_outer_first(const void *left, const void *right)
{
	const struct timeline_span *a = *(struct timeline_span *const *)left;
	const struct timeline_span *b = *(struct timeline_span *const *)right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

static bool has_ended(const struct timeline_span *earlier, const struct timeline_span *span)
{
	return earlier->end <= span->start;
}

static bool stays_on_thread(const struct timeline_span *span)
{
	return span->thread == span->end_thread;
}

static struct timeline_span *span_of_activity(struct nesting *nesting, uint64_t activity)
{
	struct timeline_span **slot = map_find_id(&nesting->by_activity, activity);

	return slot ? *slot : NULL;
}

static struct timeline_span *thread_parent(struct thread_state *thread,
					   const struct timeline_span *span)
{
	struct timeline_span *around;

	while (thread->innermost && has_ended(thread->innermost, span))
		thread->innermost = thread->innermost->around_on_thread;
	around = thread->innermost;
	for (size_t i = 0; around && around->end < span->end; i++)
		around = i < SEARCH_MAX ? around->around_on_thread : NULL;
	return around;
}

static void find_parent(struct nesting *nesting, struct thread_state *thread,
			struct timeline_span *span)
{
	struct timeline_span *around = thread_parent(thread, span);
	/* A Start that opens an activity names the one around it. Any other event carries that. */
	struct timeline_span *carried = span_of_activity(nesting, span->activity);
	bool is_carried = carried && !has_ended(carried, span);
	bool opens_activity = span->kind == SPAN_BY_ACTIVITY && !is_carried;

	if (is_carried)
		span->parent = around && around->id > carried->id ? around : carried;
	else
		span->parent = span_of_activity(nesting, span->related_activity);
	/* An activity with no parent is known to have none, whatever shares its thread. */
	if (!span->parent && !opens_activity)
		span->parent = around;
	span->depth = span->parent ? span->parent->depth + 1 : 0;

	if (span_has_duration(span) && stays_on_thread(span)) {
		span->around_on_thread = thread->innermost;
		thread->innermost = span;
	}
	if (opens_activity) {
		struct timeline_span **slot = map_ensure_id(&nesting->by_activity, span->activity,
							    sizeof(struct timeline_span *), NULL);

		*slot = span;
	}
}

/* The innermost span of the lane that is still open when `span` starts. */
static struct timeline_span *open_in_lane(struct lane *lane, const struct timeline_span *span)
{
	while (lane->top && has_ended(lane->top, span))
		lane->top = lane->top->under;
	return lane->top;
}

static struct lane *add_lane(struct timeline *timeline, uint64_t thread, size_t number)
{
	struct lane *lane = arena_alloc(&timeline->memory, sizeof(*lane));

	lane->thread = thread;
	lane->number = number;
	LIST_ADD(&timeline->memory, timeline->lanes, lane);
	return lane;
}

/* The lowest free one, while they are few. Beyond that, the search moves on through them. */
static struct lane *free_shared_lane(struct nesting *nesting, const struct timeline_span *span)
{
	struct lane *lane;

	if (nesting->shared.count <= SEARCH_MAX)
		nesting->search_from = 0;
	for (size_t i = 0; i < nesting->shared.count && i < SEARCH_MAX; i++) {
		lane = nesting->shared.items[nesting->search_from++ % nesting->shared.count];
		if (!open_in_lane(lane, span))
			return lane;
	}
	lane = add_lane(nesting->timeline, 0, nesting->shared.count + 1);
	LIST_ADD(&nesting->timeline->memory, nesting->shared, lane);
	return lane;
}

static struct lane *choose_lane(struct nesting *nesting, struct thread_state *thread,
				const struct timeline_span *span)
{
	struct timeline_span *parent = span->parent;

	if (parent && span->end <= parent->end && open_in_lane(parent->lane, span) == parent)
		return parent->lane;
	if (!stays_on_thread(span))
		return free_shared_lane(nesting, span);
	if (!thread->lane)
		thread->lane = add_lane(nesting->timeline, span->thread, 0);
	if (span_has_duration(span) && open_in_lane(thread->lane, span))
		return free_shared_lane(nesting, span);
	return thread->lane;
}

static void enter_lane(struct lane *lane, struct timeline_span *span)
{
	span->lane = lane;
	span->under = open_in_lane(lane, span);
	lane->top = span;
	if (lane->last)
		lane->last->next_in_lane = span;
	else
		lane->first = span;
	lane->last = span;
}

void timeline_nest(struct timeline *timeline)
{
	struct nesting nesting = { .timeline = timeline };

	if (timeline->n_spans == 0)
		return;
	qsort(timeline->spans, timeline->n_spans, sizeof(struct timeline_span *),
	      compare_outer_first);
	for (size_t i = 0; i < timeline->n_spans; i++) {
		struct timeline_span *span = timeline->spans[i];
		struct thread_state *thread =
			map_ensure_id(&nesting.threads, span->thread, sizeof(*thread), NULL);

		span->id = i + 1;
		find_parent(&nesting, thread, span);
		enter_lane(choose_lane(&nesting, thread, span), span);
	}
	map_free(&nesting.threads);
	map_free(&nesting.by_activity);
}
