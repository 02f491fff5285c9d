/*
 * Any change but drift has a cause that shows in a method's size, attributes or calls, or in the
 * runtime's version. So code that can inline no such method has no change to hide.
 */
#include "analysis/changes/exposure.h"

#include "analysis/changes/build_pair.h"
#include "common/text.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"
#include "store/read/recording.h"

/* No JIT inlines deeper. */
#define INLINE_DEPTH_MAX 20
/* These say what we stored of a body, and not what it is. */
#define BOOKKEEPING_FLAGS ((unsigned)BODY_CALLS_LISTED)

/* A call in the new build's own code. */
struct edge {
	const struct stored_body *caller;
	const struct stored_body *callee; /* NULL if it may lead to any override */
};

struct survey {
	struct reader *reader;
	struct exposure *result;
	struct build_pair pair;
	enum side side; /* whose trees are being visited */
	bool runtime_changed;
	struct map listed_roots;
	struct LIST_OF(struct edge) edges;
	struct SIDE_TABLE_OF(bool) reaches_edit;
	bool override_reaches_edit;
};

static bool calls_differ(struct reader *reader, const struct stored_body *one,
			 const struct stored_body *other)
{
	struct stored_calls these = body_calls(reader, one);
	struct stored_calls those = body_calls(reader, other);

	if (!(one->flags & other->flags & BODY_CALLS_LISTED))
		return true;
	for (size_t i = 0; i < these.count && i < those.count; i++) {
		if (these.items[i].site.target != those.items[i].site.target ||
		    these.items[i].flags != those.items[i].flags)
			return true;
	}
	return these.count != those.count;
}

static bool is_edited(struct survey *survey, enum side side, const struct stored_body *body)
{
	if (body_is_in_framework(survey->reader, body))
		return survey->runtime_changed;

	const struct stored_body *other = pair_counterpart(&survey->pair, side, body);

	if (other == body)
		return false;
	return !other || other->il_size != body->il_size ||
	       ((other->flags ^ body->flags) & ~BOOKKEEPING_FLAGS) ||
	       calls_differ(survey->reader, body, other);
}

static bool is_never_inlined(struct survey *survey, enum side side, const struct stored_body *body)
{
	const struct stored_body *other = pair_counterpart(&survey->pair, side, body);

	return (body->flags & BODY_NO_INLINING) && (!other || (other->flags & BODY_NO_INLINING));
}

static bool tree_holds_edit(struct survey *survey, const struct stored_tree *tree)
{
	if (survey->runtime_changed || is_edited(survey, survey->side, tree->root))
		return true;
	LIST_FOREACH (node, tree->nodes) {
		if (!is_never_inlined(survey, survey->side, node->callee) &&
		    is_edited(survey, survey->side, node->callee))
			return true;
	}
	return false;
}

/* By its own code, or where it is inlined. OSR code leaves out the calls before its loop. */
static bool is_judged(struct survey *survey, enum side side, const struct stored_body *body)
{
	int64_t build = survey->pair.builds[side];
	enum root_code code = body_root_code(survey->reader, build, body->id);

	return code == ROOT_HAS_NONE ? body_is_optimized(survey->reader, build, body)
				     : code == ROOT_HAS_WHOLE;
}

static void add_root(struct survey *survey, struct exposed_root root)
{
	LIST_ADD(&survey->result->base.arena, survey->result->roots, root);
}

/* One build's tree shows all that the other's could differ in. */
static void see_tree(const struct stored_tree *tree, struct arena *scratch, void *context)
{
	struct survey *survey = context;
	enum side other = other_side(survey->side);
	const struct stored_body *counterpart =
		pair_caller_counterpart(&survey->pair, survey->side, tree->root);
	const int64_t key[] = { survey->side, tree->root->id };
	struct exposed_root root = { .kinds = GATED_KINDS };

	(void)scratch;
	if (map_find(&survey->listed_roots, key, sizeof(key)))
		return;
	if (counterpart ? is_judged(survey, other, counterpart)
			: pair_method_is_missing(&survey->pair, survey->side, tree->root))
		return;
	if (!tree_holds_edit(survey, tree))
		return;
	map_ensure(&survey->listed_roots, key, sizeof(key), 1, NULL);
	root.bodies[other] = counterpart ? counterpart->id : 0;
	root.is_unseen[other] = true;
	/* A new refusal is found in the new build alone. */
	if (other == BEFORE)
		root.kinds &= ~(1U << CHANGE_NEW_REFUSAL);
	add_root(survey, root);
}

/* True if it is news. */
static bool mark_reach(struct survey *survey, const struct stored_body *body)
{
	bool *reaches = SIDE_TABLE_AT(survey->reaches_edit, body->index);

	if (*reaches)
		return false;
	*reaches = true;
	survey->override_reaches_edit |= (body->flags & BODY_VIRTUAL) != 0;
	return true;
}

static void add_edges(struct survey *survey, const struct stored_body *caller,
		      const struct stored_call *call)
{
	struct arena *arena = reader_arena(survey->reader);
	const struct stored_body *callee =
		body_in_build(survey->reader, survey->pair.builds[AFTER], call->site.target);

	if (callee && is_never_inlined(survey, AFTER, callee))
		return;
	if (callee && (callee->flags & BODY_OWN))
		LIST_ADD(arena, survey->edges, (struct edge){ caller, callee });
	else if ((call->flags & CALL_DELEGATE) || (callee && is_edited(survey, AFTER, callee)))
		mark_reach(survey, caller);
	/* A library's method may call back into own code. */
	if (!callee || !(callee->flags & BODY_OWN) || (call->flags & CALL_VIRTUAL))
		LIST_ADD(arena, survey->edges, (struct edge){ caller, NULL });
}

static void spread_reach(struct survey *survey)
{
	bool has_news = true;

	for (int depth = 0; has_news && depth < INLINE_DEPTH_MAX; depth++) {
		has_news = false;
		LIST_FOREACH (edge, survey->edges) {
			if (edge->callee ? *SIDE_TABLE_AT(survey->reaches_edit, edge->callee->index)
					 : survey->override_reaches_edit)
				has_news |= mark_reach(survey, edge->caller);
		}
	}
}

static bool gained_own_call(struct survey *survey, const struct stored_body *body,
			    const struct stored_body *old)
{
	struct stored_calls calls = body_calls(survey->reader, body);

	LIST_FOREACH (call, calls) {
		if (old && count_calls(survey->reader, old, call->site.target) >= call->site.nth)
			continue;

		const struct stored_body *callee = body_in_build(
			survey->reader, survey->pair.builds[AFTER], call->site.target);

		if (callee && (callee->flags & BODY_OWN) && !(callee->flags & BODY_NO_INLINING))
			return true;
	}
	return false;
}

/* Where neither build has a tree, the IL has to say what the method could inline. */
static void see_method(struct survey *survey, const struct stored_body *body)
{
	if (!*SIDE_TABLE_AT(survey->reaches_edit, body->index) ||
	    body_calls(survey->reader, body).count == 0 || is_judged(survey, AFTER, body))
		return;

	const struct stored_body *old = pair_caller_counterpart(&survey->pair, AFTER, body);

	if (old)
		add_root(survey, (struct exposed_root){
					 { old->id, body->id }, { true, true }, GATED_KINDS });
	if (old != body && gained_own_call(survey, body, old))
		add_root(survey, (struct exposed_root){ .bodies[AFTER] = body->id,
							.is_unseen[AFTER] = true,
							.kinds = 1U << CHANGE_NEW_REFUSAL });
}

static void see_methods(struct survey *survey)
{
	struct reader *reader = survey->reader;
	struct ids methods = own_bodies(reader, survey->pair.builds[AFTER]);

	LIST_FOREACH (id, methods) {
		const struct stored_body *body = stored_body(reader, *id);
		struct stored_calls calls = body_calls(reader, body);

		if (survey->runtime_changed || is_edited(survey, AFTER, body)) {
			mark_reach(survey, body);
			continue;
		}
		LIST_FOREACH (call, calls)
			add_edges(survey, body, call);
	}
	spread_reach(survey);
	LIST_FOREACH (id, methods)
		see_method(survey, stored_body(reader, *id));
}

static void survey_builds(struct reader *reader, const struct analysis_job *job,
			  struct analysis *result)
{
	struct survey survey = {
		.reader = reader,
		.result = (struct exposure *)result,
		.pair = build_pair_load(reader, job->builds),
		.runtime_changed = !text_equal(stored_build(reader, job->builds[BEFORE])->runtime,
					       stored_build(reader, job->builds[AFTER])->runtime),
	};

	for (survey.side = BEFORE; survey.side <= AFTER; survey.side++)
		visit_final_trees(reader, job->builds[survey.side], job->own, see_tree, &survey);
	see_methods(&survey);
	free(survey.reaches_edit.items);
	map_free(&survey.listed_roots);
	build_pair_free(&survey.pair);
}

const struct exposure *exposure_get(struct reader *reader, const int64_t builds[2], bool own,
				    bool fresh)
{
	const struct analysis_job job = {
		.name = "exposure",
		.builds = { builds[BEFORE], builds[AFTER] },
		.own = own,
		.fresh = fresh,
		.size = sizeof(struct exposure),
		.run = survey_builds,
	};

	return (const struct exposure *)analysis_get(reader, &job);
}
