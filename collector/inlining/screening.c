#include "collector/inlining/screening.h"

enum {
	COST_OUT_OF_ORDER = 2,
	COST_HAS_VERDICT = 6,
	COST_WRONG_KIND_OF_CALL = 8,
	COST_NEVER_LIVE = 10,
	COST_REPEATED = 14, /* the JIT imports a block again if the types on its stack change */
	COST_UNPLACED = 30,
};

/* How many sites all the failures of one method may be compared with, beyond the first few each. */
#define COMPARISONS_MAX (1u << 22)
#define COMPARISONS_EACH 64

struct pass {
	const struct matcher *matcher;
	const struct plan *plan;
	const bool *judged; /* may be NULL */
	bool backward;
	uint8_t *taken;	 /* by site */
	uint32_t cursor; /* in the order of import, from this pass's end */
	size_t comparisons;
};

static int fit(const struct pass *pass, uint32_t index, const struct report *report)
{
	const struct site *site = &pass->plan->sites[index];
	int cost = match_cost(pass->matcher, site, report->callee);
	uint32_t expected_flags = report->reason->call_flags;

	if (cost >= COST_NO_MATCH)
		return cost;
	if (site->silent == ANSWER_YES)
		cost += COST_WRONG_KIND_OF_CALL;
	if (expected_flags && !(site->call->flags & expected_flags))
		cost += COST_WRONG_KIND_OF_CALL;
	if (site->liveness == LIVE_NEVER)
		cost += COST_NEVER_LIVE;
	if (pass->judged && pass->judged[index])
		cost += COST_HAS_VERDICT;
	return pass->taken[index] ? cost + COST_REPEATED : cost;
}

/* Takes the first good fit after the previous one. */
static uint32_t take_site(struct pass *pass, const struct report *report, int *total)
{
	uint32_t count = pass->plan->site_count;
	uint32_t limit = pass->comparisons < COMPARISONS_MAX ? count : COMPARISONS_EACH;
	uint32_t start = pass->cursor;
	uint32_t best = SITE_NONE;
	int best_cost = COST_UNPLACED;

	for (uint32_t step = 0; step < count && step < limit && best_cost > 0; step++) {
		bool wrapped = start + step >= count;
		uint32_t position = wrapped ? start + step - count : start + step;
		uint32_t index =
			pass->plan->import_order[pass->backward ? count - 1 - position : position];
		int cost = fit(pass, index, report) + (wrapped ? COST_OUT_OF_ORDER : 0);

		pass->comparisons++;
		if (cost < best_cost) {
			best = index;
			best_cost = cost;
			pass->cursor = position + 1;
		}
	}
	if (best == SITE_NONE && count > 0 && match_widen(pass->matcher, report->callee))
		return take_site(pass, report, total);
	if (best != SITE_NONE)
		pass->taken[best] = 1;
	*total += best_cost;
	return best;
}

static int run_pass(struct pass *pass, struct screening screening, struct screened_site *sites)
{
	int cost = 0;

	for (uint32_t i = 0; i < screening.count; i++) {
		uint32_t report = pass->backward ? screening.count - 1 - i : i;
		uint32_t site = take_site(pass, &screening.reports[report], &cost);

		if (sites)
			sites[report].site = site;
	}
	return cost;
}

/* Where the earliest and the latest fits differ, any like call between them may be the one. */
static void mark_alternatives(const struct pass *forward, struct screening screening,
			      const struct screened_site *sites, uint8_t *marks)
{
	size_t comparisons = 0;

	for (uint32_t i = 0; i < screening.count && comparisons < COMPARISONS_MAX; i++) {
		if (sites[i].site == SITE_NONE || marks[sites[i].site] == SCREENED)
			continue;
		for (uint32_t site = 0; site < forward->plan->site_count; site++, comparisons++) {
			if (marks[site] == UNSCREENED &&
			    fit(forward, site, &screening.reports[i]) == 0)
				marks[site] = MAYBE_SCREENED;
		}
	}
}

int screening_mark(const struct matcher *matcher, const struct plan *plan,
		   struct screening screening, uint8_t *marks)
{
	struct arena *scratch = &matcher->domain->scratch;
	struct screened_site *sites = arena_alloc(scratch, screening.count * sizeof(*sites));
	struct pass forward = { matcher, plan, .taken = arena_alloc(scratch, plan->site_count) };
	struct pass backward = { matcher, plan, .backward = true, .taken = marks };
	int cost = run_pass(&forward, screening, sites);

	run_pass(&backward, screening, NULL);
	for (uint32_t i = 0; i < plan->site_count; i++)
		marks[i] += forward.taken[i];
	mark_alternatives(&forward, screening, sites, marks);
	return plan->opaque ? 0 : cost;
}

void screening_place(const struct matcher *matcher, const struct plan *plan,
		     struct screening screening, const bool *judged, struct screened_site *sites)
{
	struct arena *scratch = &matcher->domain->scratch;
	struct pass forward = { matcher, plan, judged,
				.taken = arena_alloc(scratch, plan->site_count) };
	struct pass backward = { matcher, plan, judged, .backward = true,
				 .taken = arena_alloc(scratch, plan->site_count) };

	run_pass(&backward, screening, NULL);
	run_pass(&forward, screening, sites);
	for (uint32_t i = 0; i < screening.count; i++) {
		uint32_t site = sites[i].site;

		sites[i].certain = site != SITE_NONE && backward.taken[site] &&
				   plan->sites[site].liveness != LIVE_NEVER;
	}
}
