#include "cli/try/search.h"

#include "cli/try/candidates.h"
#include "cli/try/experiment.h"
#include "cli/try/pair.h"
#include "common/clock.h"

#include <sys/param.h>

/* Of the budget that is left. The rest confirms the winner. */
#define SEARCH_SHARE 0.55
#define SEARCH_PAIRS_MAX 96
#define BLOCK_ROWS_MIN 4
/* A method that gains less than this is not worth an attribute. */
#define USEFUL_GAIN 0.005
#define DECISIVE_CONFIDENCE 0.99

struct search {
	struct trial *trial;
	struct candidates candidates;
	struct effects effects;
	size_t active[DESIGN_FACTORS_MAX]; /* the candidates still in the race, the best first */
	size_t active_count;
	int64_t deadline;
};

static size_t pairs_left(const struct search *search)
{
	const struct trial *trial = search->trial;

	return MIN(pairs_before(trial, search->deadline), SEARCH_PAIRS_MAX - trial->pair_count);
}

/* The most candidates that a block of at most that many rows can hold. */
static size_t columns_within(size_t rows)
{
	size_t columns = DESIGN_FACTORS_MAX;

	while (columns > 0 && design_rows(columns) > rows)
		columns /= 2;
	return columns;
}

static int measure_row(struct search *search, size_t row, double *ratio, struct error *error)
{
	struct trial *trial = search->trial;
	struct variant variants[2] = { 0 };
	size_t failed;

	for (size_t column = 0; column < search->active_count; column++)
		candidate_add_to(trial, &search->candidates.items[search->active[column]],
				 &variants[design_first_has(row, column) ? 0 : 1]);
	progress_show(&trial->progress, trial->pair_count, trial->pair_count + pairs_left(search),
		      "Searching among %zu methods, pair %zu", search->active_count,
		      trial->pair_count + 1);

	int result = pair_measure(trial, variants, ratio, &failed, error);
	if (result == -ECHILD) {
		struct experiment failure = experiment_of(variants[failed]);

		experiment_fail(trial, &failure, error->text);
		LIST_ADD(&trial->arena, trial->experiments, failure);
	}
	return result;
}

static int measure_block(struct search *search, struct error *error)
{
	double ratios[DESIGN_ROWS_MAX];

	for (size_t row = 0; row < design_rows(search->active_count); row++) {
		int result = measure_row(search, row, &ratios[row], error);

		if (result < 0)
			return result;
	}
	effects_add_block(&search->effects, search->active, search->active_count, ratios);
	return 0;
}

static int compare_effects(const void *left, const void *right, void *context)
{
	const struct effects *effects = context;

	return COMPARE(effects->of[*(const size_t *)left].mean,
		       effects->of[*(const size_t *)right].mean);
}

/* Keeps those whose gain, with that many standard errors added to it, is still of use. */
static size_t count_useful(const struct search *search, double errors)
{
	size_t count = 0;

	for (; count < search->active_count; count++) {
		struct estimate effect = effects_estimate(&search->effects, search->active[count]);

		if (-effect.mean + errors * effect.error < USEFUL_GAIN)
			break;
	}
	return count;
}

static bool is_decided(const struct search *search)
{
	double errors = student_bound(DECISIVE_CONFIDENCE, search->effects.freedom);

	return count_useful(search, -errors) == search->active_count;
}

/*
 * A recorded run may be far slower than a timed one, above all if it had to build the program. So
 * no candidate is left out for lack of time before a pair has been timed.
 */
static int learn_pace(struct search *search, struct error *error)
{
	struct trial *trial = search->trial;
	const struct variant unchanged[2] = { 0 };
	size_t failed;
	double ratio;

	if (search->candidates.count == 1 || clock_monotonic() >= search->deadline ||
	    columns_within(pairs_left(search)) >= search->candidates.count)
		return 0;
	progress_show(&trial->progress, 0, 0, "Timing a first pair");
	return pair_measure(trial, unchanged, &ratio, &failed, error);
}

/* After each block, those that are unlikely to help leave, and the blocks get smaller. */
static int race(struct search *search, struct error *error)
{
	int result = learn_pace(search, error);
	size_t fitting = columns_within(pairs_left(search));

	search->active_count = MIN(search->candidates.count, MAX(fitting, 1));
	for (size_t i = 0; i < search->active_count; i++)
		search->active[i] = i;
	while (result >= 0 && search->active_count > 1 &&
	       pairs_left(search) >= design_rows(search->active_count)) {
		result = measure_block(search, error);
		if (result < 0)
			return result;
		qsort_r(search->active, search->active_count, sizeof(*search->active),
			compare_effects, &search->effects);
		search->active_count = MAX(count_useful(search, 1), 1);
		if (is_decided(search))
			break;
		if (pairs_left(search) >= BLOCK_ROWS_MIN)
			search->active_count =
				MIN(search->active_count, columns_within(pairs_left(search)));
	}
	return result;
}

/* A gain that the search saw may be the luck of one among many, so it is never called faster. */
static void report_candidate(struct search *search, size_t index)
{
	struct trial *trial = search->trial;
	struct experiment candidate = search->candidates.items[index];

	candidate.pairs = search->effects.of[index].count;
	if (candidate.pairs == 0) {
		experiment_add_note(trial, &candidate,
				    "The search did not reach it; raise --budget.");
	} else {
		candidate.stage = STAGE_SEARCH;
		candidate.estimate = effects_estimate(&search->effects, index);
		candidate.tests = search->candidates.count;
		candidate.outcome = estimate_outcome(candidate.estimate, candidate.tests);
	}
	if (candidate.outcome == OUTCOME_FASTER)
		candidate.outcome = OUTCOME_INCONCLUSIVE;
	LIST_ADD(&trial->arena, trial->experiments, candidate);
}

static int confirm(struct search *search, size_t count, struct error *error)
{
	struct trial *trial = search->trial;
	struct experiment winner = experiment_of((struct variant){ 0 });

	for (size_t i = 0; i < count; i++)
		candidate_add_to(trial, &search->candidates.items[search->active[i]],
				 &winner.variant);

	int result = experiment_check(trial, &winner, error);
	if (result >= 0 && !winner.has_failed)
		result = experiment_measure(trial, &winner, error);
	LIST_ADD(&trial->arena, trial->experiments, winner);
	return result;
}

int search_findings(struct trial *trial, const json_t *findings, struct error *error)
{
	struct search search = { .trial = trial };
	int result = candidates_choose(trial, findings, &search.candidates, error);
	int64_t now = clock_monotonic();

	if (result < 0 || search.candidates.count == 0)
		return result;
	search.deadline = now + (int64_t)(SEARCH_SHARE * (double)(trial->deadline - now));
	result = race(&search, error);
	if (result < 0 && result != -ECHILD)
		return result;

	/* If none stands out, the best one gets the remaining runs. */
	size_t winners = search.effects.freedom > 0 ? MAX(count_useful(&search, -0.5), 1) : 1;
	for (size_t i = 0; i < search.candidates.count; i++) {
		if (winners > 1 || i != search.active[0])
			report_candidate(&search, i);
	}
	return confirm(&search, winners, error);
}
