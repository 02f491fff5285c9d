/*
 * A beam search. Each candidate is one way to place a step, with the cheapest way to have reached
 * it; a pass back over the same links then finds how much dearer each alternative is in the end.
 */
#include "collector/placing/align.h"

#include "collector/placing/added.h"

enum {
	COST_DOUBTFUL_REGION = 1,
	COST_FIRST_SKIP = 10,
	COST_FURTHER_SKIP = 3,
	COST_SKIPS_MAX = 28, /* in one run: a single branch that we misjudged can hide any number */
	COST_MAYBE_SCREENED = 1,
	COST_LATE_DEVIRTUALIZATION = 5,
	COST_SCREENED = 14,
	COST_EXPECTED_SILENT = 6,
	COST_IN_HANDLER = 3, /* screening refuses these, except in a try block within the handler */
	COST_NEVER_LIVE = 10,
	COST_FURTHER_GUESS = 8,
	COST_IN_OPAQUE_METHOD = 2,
	COST_UNPLACED = 36,
	COST_CERTAIN = 6, /* how much dearer every alternative must be */
	COST_BEAM = 21,
};

#define BEAM_WIDTH 24
#define LONG_ALIGNMENT_STEPS 4096
#define LONG_BEAM_WIDTH 6
#define CANDIDATES_MAX 96
#define MATCHES_PER_METHOD_MAX 8
#define OPEN_METHODS_MAX 32
#define SHORT_LOOKAHEAD 16

/* A place in one open method. */
struct cursor {
	const struct candidate *owner; /* whose callee the method is */
	uint32_t next;		       /* the first site that has not been passed */
	uint64_t implied;	       /* regions that must have been imported */
	uint64_t skipped;	       /* regions passed over as if they had not */
};

struct candidate {
	struct cursor after; /* in the caller; no owner for the root */
	uint32_t step;
	uint32_t site;
	struct method *callee;
	const struct plan *plan;
	const uint8_t *marks; /* enum screening_mark by site; NULL if there was no screening */
	uint64_t implied;     /* by the screening */
	int own_cost;	      /* of the screening */
	int cost;	      /* of the best way here */
	int remaining;	      /* of the best way on to the end */
	bool opens;
	struct candidate *previous;
};

struct link {
	struct candidate *from;
	struct candidate *to;
	int cost;
};

struct search {
	const struct matcher *matcher;
	const struct alignment *alignment;
	struct arena *arena;
	uint32_t step;
	struct candidate *found[CANDIDATES_MAX];
	size_t found_count;
	int best; /* cost among those found */
	struct link *links;
	size_t link_count;
	size_t link_capacity;
};

static enum screening_mark mark_at(const struct candidate *owner, uint32_t site)
{
	return owner->marks ? owner->marks[site] : UNSCREENED;
}

/* Passes over one site. `run` is the cost of those passed since the last match in this method. */
static int skip_site(struct cursor *cursor, int run)
{
	uint32_t index = cursor->next++;
	const struct planned_call *site = &cursor->owner->plan->sites[index];
	enum screening_mark mark = mark_at(cursor->owner, index);

	if (site->liveness == LIVE_NEVER || site->silent != ANSWER_NO || mark != UNSCREENED)
		return run;
	if (cursor->owner->plan->may_be_empty)
		return COST_DOUBTFUL_REGION;
	if (site->liveness == LIVE_MAYBE && !(site->region & cursor->implied)) {
		bool known = site->region & cursor->skipped;

		cursor->skipped |= site->region;
		return known || run >= COST_FIRST_SKIP / 2 ? run : run + COST_DOUBTFUL_REGION;
	}
	run += run < COST_FIRST_SKIP ? COST_FIRST_SKIP : COST_FURTHER_SKIP;
	return run < COST_SKIPS_MAX ? run : COST_SKIPS_MAX;
}

/* Moves past the site under the cursor, as the subject of a verdict. */
static int take_site(struct cursor *cursor)
{
	uint32_t index = cursor->next++;
	const struct planned_call *site = &cursor->owner->plan->sites[index];
	enum screening_mark mark = mark_at(cursor->owner, index);
	int cost = site->liveness == LIVE_NEVER ? COST_NEVER_LIVE : 0;

	if (site->silent == ANSWER_YES)
		cost += COST_EXPECTED_SILENT;
	/* Events print some overloads alike. */
	if (site->target->implementation_flags & METHOD_IMPL_NO_INLINING &&
	    !(site->call->flags & (CALL_VIRTUAL | CALL_CONSTRAINED)))
		cost += COST_SCREENED;
	if (site->call->flags & CALL_IN_HANDLER)
		cost += COST_IN_HANDLER;
	if (mark == MAYBE_SCREENED)
		cost += COST_MAYBE_SCREENED;
	else if (mark == SCREENED)
		cost += site->call->flags & CALL_VIRTUAL ? COST_LATE_DEVIRTUALIZATION
							 : COST_SCREENED;
	if (cursor->skipped & site->implied)
		cost += COST_FIRST_SKIP;
	cursor->skipped &= ~site->implied;
	cursor->implied |= site->implied;
	return cost;
}

static struct cursor innermost(const struct candidate *candidate)
{
	if (!candidate->opens)
		return candidate->after;
	return (struct cursor){ .owner = candidate, .implied = candidate->implied };
}

static struct candidate *find_or_add(struct search *search, struct cursor after, uint32_t site)
{
	for (size_t i = 0; i < search->found_count; i++) {
		struct candidate *found = search->found[i];

		if (found->site == site && found->after.owner == after.owner &&
		    found->after.next == after.next)
			return found;
	}
	if (search->found_count == CANDIDATES_MAX)
		return NULL;
	struct candidate *added = arena_alloc(search->arena, sizeof(*added));

	added->step = search->step;
	added->site = site;
	added->cost = added->remaining = INT32_MAX / 2;
	return search->found[search->found_count++] = added;
}

static void offer(struct search *search, struct candidate *from, struct cursor after, uint32_t site,
		  int cost)
{
	int total = from->cost + cost;
	struct candidate *to =
		total <= search->best + COST_BEAM ? find_or_add(search, after, site) : NULL;

	if (!to)
		return;
	ARRAY_APPEND(search->links, search->link_count, search->link_capacity,
		     (struct link){ from, to, cost });
	if (total < to->cost) {
		to->cost = total;
		to->after = after;
		to->previous = from;
	}
	if (total < search->best)
		search->best = total;
}

/* With a profile, the JIT may guess several targets for one call. */
static void offer_same_site(struct search *search, struct candidate *from, struct cursor cursor,
			    struct reported_method *callee, int cost)
{
	if (!search->matcher->tiered || cursor.next == 0)
		return;
	const struct planned_call *site = &cursor.owner->plan->sites[cursor.next - 1];

	if (!(site->call->flags & (CALL_VIRTUAL | CALL_DELEGATE)) ||
	    (site->constraint && !site->needs_lookup))
		return;
	int match = match_cost(search->matcher, site, callee);

	if (match < COST_NO_MATCH)
		offer(search, from, cursor, cursor.next - 1, cost + match + COST_FURTHER_GUESS);
}

/* Offers the method's later calls. Returns the cost of leaving it, or a hopeless cost. */
static int search_method(struct search *search, struct candidate *from, struct cursor cursor,
			 int cost)
{
	struct reported_method *callee = search->alignment->steps[search->step].verdict->callee;
	struct domain *domain = search->matcher->domain;
	const struct plan *plan = cursor.owner->plan;
	uint32_t start = cursor.next;
	size_t matches = 0;
	int run = 0;

	if (plan->opaque)
		offer(search, from, cursor, SITE_NONE, cost + COST_IN_OPAQUE_METHOD);
	offer_same_site(search, from, cursor, callee, cost);
	while (cursor.next < plan->site_count) {
		uint32_t index = cursor.next;
		int match = match_cost(search->matcher, &plan->sites[index], callee);

		if (match < COST_NO_MATCH && matches < MATCHES_PER_METHOD_MAX) {
			struct cursor after = cursor;

			match += take_site(&after);
			matches += match < COST_NEVER_LIVE;
			offer(search, from, after, index, cost + run + match);
		}
		run = skip_site(&cursor, run);
		if (from->cost + cost + run > search->best + COST_BEAM ||
		    (domain->effort++ > EFFORT_MAX && index - start > SHORT_LOOKAHEAD))
			return COST_NO_MATCH;
		if (run >= COST_SKIPS_MAX && matches > 0)
			break;
	}
	return cost + run;
}

static void extend(struct search *search, struct candidate *from)
{
	struct cursor cursor = innermost(from);
	int cost = 0;

	for (size_t depth = 0;
	     cursor.owner && cost < COST_UNPLACED + COST_CERTAIN && depth < OPEN_METHODS_MAX;
	     depth++) {
		cost = search_method(search, from, cursor, cost);
		cursor = cursor.owner->after;
	}
	offer(search, from, innermost(from), SITE_NONE, COST_UNPLACED);
}

static void screen(struct search *search, struct candidate *candidate, struct screening screening)
{
	const struct plan *plan = candidate->plan;

	if (screening.count == 0)
		return;
	uint8_t *marks = arena_alloc(search->arena, plan->site_count);

	candidate->own_cost = screening_mark(search->matcher, plan, screening, marks);
	candidate->marks = marks;
	for (uint32_t i = 0; i < plan->site_count; i++)
		candidate->implied |= marks[i] == SCREENED ? plan->sites[i].implied : 0;
}

/* Finds the callee, and if the JIT imported it, what it met there. */
static void open_callee(struct search *search, struct candidate *candidate)
{
	const struct step *step = &search->alignment->steps[search->step];
	struct domain *domain = search->matcher->domain;
	struct reported_method *callee = step->verdict->callee;
	struct plan_request request = { .context.type = callee->type };

	if (candidate->site == SITE_NONE) {
		request.method = match_by_name(search->matcher, callee, NULL);
	} else {
		const struct planned_call *site =
			&candidate->after.owner->plan->sites[candidate->site];

		request.method = match_callee(search->matcher, site, callee);
		if (!(site->call->flags & CALL_DELEGATE)) {
			request.context.method = site->context.method;
			request.arguments = site->arguments;
			request.argument_count = site->argument_count;
		}
	}
	candidate->callee = request.method;
	candidate->opens = !step->verdict->reason;
	if (!candidate->opens && step->screening.count == 0)
		return;
	request.is_variant = reported_is_variant(callee, request.method);
	if (reported_is_thunk(callee, request.method))
		candidate->plan = plan_opaque(domain, thunk_method(domain), true);
	else if (domain_is_exhausted(domain))
		candidate->plan = plan_opaque(domain, request.method, false);
	else
		candidate->plan = plan_for(domain, &request);
	screen(search, candidate, step->screening);
	if (candidate->own_cost > COST_FIRST_SKIP)
		candidate->own_cost = COST_FIRST_SKIP;
	candidate->cost += candidate->own_cost;
}

static void sort_by_cost(struct candidate **candidates, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct candidate *moved = candidates[i];
		size_t at = i;

		for (; at > 0 && candidates[at - 1]->cost > moved->cost; at--)
			candidates[at] = candidates[at - 1];
		candidates[at] = moved;
	}
}

/* Replaces the beam with the candidates for the next step. */
static size_t advance(struct search *search, struct candidate **beam, size_t count)
{
	size_t width =
		search->alignment->step_count > LONG_ALIGNMENT_STEPS ? LONG_BEAM_WIDTH : BEAM_WIDTH;

	search->found_count = 0;
	search->best = beam[0]->cost + COST_UNPLACED;
	do {
		for (size_t i = 0; i < count; i++)
			extend(search, beam[i]);
	} while (search->best >= beam[0]->cost + COST_FIRST_SKIP &&
		 match_widen(search->matcher,
			     search->alignment->steps[search->step].verdict->callee));
	sort_by_cost(search->found, search->found_count);
	for (count = 0; count < search->found_count && count < width &&
			search->found[count]->cost <= search->best + COST_BEAM;
	     count++) {
		beam[count] = search->found[count];
		open_callee(search, beam[count]);
	}
	return count;
}

static int closing_cost(const struct candidate *candidate)
{
	struct cursor cursor = innermost(candidate);
	int cost = 0;

	for (size_t depth = 0; cursor.owner && depth < OPEN_METHODS_MAX; depth++) {
		int run = 0;

		while (cursor.next < cursor.owner->plan->site_count && run < COST_SKIPS_MAX)
			run = skip_site(&cursor, run);
		cost += run;
		cursor = cursor.owner->after;
	}
	return cost;
}

static void record_path(const struct alignment *alignment, const struct candidate *last)
{
	for (; last->previous; last = last->previous) {
		struct step *step = &alignment->steps[last->step];

		step->parent = last->after.owner->step;
		step->site = last->site;
		step->callee = last->callee;
		step->plan = last->plan;
		step->certain = true;
		step->was_screened = last->site != SITE_NONE &&
				     mark_at(last->after.owner, last->site) == SCREENED;
	}
}

static void find_doubts(const struct search *search, int best)
{
	for (size_t i = search->link_count; i-- > 0;) {
		const struct link *link = &search->links[i];
		const struct candidate *to = link->to;
		struct step *step = &search->alignment->steps[to->step];
		int remaining = link->cost + to->own_cost + to->remaining;

		if (remaining < link->from->remaining)
			link->from->remaining = remaining;
		if (to->remaining < best + COST_CERTAIN - to->cost &&
		    (to->site != step->site || to->after.owner->step != step->parent))
			step->certain = false;
	}
}

int align(const struct matcher *matcher, const struct alignment *alignment)
{
	struct search search = { matcher, alignment, .arena = &matcher->domain->scratch };
	struct candidate root = { .step = STEP_ROOT, .plan = alignment->root, .opens = true };
	struct candidate *beam[BEAM_WIDTH] = { &root };
	size_t count = 1;

	if (alignment->step_count == 0)
		return 0;
	screen(&search, &root, alignment->root_screening);
	for (; search.step < alignment->step_count; search.step++)
		count = advance(&search, beam, count);
	struct candidate *best = beam[0];

	for (size_t i = 0; i < count; i++) {
		beam[i]->remaining = closing_cost(beam[i]);
		if (beam[i]->cost + beam[i]->remaining < best->cost + best->remaining)
			best = beam[i];
	}
	record_path(alignment, best);
	find_doubts(&search, best->cost + best->remaining);
	free(search.links);
	return best->cost + best->remaining;
}
