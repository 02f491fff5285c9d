#include "analysis/coverage/inliners.h"

#include "analysis/coverage/diagnosis.h"
#include "analysis/refusal.h"
#include "store/read/builds.h"

void inliner_search_free(struct inliner_search *search)
{
	map_free(&search->callers);
	map_free(&search->cleared);
}

/* A copy in a process that lost nothing speaks for it, unless its own code was seen to be lost. */
static struct no_data gap_hiding_own_code(struct reader *reader, int64_t build,
					  const struct stored_body *body)
{
	struct no_data gap = gap_hiding_root(reader, build, body);

	if (gap.cause && diagnose_body(reader, build, body).progress != SEEN_IN_PART &&
	    is_inlined_in_whole_process(reader, build, body->id))
		return (struct no_data){ 0 };
	return gap;
}

static struct no_data blame_inliner(struct reader *reader, const char *inliner, struct no_data gap)
{
	if (gap.cause)
		gap.detail = arena_printf(reader_arena(reader),
					  "%s may have inlined the caller unseen. %s", inliner,
					  gap.detail);
	return gap;
}

static struct no_data gap_hiding_known_inliner(struct reader *reader, int64_t build,
					       const struct stored_body *body)
{
	struct ids roots = incomplete_roots_with(reader, build, body->id);

	LIST_FOREACH (id, roots) {
		const struct stored_body *root = stored_body(reader, *id);
		struct no_data gap = gap_hiding_root(reader, build, root);

		if (gap.cause)
			return blame_inliner(reader, method_name(reader, root->method), gap);
	}
	return (struct no_data){ 0 };
}

static struct ids callers_of(struct inliner_search *search, struct reader *reader, int64_t build,
			     int64_t method)
{
	struct calling_bodies bodies = { 0 };

	if (!search->has_callers)
		bodies = own_calling_bodies(reader, build);
	search->has_callers = true;
	LIST_FOREACH (caller, bodies) {
		struct stored_calls calls = body_calls(reader, stored_body(reader, caller->body));

		LIST_FOREACH (call, calls) {
			struct ids *ids = map_ensure_id(&search->callers, call->site.target,
							sizeof(*ids), NULL);

			LIST_ADD(reader_arena(reader), *ids, caller->body);
		}
	}

	const struct ids *found = map_find_id(&search->callers, method);
	return found ? *found : (struct ids){ 0 };
}

static bool can_be_inlined(struct reader *reader, int64_t build, const struct stored_body *body)
{
	const struct refusal refusal = refusal_of(reader, build, 0, body->id, 0);

	return !(body->flags & BODY_NO_INLINING) && !reason_shown_by_il(&refusal);
}

/* The JIT finds overrides and lambdas by itself, and only own code has all its calls stored. */
static bool has_unlisted_callers(struct reader *reader, int64_t build,
				 const struct stored_body *body, struct ids listed)
{
	bool is_lambda = *stored_method(reader, body->method)->part && listed.count == 0;

	return is_lambda || (body->flags & BODY_VIRTUAL) || !(body->flags & BODY_OWN) ||
	       !own_coverage(reader, build, false)->is_all_known;
}

/* Adds the body's callers to the queue. */
static struct no_data gap_hiding_caller(struct inliner_search *search, struct reader *reader,
					int64_t build, const struct stored_body *body,
					struct ids *queue)
{
	struct ids callers = callers_of(search, reader, build, body->method);

	if (has_unlisted_callers(reader, build, body, callers))
		return blame_inliner(reader, "Any method", gap_hiding_unknown_code(reader, build));
	LIST_FOREACH (id, callers) {
		const struct stored_body *caller = stored_body(reader, *id);
		bool is_new;

		map_ensure_id(&search->cleared, *id, 0, &is_new);
		if (!is_new)
			continue;

		struct no_data gap = gap_hiding_own_code(reader, build, caller);

		if (gap.cause)
			return blame_inliner(reader, method_name(reader, caller->method), gap);
		LIST_ADD(reader_arena(reader), *queue, *id);
	}
	return (struct no_data){ 0 };
}

/* A compilation that was lost whole left no trace, so the IL has to say what it could inline. */
static struct no_data gap_hiding_possible_inliner(struct inliner_search *search,
						  struct reader *reader, int64_t build,
						  const struct stored_body *body)
{
	struct ids queue = { 0 };
	struct no_data gap = { 0 };

	LIST_ADD(reader_arena(reader), queue, body->id);
	for (size_t i = 0; i < queue.count && !gap.cause && !reader_stopped(reader); i++) {
		const struct stored_body *next = stored_body(reader, queue.items[i]);

		if (can_be_inlined(reader, build, next))
			gap = gap_hiding_caller(search, reader, build, next, &queue);
	}
	/* The search ended early, so it has cleared nothing. */
	if (gap.cause)
		map_free(&search->cleared);
	return gap;
}

struct no_data gap_hiding_calls(struct inliner_search *search, struct reader *reader, int64_t build,
				const struct stored_body *body)
{
	struct no_data gap = { 0 };

	if (build_recording(reader, build)->gaps.count == 0)
		return gap;
	gap = gap_hiding_own_code(reader, build, body);
	if (!gap.cause)
		gap = gap_hiding_known_inliner(reader, build, body);
	if (!gap.cause)
		gap = gap_hiding_possible_inliner(search, reader, build, body);
	return gap;
}
