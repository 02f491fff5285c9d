#include "analysis/changes/comparison.h"

#include "analysis/changes/baseline_contexts.h"
#include "analysis/changes/change.h"
#include "analysis/coverage/skipped.h"
#include "analysis/refusal.h"
#include "common/text.h"
#include "store/read/builds.h"

#include <sys/param.h>

struct comparer {
	struct reader *reader;
	struct build_pair pair;
	struct call_contexts all;
	struct change_groups groups;
	struct overlap overlap;
	unsigned modes[2]; /* bit N for enum process_mode N */
	const char *runtimes[2];
	struct map left_behind; /* refused calls that the new build's IL lacks, by callee */
	bool several_processes; /* of the new build */
};

/* Where two builds' outcomes meet: in one context, or failing that, at one site. */
struct meeting {
	const struct compared_site *site;
	const struct call_context *context; /* may be NULL */
	struct outcome *const *outcomes;
};

struct flipped_call {
	enum change_kind kind;
	enum change_cause cause;
	const struct compared_site *site;
	const struct outcome *outcomes[2];    /* BEFORE is NULL for a new call */
	const struct stored_body *callees[2]; /* one may be NULL */
	const char *reasons[2];		      /* resolved */
	int64_t guesses[2];		      /* methods, for CAUSE_GUARDED_TARGET */
};

static enum placement_kind outcome_placement(const struct outcome *outcome)
{
	return site_placement(&(struct site_tally){
		.inlined = outcome->inlined,
		.refused = outcome->refused,
		.inferred_inlined = outcome->inferred_inlined,
		.inferred_refused = outcome->inferred_refused,
	});
}

/* One exact decision of the kind that flipped is enough, whatever else the build decided. */
static bool is_inferred(const struct flipped_call *call, const struct outcome *outcome)
{
	if (call->cause != CAUSE_DISAGREEMENT && outcome->inlined > outcome->inferred_inlined)
		return false;
	return outcome_placement(outcome) == PLACEMENT_INFERRED;
}

static void add_call(struct comparer *comparer, const struct flipped_call *call)
{
	const struct stored_body *callee = call->callees[AFTER] ?: call->callees[BEFORE];
	const struct tree_node *node = &call->outcomes[AFTER]->node;
	struct change change = {
		.kind = call->kind,
		.cause = call->cause,
		.callee_name = method_name(comparer->reader, callee->method),
		.callee_file = callee->file,
		.callee_line = callee->line,
	};
	struct evidence evidence = {
		.site = node->call->site,
		.root = call->outcomes[AFTER]->root->method,
		.callee = callee->method,
		.caller_body = node->caller->id,
		.il_offset = node->call->il_offset,
		.file = call_file(node->caller, node->call),
		.position = node->call->statement.start,
		.mode = call->site->mode,
	};

	for (enum side side = BEFORE; side <= AFTER; side++) {
		const struct outcome *outcome = call->outcomes[side];

		change.il_sizes[side] = call->callees[side] ? call->callees[side]->il_size : 0;
		if (!outcome)
			continue;
		evidence.sides[side].inlined = outcome->inlined;
		evidence.sides[side].refused = outcome->refused;
		evidence.sides[side].reason = call->reasons[side];
		evidence.sides[side].guess = call->guesses[side];
		if (is_inferred(call, outcome))
			evidence.placement = PLACEMENT_INFERRED;
		evidence.nested_inlines = MAX(evidence.nested_inlines, outcome->node.inlines_below);
	}
	change_groups_add(&comparer->groups, &change, &evidence);
}

static const char *resolved_reason(struct comparer *comparer, enum side side,
				   const struct outcome *outcome)
{
	const struct tree_node *node = &outcome->node;

	if (side == BEFORE && comparer->pair.baseline)
		return outcome->stated_reason;
	return real_reason(comparer->reader, comparer->pair.builds[side], node->reason,
			   node->callee->id, node->flags);
}

static struct flip_side flip_side_of(const struct stored_body *callee,
				     const struct stored_call *call)
{
	return (struct flip_side){ callee->il_size, callee->flags, call->flags };
}

/* With profile data, a site that goes both ways under different roots may do so under any. */
static bool is_unanimous(const struct meeting *meeting, enum side side,
			 const struct outcome *inlined)
{
	const struct outcome *everywhere =
		outcome_find(meeting->site->outcomes[side], inlined->method);

	return !(meeting->site->mode == MODE_TIERED ? everywhere : inlined)->refused;
}

/* `side` is the build that inlines. */
static struct blame blame_flip(struct comparer *comparer, const struct meeting *meeting,
			       enum side side, const struct flipped_call *call)
{
	enum side other = other_side(side);
	const struct outcome *inlined = call->outcomes[side];
	const struct outcome *refused = call->outcomes[other];
	const struct stored_body *callee = call->callees[other] ?: call->callees[side];
	bool same_runtime = text_equal(comparer->runtimes[BEFORE], comparer->runtimes[AFTER]);
	bool inlinee_grew =
		meeting->context && call_context_root(meeting->context)->inlinee_grew[other];
	const struct flip flip = {
		.inlined = flip_side_of(inlined->node.callee, inlined->node.call),
		.refused = flip_side_of(callee, refused->node.call),
		.reason = call->reasons[other],
		.runtime = comparer->runtimes[other],
		.profiled = meeting->site->mode == MODE_TIERED,
		.guarded = inlined->node.flags & NODE_GUARDED,
		.unanimous = is_unanimous(meeting, side, inlined),
		.root_changed = inlined->root->il_size != refused->root->il_size || inlinee_grew,
		.caller_changed = inlined->node.caller->il_size != refused->node.caller->il_size,
		.code_identical = same_runtime && callee == inlined->node.callee &&
				  inlined->node.caller == refused->node.caller &&
				  inlined->root == refused->root,
		.same_guess = refused->method == inlined->method,
		.sizes_may_be_old = comparer->pair.baseline != NULL,
		.other_runtime = same_runtime ? NULL : comparer->runtimes[side],
		.in_framework.callee = body_is_in_framework(comparer->reader, inlined->node.callee),
		.in_framework.caller = body_is_in_framework(comparer->reader, inlined->node.caller),
		.in_framework.root =
			body_is_in_framework(comparer->reader, inlined->root) && !inlinee_grew,
	};
	struct blame blame = flip_blame(&flip);

	if (blame.cause == CAUSE_DISAGREEMENT && !inlined->refused)
		blame.cause = CAUSE_PROFILE;
	return blame;
}

/*
 * Adding or removing a call renumbers the later calls to the same method, so that one of them can
 * seem to flip. It has only if the other build inlines fewer of them.
 */
static bool is_renumbering(struct comparer *comparer, const struct meeting *meeting, enum side side,
			   const struct tree_node *node)
{
	int calls = pair_count_calls(&comparer->pair, side, node);
	int other_calls = pair_count_other_calls(&comparer->pair, side, node);
	int inlines[2] = { 0 };
	int refusals[2] = { 0 };

	if (!meeting->context || other_calls < 0 || other_calls == calls)
		return false;
	for (int nth = 1; nth <= calls || nth <= other_calls; nth++) {
		const struct call_context *sibling =
			call_context_sibling(&comparer->all, meeting->context, nth);

		for (enum side each = BEFORE; sibling && each <= AFTER; each++) {
			if (outcomes_inline(sibling->outcomes[each]))
				inlines[each]++;
			else if (sibling->outcomes[each])
				refusals[each]++;
		}
	}
	return inlines[other_side(side)] >= inlines[side] ||
	       refusals[other_side(side)] <= refusals[side];
}

/* What a build did instead of inlining a method: its refusal, any refusal, or another guess. */
static const struct outcome *alternative_to(const struct outcome *outcomes, int64_t method)
{
	const struct outcome *same = outcome_find(outcomes, method);

	if (same)
		return same;
	for (const struct outcome *outcome = outcomes; outcome; outcome = outcome->next)
		if (!outcome->inlined)
			return outcome;
	return outcomes;
}

/* A target that `side` guessed and the other build did not, at best an inlined one; else 0. */
static int64_t own_guess(const struct meeting *meeting, enum side side)
{
	int64_t refused_guess = 0;

	for (const struct outcome *outcome = meeting->outcomes[side]; outcome;
	     outcome = outcome->next) {
		const struct outcome *same =
			outcome_find(meeting->outcomes[other_side(side)], outcome->method);
		int64_t method = outcome->node.callee->method;

		if (outcome->inlined && !(same && same->inlined))
			return method;
		if (!same && method != outcome->node.call->site.target)
			refused_guess = method;
	}
	return refused_guess;
}

/* Reports a callee that only `side` inlines. Returns whether that made a change. */
static bool report_flip(struct comparer *comparer, const struct meeting *meeting, enum side side,
			const struct outcome *inlined, bool allow_drift)
{
	enum side other = other_side(side);
	const struct outcome *refused = alternative_to(meeting->outcomes[other], inlined->method);
	struct flipped_call call = { .site = meeting->site, .kind = CHANGE_DRIFT };
	struct blame blame;

	call.outcomes[side] = inlined;
	call.outcomes[other] = refused;
	call.callees[side] = inlined->node.callee;
	call.callees[other] =
		refused->method == inlined->method
			? refused->node.callee
			: pair_counterpart(&comparer->pair, side, inlined->node.callee);
	call.reasons[other] = resolved_reason(comparer, other, refused);
	blame = blame_flip(comparer, meeting, side, &call);
	if (!blame.certain) {
		bool callee_replaced = refused->inlined && !(inlined->node.flags & NODE_GUARDED) &&
				       !(refused->node.flags & NODE_GUARDED);

		if (!meeting->context || callee_replaced || (!blame.explained && !allow_drift) ||
		    is_renumbering(comparer, meeting, side, &inlined->node))
			return false;
	}
	call.cause = refused->inlined && !blame.explained ? CAUSE_GUARDED_TARGET : blame.cause;
	if (call.cause == CAUSE_GUARDED_TARGET) {
		call.guesses[side] = inlined->node.callee->method;
		call.guesses[other] = own_guess(meeting, other);
	}
	if (blame.explained)
		call.kind = side == BEFORE ? CHANGE_REGRESSION : CHANGE_IMPROVEMENT;
	add_call(comparer, &call);
	return true;
}

/* Both builds inline the callee here, though perhaps not always. */
static void report_disagreement(struct comparer *comparer, const struct meeting *meeting,
				const struct outcome *before, const struct outcome *after)
{
	if (!meeting->context || (!before->refused && !after->refused))
		return;
	/* Within one process these are instantiations of a generic method, which look alike. */
	if (before->refused && after->refused && !comparer->several_processes)
		return;
	add_call(comparer, &(struct flipped_call){
				   .kind = CHANGE_DRIFT,
				   .cause = CAUSE_DISAGREEMENT,
				   .site = meeting->site,
				   .outcomes = { before, after },
				   .callees = { before->node.callee, after->node.callee },
			   });
}

static void compare_outcomes(struct comparer *comparer, const struct meeting *meeting)
{
	bool reported = false;

	if (!meeting->outcomes[BEFORE] || !meeting->outcomes[AFTER])
		return;
	for (const struct outcome *old = meeting->outcomes[BEFORE]; old; old = old->next) {
		const struct outcome *now = outcome_find(meeting->outcomes[AFTER], old->method);

		if (old->inlined && now && now->inlined)
			report_disagreement(comparer, meeting, old, now);
		else if (old->inlined)
			reported |= report_flip(comparer, meeting, BEFORE, old, true);
	}
	for (const struct outcome *now = meeting->outcomes[AFTER]; now; now = now->next) {
		const struct outcome *old = outcome_find(meeting->outcomes[BEFORE], now->method);

		if (now->inlined && !(old && old->inlined))
			report_flip(comparer, meeting, AFTER, now, !reported);
	}
}

static void report_flips(struct comparer *comparer)
{
	for (const struct call_context *context = comparer->all.first; context;
	     context = context->next)
		compare_outcomes(comparer,
				 &(struct meeting){ context->site, context, context->outcomes });
	MAP_FOREACH (struct compared_site, site, &comparer->all.sites) {
		if (!site->shares_context)
			compare_outcomes(comparer, &(struct meeting){ site, NULL, site->outcomes });
	}
}

/* Tells a callee again after its call moved. A renamed one is known by its size and flags. */
static int *left_behind_count(struct comparer *comparer, enum side side,
			      const struct stored_body *callee)
{
	int64_t key[] = { 0, callee->il_size, callee->flags & BASELINE_BODY_FLAGS };

	if (!pair_method_is_missing(&comparer->pair, side, callee)) {
		key[0] = pair_method(&comparer->pair, side, callee);
		key[1] = key[2] = 0;
	}
	return map_ensure(&comparer->left_behind, key, sizeof(key), sizeof(int), NULL);
}

static void note_mode(struct comparer *comparer, const struct compared_site *site)
{
	for (enum side side = BEFORE; side <= AFTER; side++)
		if (site->outcomes[side])
			comparer->modes[side] |= 1U << site->mode;
}

static void count_site(struct comparer *comparer, const struct compared_site *site)
{
	unsigned common_modes = comparer->modes[BEFORE] & comparer->modes[AFTER];
	bool in_both = site->outcomes[BEFORE] && site->outcomes[AFTER];

	if (common_modes && !(common_modes & 1U << site->mode))
		return;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const struct outcome *outcome = site->outcomes[side];

		if (!outcome || !(outcome->node.caller->flags & BODY_OWN))
			continue;
		if (in_both || !pair_call_is_missing(&comparer->pair, side, &outcome->node))
			comparer->overlap.sites[side]++;
		else if (side == BEFORE && outcome->refused)
			(*left_behind_count(comparer, side, outcome->node.callee))++;
		if (in_both && side == BEFORE)
			comparer->overlap.compared++;
	}
}

static bool is_new_refusal(struct comparer *comparer, const struct compared_site *site)
{
	const struct tree_node *node = &site->outcomes[AFTER]->node;
	struct flip_side refused = flip_side_of(node->callee, node->call);
	int *left_behind;

	if (outcomes_inline(site->outcomes[AFTER]) || (node->flags & NODE_UNNAMED_GUESS) ||
	    !(node->caller->flags & node->callee->flags & BODY_OWN) ||
	    !pair_call_is_missing(&comparer->pair, AFTER, node) ||
	    !flip_is_new_refusal(resolved_reason(comparer, AFTER, site->outcomes[AFTER]), &refused))
		return false;
	/* A call that moved, into a renamed method or a renumbered lambda, is not new. */
	left_behind = left_behind_count(comparer, AFTER, node->callee);
	return (*left_behind)-- <= 0;
}

static void report_new_refusals(struct comparer *comparer)
{
	unsigned old_modes = comparer->modes[BEFORE];
	AUTO_MAP struct map new_sites = { 0 };

	MAP_FOREACH (struct compared_site, site, &comparer->all.sites) {
		if (!site->outcomes[BEFORE] && (old_modes & 1U << site->mode) &&
		    is_new_refusal(comparer, site))
			map_ensure_id(&new_sites, (uintptr_t)site, 1, NULL);
	}
	for (const struct call_context *context = comparer->all.first; context;
	     context = context->next) {
		const struct outcome *after = context->outcomes[AFTER];
		struct flipped_call call = { .kind = CHANGE_NEW_REFUSAL, .cause = CAUSE_NEW_CALL };

		if (!after || context->site->outcomes[BEFORE] ||
		    !map_find_id(&new_sites, (uintptr_t)context->site))
			continue;
		call.site = context->site;
		call.outcomes[AFTER] = after;
		call.callees[BEFORE] = pair_counterpart(&comparer->pair, AFTER, after->node.callee);
		call.callees[AFTER] = after->node.callee;
		call.reasons[AFTER] = resolved_reason(comparer, AFTER, after);
		add_call(comparer, &call);
	}
}

static const char *first_mode_name(unsigned modes)
{
	return mode_names[MIN(__builtin_ctz(modes), MODE_ANALYZE)];
}

static const char *warning(const struct comparer *comparer)
{
	const unsigned *modes = comparer->modes;
	const char *debug =
		own_debug_assembly(comparer->reader, comparer->pair.builds[AFTER])
			?: own_debug_assembly(comparer->reader, comparer->pair.builds[BEFORE]);

	if (modes[BEFORE] && modes[AFTER] && !(modes[BEFORE] & modes[AFTER]))
		return arena_printf(comparer->groups.arena,
				    "Not comparable: the %s in mode %s and the new one in "
				    "mode %s. Record both the same way.",
				    comparer->pair.baseline ? "baseline is of a build"
							    : "old build ran",
				    first_mode_name(modes[BEFORE]), first_mode_name(modes[AFTER]));
	if (debug && !overlap_is_warm(&comparer->overlap, WARM_SHARE))
		return arena_printf(comparer->groups.arena,
				    "Not comparable: %s is a Debug build, in which the JIT inlines "
				    "nothing. Build with -c Release.",
				    debug);
	if (comparer->overlap.sites[BEFORE] == 0)
		return "Not warm: the old build has no optimised own code that the new one shares.";
	if (!overlap_is_warm(&comparer->overlap, WARM_SHARE))
		return "Not warm: the new build has optimised too little of what the old one did, "
		       "so changes may be missing. Give it more load.";
	if (!overlap_has_baseline(&comparer->overlap, WARM_SHARE))
		return "The old build optimised little of what the new one has, so changes may be "
		       "missing.";
	return NULL;
}

/* Its contexts are loaded. It frees the comparer. */
static void compare(struct comparer *comparer, struct comparison *result)
{
	bool is_same_build = comparer->pair.builds[BEFORE] == comparer->pair.builds[AFTER];

	/* A build's processes may disagree, but that is no change. */
	if (!is_same_build)
		report_flips(comparer);
	MAP_FOREACH (struct compared_site, site, &comparer->all.sites)
		note_mode(comparer, site);
	MAP_FOREACH (struct compared_site, site, &comparer->all.sites)
		count_site(comparer, site);
	report_new_refusals(comparer);

	result->changes = comparer->groups.changes;
	result->overlap = comparer->overlap;
	result->warning = is_same_build ? NULL : warning(comparer);
	change_groups_free(&comparer->groups);
	map_free(&comparer->left_behind);
	call_contexts_free(&comparer->all);
	build_pair_free(&comparer->pair);
}

static void compare_builds(struct reader *reader, const struct analysis_job *job,
			   struct analysis *analysis)
{
	struct comparer comparer = {
		.reader = reader,
		.pair = build_pair_load(reader, job->builds),
		.groups.arena = &analysis->arena,
		.runtimes = { stored_build(reader, job->builds[BEFORE])->runtime,
			      stored_build(reader, job->builds[AFTER])->runtime },
		.several_processes = count_processes_of(reader, job->builds[AFTER]) > 1,
	};

	call_contexts_load(&comparer.all, &comparer.pair, job->own);
	compare(&comparer, (struct comparison *)analysis);
}

struct baseline_job {
	struct analysis_job base;
	const struct baseline *baseline;
};

static void compare_with_baseline(struct reader *reader, const struct analysis_job *job,
				  struct analysis *analysis)
{
	const struct baseline *baseline = ((const struct baseline_job *)job)->baseline;
	const int64_t builds[] = { 0, job->builds[0] };
	struct baseline_code code = { 0 };
	struct comparer comparer = {
		.reader = reader,
		.pair = build_pair_load(reader, builds),
		.groups.arena = &analysis->arena,
		.runtimes = { baseline->runtime, stored_build(reader, builds[AFTER])->runtime },
	};

	baseline_code_load(&code, reader, baseline, builds[AFTER]);
	comparer.pair.baseline = &code;
	call_contexts_load(&comparer.all, &comparer.pair, true);
	baseline_contexts_add(&comparer.all, &code);
	compare(&comparer, (struct comparison *)analysis);
	baseline_code_free(&code);
}

const struct comparison *comparison_with_baseline(struct reader *reader,
						  const struct baseline *baseline, int64_t build)
{
	const struct baseline_job job = {
		.base = { .name = "changes since a baseline",
			  .builds = { build },
			  .stamp = baseline->hash,
			  .own = true,
			  .fresh = true,
			  .size = sizeof(struct comparison),
			  .run = compare_with_baseline },
		.baseline = baseline,
	};

	return (const struct comparison *)analysis_get(reader, &job.base);
}

const struct comparison *comparison_get(struct reader *reader, int64_t before, int64_t after,
					bool own, bool fresh)
{
	const struct analysis_job job = {
		.name = "changes",
		.builds = { before, after },
		.own = own,
		.fresh = fresh,
		.size = sizeof(struct comparison),
		.run = compare_builds,
	};

	return (const struct comparison *)analysis_get(reader, &job);
}
