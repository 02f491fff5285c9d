#include "cli/try/pair.h"

#include "cli/try/side.h"
#include "common/clock.h"
#include "common/system.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/random.h>

#define PROCESSORS_VARIABLE "DOTNET_PROCESSOR_COUNT"

const char *const pairing_names[] = { "together", "in-turn", NULL };

struct pair {
	struct side sides[2];
	struct run_result results[2];
};

static void pair_close(struct pair *pair)
{
	side_close(&pair->sides[0]);
	side_close(&pair->sides[1]);
}

/* By chance, so that no advantage of going first or second can favour a side. */
static size_t choose_first(void)
{
	uint8_t byte = 0;

	return getrandom(&byte, sizeof(byte), 0) == sizeof(byte) ? byte % 2 : 0;
}

/* A runtime that sees one CPU waits ten times as long before it optimises. */
static void hide_pinning(struct side *side)
{
	cpu_set_t allowed;

	for (size_t i = 0; i < side->environment.count; i++) {
		if (text_starts_with(side->environment.items[i], PROCESSORS_VARIABLE "="))
			return;
	}
	if (environment_value(PROCESSORS_VARIABLE) ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return;

	AUTO_FREE char *setting = xasprintf(PROCESSORS_VARIABLE "=%d", CPU_COUNT(&allowed));
	text_list_add(&side->environment, setting);
}

static int run_together(struct pair *pair, size_t first, int64_t limit, struct error *error)
{
	struct timed_run runs[2];
	size_t second = 1 - first;
	int cpu = sched_getcpu();

	hide_pinning(&pair->sides[0]);
	hide_pinning(&pair->sides[1]);

	int result = timed_run_start(&runs[0], &pair->sides[first].command, cpu, limit, error);
	if (result < 0)
		return result;
	result = timed_run_start(&runs[1], &pair->sides[second].command, cpu, limit, error);
	pair->results[first] = timed_run_finish(&runs[0]);
	if (result >= 0)
		pair->results[second] = timed_run_finish(&runs[1]);
	return result;
}

static int run_in_turn(struct pair *pair, size_t first, int64_t limit, struct error *error)
{
	for (size_t turn = 0; turn < 2; turn++) {
		struct timed_run run;
		size_t side = first ^ turn;
		int result =
			timed_run_start(&run, &pair->sides[side].command, ANY_CPU, limit, error);

		if (result < 0)
			return result;
		pair->results[side] = timed_run_finish(&run);
	}
	return 0;
}

static int measure(struct trial *trial, const struct variant variants[2], double *ratio,
		   size_t *failed, struct error *error)
{
	CLEANUP(pair_close) struct pair pair = { 0 };
	size_t first = choose_first();
	struct reading costs[2] = { 0 };
	int result = 0;

	for (size_t i = 0; result >= 0 && i < 2; i++)
		result = side_open(&pair.sides[first ^ i], trial, &variants[first ^ i], error);
	if (result >= 0 && trial->mode == PAIRING_TOGETHER)
		result = run_together(&pair, first, side_time_limit(trial), error);
	else if (result >= 0)
		result = run_in_turn(&pair, first, side_time_limit(trial), error);
	for (size_t i = 0; result >= 0 && i < 2; i++) {
		result = side_cost(&pair.sides[i], trial, pair.results[i], &costs[i], error);
		*failed = i;
	}
	if (result < 0)
		return result;
	*ratio = log(reading_ratio(costs[0], costs[1]));
	if (trial->higher_is_better)
		*ratio = -*ratio;
	for (size_t i = 0; i < 2; i++)
		trial->resolution = fmin(trial->resolution, costs[i].step / costs[i].value);
	return 0;
}

int pair_measure(struct trial *trial, const struct variant variants[2], double *ratio,
		 size_t *failed, struct error *error)
{
	int64_t start = clock_monotonic();
	int result = measure(trial, variants, ratio, failed, error);

	/* The two may have met at a lock or a port that the first run did not show. */
	if (result == -ECHILD && trial->mode == PAIRING_TOGETHER && !trial->is_mode_given &&
	    trial->pair_count == 0) {
		trial_note(trial, "the runs take turns, because one of two at once %s",
			   error->text);
		trial->mode = PAIRING_IN_TURN;
		start = clock_monotonic();
		result = measure(trial, variants, ratio, failed, error);
	}
	if (result >= 0) {
		trial->pair_time += clock_monotonic() - start;
		trial->pair_count++;
	}
	return result;
}

size_t pairs_before(const struct trial *trial, int64_t deadline)
{
	int64_t each = 2 * trial->run_time;

	if (trial->pair_count > 0)
		each = trial->pair_time / (int64_t)trial->pair_count;
	return (size_t)(MAX(deadline - clock_monotonic(), 0) / MAX(each, 1));
}
