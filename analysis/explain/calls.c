#include "analysis/explain/calls.h"

#include "analysis/coverage/coverage.h"
#include "analysis/trust.h"
#include "common/text.h"
#include "store/read/builds.h"

#include <inttypes.h>
#include <sys/param.h>

/* A much-used framework method is inlined in very many trees, which all say much the same. */
#define DECISIONS_READ_MAX 20000

const char *const call_marks[] = { "call", "statement", NULL };
const char *const call_verdicts[] = { "inlined",   "refused",	 "mixed", "guarded",
				      "intrinsic", "unreported", "tier0", NULL };

static const char guarded_advice[] =
	"Inlined behind a check, only for the targets listed. Any other target takes a normal "
	"call, and the runtime does not say how often that happens.";

void explainer_free(struct explainer *explainer)
{
	locator_free(&explainer->locator);
}

struct decision_groups group_decisions(struct reader *reader, struct final_decisions decisions,
				       unsigned by)
{
	struct decision_groups groups = { 0 };
	AUTO_MAP struct map by_key = { 0 };

	LIST_FOREACH (decision, decisions) {
		const int64_t key[] = { by & SAME_CALL ? decision->caller : 0,
					by & SAME_CALL ? decision->il_offset : 0,
					by & SAME_CALLEE ? decision->callee : 0,
					by & SAME_REASON ? decision->reason : 0 };
		bool added;
		struct decision_group *group =
			map_ensure(&by_key, key, sizeof(key), sizeof(*group), &added);

		if (added)
			group->first = *decision;
		group->first.ordinal = MIN(group->first.ordinal, decision->ordinal);
		site_tally_add(&group->tally, decision->reason, decision->flags);
		if (decision->reason && !group->refusal.reason)
			group->refusal = *decision;
	}
	MAP_FOREACH (struct decision_group, group, &by_key)
		LIST_ADD(reader_arena(reader), groups, *group);
	return groups;
}

static void add_position(struct explainer *explainer, const struct stored_body *body,
			 const struct stored_call *stored, struct explained_call *call)
{
	struct extent own = locate_call(&explainer->locator, explainer->reader, body, stored);
	bool exact = own.start.line > 0;

	call->file = exact ? call_file(body, stored) : stored->file;
	call->extent = exact ? own : stored->statement;
	if (call->extent.start.line > 0)
		call->mark = exact ? "call" : "statement";
}

static void add_refusal(struct explainer *explainer, const struct refused_site *site,
			struct explained_call *call)
{
	struct reader *reader = explainer->reader;
	const struct prescription prescription = prescribe(&explainer->locator, reader, site);
	const struct refusal *refusal = &prescription.refusal;
	const struct site_tally *tally = &call->tally;
	bool hidden = tally->reason == CACHED_REASON_ID;

	call->advice = advise(&explainer->locator, reader, site, &prescription);
	if (tally->inlined > 0)
		call->advice.text = arena_printf(
			reader_arena(reader),
			"Inlined in %" PRId64 " of %" PRId64
			" decisions; the verdict depends on the root or on the target. %s",
			tally->inlined, tally->inlined + tally->refused, call->advice.text);
	call->real_reason = reason_resolve(refusal);
	call->trust = trust_in_decision(reader, site->build, refusal);
	call->actionable = is_actionable(&prescription);
	if (refusal->of_unnamed_guess)
		call->callee_il_size = NO_VALUE;
	/* A callee that could not be read may be marked NoInlining, for all we know. */
	if (!hidden || refusal->callee_il_size > 0 || refusal->first_reason)
		call->cached = hidden && !(refusal->callee_flags & BODY_NO_INLINING);
}

static const char *advise_on_guards(struct reader *reader, const struct site_tally *tally)
{
	if (tally->guarded == tally->inlined)
		return guarded_advice;
	return arena_printf(reader_arena(reader),
			    "%s In %" PRId64 " of %" PRId64
			    " decisions the target was certain, and needed no check.",
			    guarded_advice, tally->inlined - tally->guarded, tally->inlined);
}

static void add_silence(struct reader *reader, int64_t build, int64_t body,
			const struct stored_call *stored, struct explained_call *call)
{
	call->placement = PLACEMENT_EXACT;
	call->origin = stored_build(reader, build)->origin;
	call->trust = trust_in_silence(reader, build);
	if (call_is_before_osr_code(reader, build, stored_body(reader, body), stored)) {
		call->verdict = "tier0";
		call->advice.text =
			why_no_verdict_on_call(reader, build, stored_body(reader, body)).detail;
	} else if (stored->flags & CALL_INTRINSIC) {
		call->verdict = "intrinsic";
		call->advice.text = "The JIT knows this method, and reported no decision: it makes "
				    "instructions of such a call itself.";
	} else {
		call->verdict = "unreported";
		call->advice.text =
			"The JIT reported nothing here. It may have removed the branch as dead, "
			"expanded the call itself, or left it out of the part that it optimised.";
	}
}

/* The body that the JIT decided on, or else this build's body of the method that the IL names. */
static const struct stored_body *callee_of(struct reader *reader, int64_t build, int64_t decided_on,
					   int64_t target)
{
	const struct stored_body *named =
		decided_on ? NULL : sole_body_in_build(reader, build, target);

	return named ?: stored_body(reader, decided_on);
}

static struct explained_call describe_group(struct explainer *explainer, int64_t build,
					    const struct decision_group *group)
{
	struct reader *reader = explainer->reader;
	const struct stored_body *caller = stored_body(reader, group->first.caller);
	const struct stored_call unplaced = { .site.caller = caller->method };
	const struct stored_call *stored =
		call_at(reader, caller, group->first.il_offset) ?: &unplaced;
	const struct stored_body *callee =
		callee_of(reader, build, group->first.callee, stored->site.target);
	enum verdict verdict = site_verdict(&group->tally);
	bool jit_added = group->first.flags & NODE_ADDED;
	struct explained_call call = {
		.site = stored->site,
		.callee = stored->site.target ?: callee->method,
		.il_offset = jit_added ? NO_VALUE : group->first.il_offset,
		.jit_added = jit_added,
		.verdict = verdict == VERDICT_NONE ? NULL : verdict_names[verdict],
		.origin =
			verdict == VERDICT_NONE ? ORIGIN_NONE : stored_build(reader, build)->origin,
		.placement = group->first.il_offset == NO_VALUE ? PLACEMENT_UNPLACED
								: site_placement(&group->tally),
		.tally = group->tally,
		.callee_il_size = callee->il_size,
		.cached = NO_VALUE,
		.actionable = NO_VALUE,
		.cpu = sites_cpu_share(reader, build, &stored->site, 1),
	};

	add_position(explainer, caller, stored, &call);
	if (verdict != VERDICT_NONE)
		call.trust = trust_in_decision(reader, build, &(struct refusal){ 0 });
	/* Without samples, only a call that is known to remain in the code has a share of 0. */
	if (call.cpu.shared_by == 0 && (call.tally.refused == 0 || stored == &unplaced))
		call.cpu = cpu_share_of((struct site_samples){ 0 }, 0);
	if (call.tally.reason) {
		const struct refused_site site = {
			.build = build,
			.tree = group->refusal.tree,
			.caller = caller,
			.call = stored,
			.callee = callee,
			.reason = call.tally.reason,
			.node_flags = group->refusal.flags,
		};

		add_refusal(explainer, &site, &call);
	} else if (verdict == VERDICT_GUARDED) {
		call.advice.text = advise_on_guards(reader, &call.tally);
	}
	return call;
}

/* Takes the site's tally, and the refusal that speaks for the site in every list. */
static void speak_for_site(struct reader *reader, int64_t build, const struct site_key *site,
			   struct site_tally tally, struct decision_group *group)
{
	group->tally = tally;
	if (!tally.reason)
		return;
	group->refusal = telling_refusal(reader, build, site, tally.reason);
	group->first.callee = group->refusal.callee;
}

struct explained_call explain_group(struct explainer *explainer, int64_t build,
				    const struct decision_group *group)
{
	struct reader *reader = explainer->reader;
	const struct stored_call *call =
		call_at(reader, stored_body(reader, group->first.caller), group->first.il_offset);
	struct decision_group shown = *group;

	if (call && group->tally.refused > 0) {
		struct site_tally whole = stored_tally(reader, build, &call->site);

		if (whole.inlined == group->tally.inlined && whole.refused == group->tally.refused)
			speak_for_site(reader, build, &call->site, whole, &shown);
	}
	return describe_group(explainer, build, &shown);
}

/* By call, and there the most frequent first. */
static int compare_outcomes(const void *a, const void *b)
{
	const struct decision_group *left = a;
	const struct decision_group *right = b;
	int64_t left_count = left->tally.inlined + left->tally.refused;
	int64_t right_count = right->tally.inlined + right->tally.refused;

	return COMPARE(left->first.il_offset, right->first.il_offset)
		       ?: COMPARE(right_count, left_count)
		       ?: COMPARE(left->first.callee, right->first.callee);
}

/* The JIT may name another method than the IL does: an override, or a delegate's target. */
static struct explained_call explain_call(struct explainer *explainer, int64_t build, int64_t body,
					  const struct stored_call *stored,
					  struct decision_groups outcomes)
{
	struct reader *reader = explainer->reader;
	struct decision_group all = { .first = { .caller = body, .il_offset = stored->il_offset } };
	struct texts targets = { 0 };

	LIST_FOREACH (outcome, outcomes) {
		int64_t callee = stored_body(reader, outcome->first.callee)->method;

		if (all.first.callee == 0)
			all.first.callee = outcome->first.callee;
		if (outcome->tally.inlined > 0 && callee != stored->site.target)
			LIST_ADD(reader_arena(reader), targets, method_name(reader, callee));
	}
	speak_for_site(reader, build, &stored->site, stored_tally(reader, build, &stored->site),
		       &all);

	struct explained_call call = describe_group(explainer, build, &all);
	call.targets = targets;
	return call;
}

/* Takes those of one call off the front of the sorted outcomes. */
static struct decision_groups take_outcomes(struct decision_groups *outcomes, int il_offset)
{
	struct decision_groups taken = { 0 };

	for (; outcomes->count > 0 && outcomes->items->first.il_offset <= il_offset;
	     outcomes->items++, outcomes->count--) {
		if (outcomes->items->first.il_offset == il_offset && taken.count++ == 0)
			taken.items = outcomes->items;
	}
	return taken;
}

/* An inferred decision may belong to another call to the same method, which then only seems silent.
 */
static void doubt_silent_rivals(struct explained_calls calls)
{
	AUTO_MAP struct map in_doubt = { 0 };

	LIST_FOREACH (call, calls) {
		if (call->placement == PLACEMENT_INFERRED)
			map_ensure_id(&in_doubt, call->callee, 1, NULL);
	}
	LIST_FOREACH (call, calls) {
		bool is_silent = text_equal(call->verdict, "intrinsic") ||
				 text_equal(call->verdict, "unreported");

		if (is_silent && map_find_id(&in_doubt, call->callee))
			call->placement = PLACEMENT_INFERRED;
	}
}

struct explained_calls explain_calls(struct explainer *explainer, int64_t build, int64_t body)
{
	struct reader *reader = explainer->reader;
	struct stored_calls stored_calls = body_calls(reader, stored_body(reader, body));
	bool optimized = stored_calls.count > 0 &&
			 body_is_optimized(reader, build, stored_body(reader, body));
	struct final_decisions decisions = { 0 };
	struct explained_calls calls = { 0 };

	if (optimized)
		decisions = final_decisions(reader, build, ROLE_CALLER, body, DECISIONS_READ_MAX);

	struct decision_groups outcomes =
		group_decisions(reader, decisions, SAME_CALL | SAME_CALLEE | SAME_REASON);
	LIST_SORT(outcomes, compare_outcomes);
	LIST_FOREACH (stored, stored_calls) {
		struct explained_call call =
			explain_call(explainer, build, body, stored,
				     take_outcomes(&outcomes, stored->il_offset));

		if (optimized && !call.verdict)
			add_silence(reader, build, body, stored, &call);
		LIST_ADD(reader_arena(reader), calls, call);
	}
	doubt_silent_rivals(calls);
	return calls;
}

static int compare_offset(const void *offset, const void *call)
{
	return COMPARE(*(const int64_t *)offset, ((const struct explained_call *)call)->il_offset);
}

const struct explained_call *explained_call_at(struct explained_calls calls, int64_t il_offset)
{
	if (calls.count == 0)
		return NULL;
	return bsearch(&il_offset, calls.items, calls.count, sizeof(*calls.items), compare_offset);
}
