#include "collector/placing/placement.h"

#include "collector/placing/guard.h"
#include "collector/placing/osr.h"

struct work {
	struct domain *domain;
	const struct placement *placement;
	struct matcher matcher;
	struct alignment alignment;
	struct term *root_arguments[TERM_ARGUMENTS_MAX];
	struct placed_decision *decisions;
};

/* The root's own screening ends with its last such failure before any other method is imported. */
static uint32_t count_root_screening(const struct placement *placement)
{
	const struct report *reports = placement->reports;
	uint32_t count = 0;

	while (count < placement->report_count && reports[count].reason && !reports[count].inliner)
		count++;
	while (count > 0 && reports[count - 1].reason->stage == STAGE_VERDICT)
		count--;
	return count;
}

/*
 * The screening failures just before a verdict that are its callee's. A callee with the root's own
 * name is another instantiation of it, or a recursive call.
 */
static uint32_t count_screening(const struct work *work, uint32_t first, uint32_t verdict)
{
	const struct report *reports = work->placement->reports;
	const struct reported_method *callee = reports[verdict].callee;
	uint32_t start = verdict;

	for (; start > first; start--) {
		const struct report *report = &reports[start - 1];

		if ((report->inliner ? report->inliner : work->placement->root_name) != callee)
			break;
	}
	return verdict - start;
}

static bool screens_root_namesake(const struct work *work, uint32_t index)
{
	const struct placement *placement = work->placement;

	while (index < placement->report_count && !placement->reports[index].inliner &&
	       placement->reports[index].reason &&
	       placement->reports[index].reason->stage == STAGE_SCREENING)
		index++;
	return index < placement->report_count &&
	       placement->reports[index].callee == placement->root_name;
}

static void make_steps(struct work *work)
{
	const struct placement *placement = work->placement;
	struct alignment *alignment = &work->alignment;
	uint32_t first = count_root_screening(placement);
	bool in_namesake = false;

	alignment->root_screening = (struct screening){ placement->reports, first };
	alignment->steps =
		arena_alloc(&work->domain->scratch, placement->report_count * sizeof(struct step));
	for (uint32_t i = first; i < placement->report_count; i++) {
		const struct report *report = &placement->reports[i];
		bool screens = report->reason && report->reason->stage == STAGE_SCREENING;

		if (report->reason && report->inliner)
			continue;
		if (screens && (i == first || !in_namesake))
			in_namesake = screens_root_namesake(work, i);
		if (screens && in_namesake)
			continue;
		uint32_t count = count_screening(work, first, i);

		alignment->steps[alignment->step_count++] =
			(struct step){ .verdict = report, .screening = { report - count, count } };
		first = i + 1;
	}
}

static struct term *root_argument_list(struct work *work)
{
	uint32_t count = work->placement->root->shape.n_type_params;
	struct term *items[TERM_ARGUMENTS_MAX];

	if (count == 0 || count > TERM_ARGUMENTS_MAX)
		return NULL;
	for (uint32_t i = 0; i < count; i++)
		items[i] = work->root_arguments[i]
				   ?: term_variable(work->domain, TERM_ROOT_ARGUMENT, i);
	return term_list(work->domain, items, count);
}

static void align_root(struct work *work)
{
	const struct placement *placement = work->placement;
	struct plan_request request = {
		.method = placement->root,
		.context = { placement->root_type, root_argument_list(work) },
		.is_variant = reported_is_variant(placement->root_name, placement->root),
		.enters_anywhere = placement->tier == JIT_TIER_OSR || !placement->complete,
	};

	work->alignment.root =
		placement->root_differs || placement->root_is_stub
			? plan_opaque(work->domain, placement->root, placement->root_is_stub)
			: plan_for_root(work->domain, &request);
	align(&work->matcher, &work->alignment);
}

static const struct plan *plan_of(const struct work *work, uint32_t step)
{
	return plan_of_step(&work->alignment, step);
}

/* Events name a method without its type arguments, but its callees' types give them away. */
static void learn_root_arguments(struct work *work, const struct planned_call *site,
				 struct reported_method *callee)
{
	const struct term *pattern = site->context.type;

	if (!reported_is(callee, site->target)) {
		if (!site->constraint || !site->constraint->vague ||
		    term_is_value_type(work->domain, callee->type) != ANSWER_YES)
			return;
		pattern = site->constraint;
	}
	if (pattern && pattern->vague && term_fits(pattern, callee->type, NULL))
		term_fits(pattern, callee->type, work->root_arguments);
}

static struct placed_decision *decision_of(const struct work *work, const struct report *report)
{
	return &work->decisions[report - work->placement->reports];
}

static uint32_t ordinal_of(const struct work *work, uint32_t step)
{
	if (step == STEP_ROOT)
		return 0;
	return (uint32_t)(work->alignment.steps[step].verdict - work->placement->reports) + 1;
}

/* A call beneath an unplaced one keeps its caller, but has no place in the tree. */
static bool attach(struct work *work, struct placed_decision *decision, uint32_t parent,
		   const struct code_call *call, bool certain)
{
	uint32_t ordinal = ordinal_of(work, parent);
	const struct placed_decision *above = ordinal ? &work->decisions[ordinal - 1] : NULL;

	decision->caller = &plan_of(work, parent)->method->public;
	if (above && !above->call)
		return false;
	decision->call = call;
	decision->parent = ordinal;
	decision->depth = (above ? above->depth : 0) + 1;
	if (!certain || !work->placement->complete || domain_is_exhausted(work->domain))
		decision->flags |= NODE_INFERRED;
	if (call->flags & CALL_ADDED)
		decision->flags |= NODE_ADDED;
	return true;
}

/* For a decision that fits no call of its parent's plan. */
static void attach_to_stub(struct work *work, const struct report *report, uint32_t parent,
			   bool certain)
{
	static const struct code_call in_stub = { .flags = CALL_ADDED };

	if (plan_of(work, parent)->is_stub)
		attach(work, decision_of(work, report), parent, &in_stub, certain);
}

static void set_place(struct work *work, const struct report *report, uint32_t parent,
		      const struct planned_call *site, bool certain)
{
	struct placed_decision *decision = decision_of(work, report);
	struct method *callee = match_callee(&work->matcher, site, report->callee);
	struct generic_context context = { report->callee->type, NULL };

	if (report->callee->nameless)
		context.type = site->context.type;
	if (callee->shape.n_type_params > 0)
		context.method = site->context.method;
	decision->callee = &callee->public;
	decision->instantiation = term_arguments_text(work->domain, context);
	/* Such a refusal does not say that the method named is never inlined. */
	if (refuses_unnamed_guess(&work->matcher, plan_of(work, parent)->method, site, report))
		decision->flags =
			(decision->flags & ~(uint32_t)NODE_FAIL_ALWAYS) | NODE_UNNAMED_GUESS;
	if (attach(work, decision, parent, site->call, certain) && certain)
		learn_root_arguments(work, site, report->callee);
}

static void place_verdicts(struct work *work)
{
	for (uint32_t i = 0; i < work->alignment.step_count; i++) {
		struct step *step = &work->alignment.steps[i];
		struct placed_decision *decision = decision_of(work, step->verdict);

		if (step->site == SITE_NONE) {
			attach_to_stub(work, step->verdict, step->parent, step->certain);
			continue;
		}
		set_place(work, step->verdict, step->parent,
			  &plan_of(work, step->parent)->sites[step->site], step->certain);
		step->guarded = decision->call && !step->verdict->reason &&
				step_is_guarded(&work->matcher, &work->alignment, step);
		if (step->guarded)
			decision->flags |= NODE_GUARDED;
	}
}

static void place_screening(struct work *work, uint32_t parent, struct screening screening,
			    const uint8_t *judged)
{
	const struct plan *plan = plan_of(work, parent);
	bool refused = parent != STEP_ROOT && work->alignment.steps[parent].verdict->reason;
	struct screened_site *sites =
		arena_alloc(&work->domain->scratch, screening.count * sizeof(*sites));

	screening_place(&work->matcher, plan, screening, judged, sites);
	for (uint32_t i = 0; i < screening.count; i++) {
		const struct report *report = &screening.reports[i];

		decision_of(work, report)->caller = &plan->method->public;
		bool superseded = sites[i].site != SITE_NONE && judged &&
				  judged[sites[i].site] == JUDGED_AFTER_SCREENING &&
				  report->reason->call_flags & CALL_VIRTUAL;

		if (refused || superseded)
			decision_of(work, report)->flags |= NODE_DISCARDED;
		if (sites[i].site != SITE_NONE)
			set_place(work, report, parent, &plan->sites[sites[i].site],
				  sites[i].certain);
		else
			attach_to_stub(work, report, parent, true);
	}
}

static void place_all_screening(struct work *work)
{
	const struct alignment *alignment = &work->alignment;
	struct arena *scratch = &work->domain->scratch;
	/* By step, with the root first: STEP_ROOT + 1 is 0. */
	uint8_t **judged = arena_alloc(scratch, (alignment->step_count + 1) * sizeof(uint8_t *));

	for (uint32_t i = 0; i < alignment->step_count; i++) {
		const struct step *step = &alignment->steps[i];
		uint8_t **sites = &judged[step->parent + 1];

		if (step->site == SITE_NONE)
			continue;
		if (!*sites)
			*sites = arena_alloc(scratch, plan_of(work, step->parent)->site_count);
		if (step->was_screened)
			(*sites)[step->site] = JUDGED_AFTER_SCREENING;
		else
			(*sites)[step->site] = step->certain ? JUDGED : JUDGED_IN_DOUBT;
	}
	if (alignment->root_screening.count > 0)
		place_screening(work, STEP_ROOT, alignment->root_screening, judged[0]);
	for (uint32_t i = 0; i < alignment->step_count; i++) {
		if (alignment->steps[i].screening.count > 0)
			place_screening(work, i, alignment->steps[i].screening, judged[i + 1]);
	}
}

static void finish_decisions(struct work *work)
{
	struct domain *domain = work->domain;
	struct code_module *near = work->placement->root->public.module;

	for (uint32_t i = 0; i < work->placement->report_count; i++) {
		const struct report *report = &work->placement->reports[i];
		struct placed_decision *decision = &work->decisions[i];

		if (!decision->callee) {
			decision->callee =
				&match_by_name(&work->matcher, report->callee, module_of(near))
					 ->public;
			decision->instantiation = term_arguments_text(
				domain, (struct generic_context){ .type = report->callee->type });
		}
		if (reported_is_thunk(report->callee, method_of(decision->callee)))
			decision->flags |= NODE_THUNK;
		if (!decision->caller && report->inliner)
			decision->caller =
				&match_by_name(&work->matcher, report->inliner, module_of(near))
					 ->public;
	}
}

static void place_all(struct work *work)
{
	for (uint32_t i = 0; i < work->placement->report_count; i++) {
		const struct report *report = &work->placement->reports[i];

		work->decisions[i] = (struct placed_decision){
			.reason = report->reason ? report->reason->text : NULL,
			.parent = ORDINAL_NONE,
			.flags = report->fail_always ? NODE_FAIL_ALWAYS : 0,
		};
	}
	align_root(work);
	place_verdicts(work);
	place_all_screening(work);
}

const char *place_decisions(struct domain *domain, const struct placement *placement,
			    struct placed_decision *decisions)
{
	struct work work = {
		.domain = domain,
		.placement = placement,
		.matcher = { domain, .tiered = placement->tier != JIT_TIER_OPTIMIZED,
			     .root_is_unread = placement->root_is_unread },
		.decisions = decisions,
	};
	const struct term *unknown_arguments = root_argument_list(&work);

	if (placement->report_count > 0) {
		make_steps(&work);
		place_all(&work);
		/* With its type arguments, more of the root's branches are known to fold. */
		if (root_argument_list(&work) != unknown_arguments)
			place_all(&work);
		finish_decisions(&work);
		if (placement->tier == JIT_TIER_OSR)
			osr_limit_decisions(&placement->root->public, decisions,
					    placement->report_count);
	}
	return term_arguments_text(domain, (struct generic_context){ placement->root_type,
								     root_argument_list(&work) });
}
