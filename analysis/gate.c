#include "analysis/gate.h"

#include "analysis/coverage/inliners.h"
#include "analysis/refusal.h"
#include "common/map.h"
#include "common/text.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"

const char *const gate_verdict_names[] = { "inlined",	    "refused",	"mixed", "unreported",
					   "not_optimized", "unplaced", NULL };

struct checker {
	struct reader *reader;
	int64_t build;
	const struct method_set *callers;
	const struct method_set *callees;
	bool callees_are_own;
	struct map callee_names; /* without their types; filled on first use */
	struct inliner_search inliners;
	struct gate_calls found;
};

/* What the final code did with one call. */
struct outcome {
	bool names_callee; /* an override or a delegate's target was the callee */
	bool listed;
	struct site_tally tally;
	const struct final_decision *telling; /* the refusal that gave the tally its reason */
};

/* A rule that names an override is about that alone; any other is about the whole call site. */
static void count_decision(const struct checker *checker, const struct final_decision *decision,
			   const struct stored_call *call, struct outcome *outcome)
{
	int64_t callee = stored_body(checker->reader, decision->callee)->method;
	bool names_callee = method_set_contains(checker->callees, callee);
	int64_t earlier_reason = outcome->tally.reason;

	outcome->names_callee |= names_callee;
	if (names_callee || method_set_contains(checker->callees, call->site.target))
		site_tally_add(&outcome->tally, decision->reason, decision->flags);
	if (outcome->tally.reason != earlier_reason)
		outcome->telling = decision;
}

static enum gate_verdict verdict_of(const struct checker *checker, const struct stored_body *caller,
				    const struct stored_call *call, const struct site_tally *tally)
{
	switch (site_verdict(tally)) {
	case VERDICT_REFUSED:
		return GATE_REFUSED;
	case VERDICT_MIXED:
		return GATE_MIXED;
	case VERDICT_NONE:
		if (call_is_before_osr_code(checker->reader, checker->build, caller, call))
			return GATE_NOT_OPTIMIZED;
		return body_is_optimized(checker->reader, checker->build, caller)
			       ? GATE_UNREPORTED
			       : GATE_NOT_OPTIMIZED;
	default:
		return GATE_INLINED;
	}
}

/* Unless the rule is about only some of the site's refusals, the one that every list shows. */
static struct final_decision refusal_to_show(const struct checker *checker,
					     const struct stored_call *call,
					     const struct outcome *outcome)
{
	struct site_tally whole = stored_tally(checker->reader, checker->build, &call->site);

	if (whole.refused != outcome->tally.refused)
		return *outcome->telling;
	return telling_refusal(checker->reader, checker->build, &call->site, whole.reason);
}

static void add_call(struct checker *checker, const struct stored_body *caller,
		     const struct stored_call *call, const struct outcome *outcome)
{
	struct reader *reader = checker->reader;
	struct gate_call found = {
		.site = call->site,
		.caller = caller->method,
		.callee = call->site.target,
		.file = call_file(caller, call),
		.line = call->statement.start.line,
		.verdict = verdict_of(checker, caller, call, &outcome->tally),
		.placement = site_placement(&outcome->tally),
		.inlined = outcome->tally.inlined,
		.refused = outcome->tally.refused,
		.inferred_inlined = outcome->tally.inferred_inlined,
		.inferred_refused = outcome->tally.inferred_refused,
	};

	if (outcome->telling) {
		struct final_decision refusal = refusal_to_show(checker, call, outcome);

		found.reason = real_reason(reader, checker->build, refusal.reason, refusal.callee,
					   refusal.flags);
		found.root = tree_root(reader, refusal.tree)->method;
	}
	LIST_ADD(reader_arena(reader), checker->found, found);
}

/* Stands for calls that have no site, at the start of their caller. */
static void add_caller(struct checker *checker, const struct stored_body *caller,
		       struct gate_call found)
{
	found.placement = found.verdict == GATE_UNPLACED ? PLACEMENT_UNPLACED : PLACEMENT_NONE;
	found.caller = caller->method;
	found.file = caller->file;
	found.line = caller->line;
	LIST_ADD(reader_arena(checker->reader), checker->found, found);
}

static bool is_framework(struct reader *reader, const struct stored_body *body)
{
	const char *assembly = stored_module(reader, body->module)->assembly ?: "";

	return text_starts_with(assembly, "System.") || text_starts_with(assembly, "Microsoft.");
}

/* Whether IL that has not been stored, and has no verdicts yet, may call a callee. */
static bool may_hide_calls(const struct checker *checker, const struct stored_body *caller)
{
	if ((caller->flags & BODY_CALLS_LISTED) || caller->il_size <= 0 ||
	    checker->callees->count == 0)
		return false;
	if (checker->callees_are_own && is_framework(checker->reader, caller))
		return false;
	return !body_is_optimized(checker->reader, checker->build, caller);
}

static struct outcome *outcome_of(struct map *outcomes, const struct stored_call *call)
{
	return map_ensure(outcomes, &call->site, sizeof(call->site), sizeof(struct outcome), NULL);
}

static void add_calls(struct checker *checker, const struct stored_body *caller,
		      struct map *outcomes)
{
	struct stored_calls calls = body_calls(checker->reader, caller);

	LIST_FOREACH (call, calls) {
		struct outcome *outcome = outcome_of(outcomes, call);

		if (!outcome->listed && (outcome->names_callee ||
					 method_set_contains(checker->callees, call->site.target)))
			add_call(checker, caller, call, outcome);
		outcome->listed = true;
	}
}

/* A build may have loaded several versions of the caller. A call site sums them all up. */
static void check_caller(struct checker *checker, const struct stored_body *caller,
			 struct final_decisions decisions)
{
	struct reader *reader = checker->reader;
	AUTO_MAP struct map outcomes = { 0 };
	int64_t version = caller->id;

	if (may_hide_calls(checker, caller))
		add_caller(checker, caller,
			   (struct gate_call){ .verdict = GATE_NOT_OPTIMIZED,
					       .inlined = NO_VALUE,
					       .refused = NO_VALUE });
	LIST_FOREACH (decision, decisions) {
		const struct stored_call *call =
			call_at(reader, stored_body(reader, decision->caller), decision->il_offset);

		if (call)
			count_decision(checker, decision, call, outcome_of(&outcomes, call));
	}
	add_calls(checker, caller, &outcomes);
	LIST_FOREACH (decision, decisions) {
		if (decision->caller != version)
			add_calls(checker, stored_body(reader, decision->caller), &outcomes);
		version = decision->caller;
	}
}

/* Without the interface that an explicit implementation has before it. */
static const char *bare_name(struct reader *reader, int64_t method)
{
	const char *name = stored_method(reader, method)->name;
	const char *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}

/* With no call to go by, only its name ties an override or an unresolved method to a callee. */
static bool may_be_callee(struct checker *checker, const struct stored_body *body)
{
	const struct method_set *callees = checker->callees;

	if (method_set_contains(callees, body->method))
		return true;
	if (body->module && !(body->flags & BODY_VIRTUAL))
		return false;
	if (map_count(&checker->callee_names) == 0) {
		for (size_t i = 0; i < callees->count; i++)
			map_ensure_text(&checker->callee_names,
					bare_name(checker->reader, callees->ids[i]), 1, NULL);
	}
	return map_find_text(&checker->callee_names, bare_name(checker->reader, body->method));
}

/* One of the rule's callers whose code is in the tree, or NULL. */
static const struct stored_body *caller_in_tree(const struct checker *checker, int64_t tree)
{
	struct ids bodies = tree_bodies(checker->reader, tree);

	LIST_FOREACH (id, bodies) {
		const struct stored_body *body = stored_body(checker->reader, *id);

		if (method_set_contains(checker->callers, body->method))
			return body;
	}
	return NULL;
}

static int compare_unplaced(const void *left, const void *right)
{
	const struct final_decision *a = left;
	const struct final_decision *b = right;

	if (a->tree != b->tree)
		return COMPARE(a->tree, b->tree);
	return COMPARE(a->caller, b->caller) ?: COMPARE(a->callee, b->callee);
}

static void add_unplaced(struct checker *checker, const struct final_decision *decision,
			 const struct site_tally *tally)
{
	struct reader *reader = checker->reader;
	const struct stored_body *caller = decision->caller
						   ? stored_body(reader, decision->caller)
						   : caller_in_tree(checker, decision->tree);
	const struct gate_call found = {
		.callee = stored_body(reader, decision->callee)->method,
		.verdict = GATE_UNPLACED,
		.inlined = tally->inlined,
		.refused = tally->refused,
	};

	if (caller)
		add_caller(checker, caller, found);
}

/* Decisions without a call site may be about the rule's calls. Like ones make one row. */
static void check_unplaced(struct checker *checker, struct final_decisions decisions)
{
	struct final_decisions unplaced = { 0 };
	struct site_tally tally = { 0 };

	LIST_FOREACH (decision, decisions) {
		if (decision->il_offset == NO_VALUE &&
		    may_be_callee(checker, stored_body(checker->reader, decision->callee)))
			LIST_ADD(reader_arena(checker->reader), unplaced, *decision);
	}
	LIST_SORT(unplaced, compare_unplaced);
	for (size_t i = 0; i < unplaced.count; i++) {
		const struct final_decision *decision = &unplaced.items[i];

		site_tally_add(&tally, decision->reason, decision->flags);
		if (i + 1 < unplaced.count && compare_unplaced(decision, decision + 1) == 0)
			continue;
		add_unplaced(checker, decision, &tally);
		tally = (struct site_tally){ 0 };
	}
}

static bool are_own(struct reader *reader, int64_t build, const struct method_set *methods)
{
	for (size_t i = 0; i < methods->count; i++) {
		const struct stored_body *body = body_in_build(reader, build, methods->ids[i]);

		if (!body || !(body->flags & BODY_OWN))
			return false;
	}
	return true;
}

/* The calls from `first` on are all in that caller. */
static void add_coverage(struct checker *checker, const struct stored_body *caller, size_t first)
{
	struct gate_calls *found = &checker->found;
	struct no_data no_data = { 0 };

	if (first == found->count)
		return;

	struct no_data gap =
		gap_hiding_calls(&checker->inliners, checker->reader, checker->build, caller);

	for (struct gate_call *call = found->items + first; call < found->items + found->count;
	     call++) {
		call->gap = gap;
		if (call->verdict != GATE_NOT_OPTIMIZED)
			continue;
		if (!no_data.cause)
			no_data = why_no_verdict_on_call(checker->reader, checker->build, caller);
		call->no_data = no_data;
	}
}

struct no_data gate_unknown_callers(struct reader *reader, int64_t build, const char *name,
				    const struct method_set *found)
{
	struct no_data cause = why_unknown_code(reader, build);
	bool has_unread_caller = false;

	if (!cause.cause || found->count == 0)
		return cause;
	for (size_t i = 0; i < found->count; i++) {
		const struct stored_body *body = body_in_build(reader, build, found->ids[i]);

		has_unread_caller |= !body || !body->module;
	}
	if (strchr(name, '*') ? !own_coverage(reader, build, true)->is_all_known
			      : has_unread_caller)
		return cause;
	return (struct no_data){ 0 };
}

struct gate_calls gate_calls(struct reader *reader, int64_t build, const struct method_set *callers,
			     const struct method_set *callees)
{
	struct checker checker = { reader, build, callers, callees,
				   .callees_are_own = are_own(reader, build, callees) };

	for (size_t i = 0; i < callers->count && !reader_stopped(reader); i++) {
		const struct stored_body *caller = body_in_build(reader, build, callers->ids[i]);
		struct final_decisions decisions =
			method_decisions(reader, build, ROLE_CALLER, callers->ids[i]);
		size_t first = checker.found.count;

		if (caller) {
			check_caller(&checker, caller, decisions);
			add_coverage(&checker, caller, first);
		}
		check_unplaced(&checker, decisions);
	}
	check_unplaced(&checker, final_decisions(reader, build, ROLE_CALLER, 0, ALL_DECISIONS));
	LIST_FOREACH (call, checker.found)
		call->origin = call->verdict == GATE_NOT_OPTIMIZED
				       ? ORIGIN_NONE
				       : stored_build(reader, build)->origin;
	map_free(&checker.callee_names);
	inliner_search_free(&checker.inliners);
	return checker.found;
}
