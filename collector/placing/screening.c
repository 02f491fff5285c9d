#include "collector/placing/screening.h"

enum {
	COST_OUT_OF_ORDER = 2,
	COST_HAS_VERDICT = 6,
	COST_WRONG_KIND_OF_CALL = 8,
	COST_NEVER_LIVE = 10,
	COST_REPEATED = 14, /* the JIT imports a block again if the types on its stack change */
	COST_UNPLACED = 30,
};

#define SHORT_LOOKAHEAD 64

struct pass {
	const struct matcher *matcher;
	const struct plan *plan;
	const uint8_t *judged; /* may be NULL */
	bool backward;
	uint8_t *taken;	 /* by site */
	uint32_t *sites; /* by report */
	uint32_t cursor; /* in the order of import, from this pass's end */
};

static int fit(const struct pass *pass, uint32_t index, const struct report *report)
{
	const struct planned_call *site = &pass->plan->sites[index];
	int cost = match_cost(pass->matcher, site, report->callee);
	uint32_t expected_flags = report->reason->call_flags;

	pass->matcher->domain->effort++;
	if (cost >= COST_NO_MATCH)
		return cost;
	if (site->silent == ANSWER_YES)
		cost += COST_WRONG_KIND_OF_CALL;
	if (expected_flags && !(site->call->flags & expected_flags))
		cost += COST_WRONG_KIND_OF_CALL;
	if (expected_flags & CALL_VIRTUAL && match_has_known_receiver(pass->matcher, site))
		cost += COST_WRONG_KIND_OF_CALL;
	if (site->liveness == LIVE_NEVER)
		cost += COST_NEVER_LIVE;
	if (pass->judged &&
	    (pass->judged[index] == JUDGED || pass->judged[index] == JUDGED_IN_DOUBT))
		cost += COST_HAS_VERDICT;
	return cost;
}

/* Takes the first good fit after the previous one. */
static uint32_t take_site(struct pass *pass, const struct report *report, int *total)
{
	uint32_t count = pass->plan->site_count;
	uint32_t limit = domain_is_exhausted(pass->matcher->domain) ? SHORT_LOOKAHEAD : count;
	uint32_t start = pass->cursor;
	uint32_t best = SITE_NONE;
	int best_cost = COST_UNPLACED;

	for (uint32_t step = 0; step < count && step < limit && best_cost > 0; step++) {
		bool wrapped = start + step >= count;
		uint32_t position = wrapped ? start + step - count : start + step;
		uint32_t index =
			pass->plan->import_order[pass->backward ? count - 1 - position : position];
		int cost = fit(pass, index, report) + (wrapped ? COST_OUT_OF_ORDER : 0) +
			   (pass->taken[index] ? COST_REPEATED : 0);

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

static int run_pass(struct pass *pass, struct screening screening)
{
	struct arena *scratch = &pass->matcher->domain->scratch;
	int cost = 0;

	pass->taken = arena_alloc(scratch, pass->plan->site_count);
	pass->sites = arena_alloc(scratch, screening.count * sizeof(uint32_t));
	for (uint32_t i = 0; i < screening.count; i++) {
		uint32_t report = pass->backward ? screening.count - 1 - i : i;

		pass->sites[report] = take_site(pass, &screening.reports[report], &cost);
	}
	return cost;
}

/* A failure is pinned down if its earliest and its latest fit are the same call. */
static int run_passes(struct pass *forward, struct screening screening, struct screened_site *sites)
{
	struct pass backward = *forward;
	int cost = run_pass(forward, screening);

	backward.backward = true;
	run_pass(&backward, screening);
	bool same_calls = memcmp(forward->taken, backward.taken, forward->plan->site_count) == 0;

	for (uint32_t i = 0; i < screening.count; i++) {
		uint32_t site = forward->sites[i];

		sites[i].site = site;
		sites[i].certain = site != SITE_NONE && (same_calls || site == backward.sites[i]);
	}
	return cost;
}

static void mark_alternatives(struct pass *pass, const struct report *report, uint32_t chosen,
			      uint8_t *marks)
{
	int cost = fit(pass, chosen, report);

	marks[chosen] = MAYBE_SCREENED;
	for (uint32_t site = 0;
	     site < pass->plan->site_count && !domain_is_exhausted(pass->matcher->domain); site++) {
		if (marks[site] == UNSCREENED && fit(pass, site, report) <= cost)
			marks[site] = MAYBE_SCREENED;
	}
}

int screening_mark(const struct matcher *matcher, const struct plan *plan,
		   struct screening screening, uint8_t *marks)
{
	struct screened_site *sites =
		arena_alloc(&matcher->domain->scratch, screening.count * sizeof(*sites));
	struct pass pass = { .matcher = matcher, .plan = plan };
	int cost = run_passes(&pass, screening, sites);

	for (uint32_t i = 0; i < screening.count; i++) {
		if (sites[i].certain)
			marks[sites[i].site] = SCREENED;
	}
	for (uint32_t i = 0; i < screening.count; i++) {
		if (sites[i].site != SITE_NONE && marks[sites[i].site] == UNSCREENED)
			mark_alternatives(&pass, &screening.reports[i], sites[i].site, marks);
	}
	return plan->opaque ? 0 : cost;
}

/* Whether a verdict that might belong elsewhere has taken a call that this failure fits. */
static bool rivals_doubtful_verdict(struct pass *pass, const struct report *report)
{
	pass->matcher->domain->effort += pass->plan->site_count;
	if (domain_is_exhausted(pass->matcher->domain))
		return true;
	for (uint32_t site = 0; site < pass->plan->site_count; site++) {
		if (pass->judged[site] == JUDGED_IN_DOUBT &&
		    fit(pass, site, report) < COST_NEVER_LIVE)
			return true;
	}
	return false;
}

void screening_place(const struct matcher *matcher, const struct plan *plan,
		     struct screening screening, const uint8_t *judged, struct screened_site *sites)
{
	struct pass pass = { .matcher = matcher, .plan = plan, .judged = judged };
	bool any_doubt = judged && memchr(judged, JUDGED_IN_DOUBT, plan->site_count);

	run_passes(&pass, screening, sites);
	for (uint32_t i = 0; i < screening.count; i++) {
		sites[i].certain =
			sites[i].certain && plan->sites[sites[i].site].liveness != LIVE_NEVER &&
			!(any_doubt && rivals_doubtful_verdict(&pass, &screening.reports[i]));
	}
}
