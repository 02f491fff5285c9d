#include "cli/try/experiment.h"

#include "cli/try/pair.h"
#include "cli/try/recorded_run.h"

#include <math.h>
#include <sys/param.h>

/* Even beyond the budget: fewer could show nothing. */
#define PAIRS_MIN 4
#define PAIRS_MAX 60
#define CAUSES_LISTED 5

struct experiment experiment_of(struct variant variant)
{
	return (struct experiment){
		.variant = variant,
		.stage = STAGE_CHECK,
		.estimate = sample_estimate(&(struct sample){ 0 }),
		.tests = 1,
		.outcome = OUTCOME_INCONCLUSIVE,
	};
}

void experiment_add_note(struct trial *trial, struct experiment *experiment, const char *sentence)
{
	experiment->note = arena_printf(&trial->arena, "%s%s%s", experiment->note ?: "",
					experiment->note ? " " : "", sentence);
}

void experiment_fail(struct trial *trial, struct experiment *experiment, const char *cause)
{
	experiment->has_failed = true;
	experiment_add_note(trial, experiment,
			    arena_printf(&trial->arena,
					 "With this change the command %s, so it is not counted.",
					 cause));
}

void experiment_compare(struct trial *trial, struct experiment *experiment,
			const struct verdicts *verdicts)
{
	size_t unchanged = 0;

	LIST_FOREACH (change, experiment->variant.changes) {
		const char *cause = verdicts_explain_sameness(&trial->baseline, verdicts, change,
							      &trial->arena);

		if (!cause)
			experiment->has_changed = true;
		else if (unchanged++ < CAUSES_LISTED)
			experiment_add_note(trial, experiment, cause);
	}
	if (unchanged > CAUSES_LISTED)
		experiment_add_note(trial, experiment,
				    arena_printf(&trial->arena,
						 "In all, %zu methods kept their verdicts.",
						 unchanged));
	if (experiment->variant.environment.count == 0)
		return;

	size_t flips = verdicts_count_flips(&trial->baseline, verdicts);
	experiment->has_changed |= flips > 0;
	experiment_add_note(trial, experiment,
			    flips == 0 ? "No call changed its verdict."
				       : arena_printf(&trial->arena,
						      "Calls that changed their verdict: %zu.",
						      flips));
}

int experiment_check(struct trial *trial, struct experiment *experiment, struct error *error)
{
	AUTO_VERDICTS struct verdicts verdicts = { 0 };
	int result = record_variant(trial, &experiment->variant, &verdicts, error);

	if (result == -ECHILD)
		experiment_fail(trial, experiment, error->text);
	else if (result >= 0)
		experiment_compare(trial, experiment, &verdicts);
	return result == -ECHILD ? 0 : result;
}

/* It never depends on the results: stopping when they look good would flatter them. */
static size_t pairs_planned(const struct trial *trial, size_t done)
{
	size_t fitting = done + pairs_before(trial, trial->deadline);

	return trial->pairs_wanted ?: MIN(MAX(fitting, PAIRS_MIN), PAIRS_MAX);
}

/* Equal numbers of few digits look like no noise at all, so their rounding counts as noise. */
static void allow_for_rounding(struct trial *trial, struct experiment *experiment)
{
	if (trial->resolution <= NEGLIGIBLE_CHANGE)
		return;
	/* Each side is off by up to half a step, evenly. */
	experiment->estimate.error = hypot(experiment->estimate.error, trial->resolution / sqrt(6));
	experiment_add_note(
		trial, experiment,
		arena_printf(&trial->arena,
			     "The metric moves in steps of %.0f%%, so print it with more digits.",
			     100 * trial->resolution));
}

static void conclude(struct trial *trial, struct experiment *experiment,
		     const struct sample *sample)
{
	bool may_differ = experiment->has_changed || experiment->variant.environment.count > 0;

	experiment->stage = STAGE_CONFIRMED;
	experiment->pairs = sample->count;
	experiment->estimate = sample_estimate(sample);
	allow_for_rounding(trial, experiment);
	experiment->outcome = estimate_outcome(experiment->estimate, experiment->tests);
	if (!may_differ && experiment->outcome != OUTCOME_NO_DIFFERENCE)
		experiment->outcome = OUTCOME_INCONCLUSIVE;
}

int experiment_measure(struct trial *trial, struct experiment *experiment, struct error *error)
{
	const struct variant variants[2] = { experiment->variant };
	struct sample sample = { 0 };

	for (size_t planned; sample.count < (planned = pairs_planned(trial, sample.count));) {
		size_t failed;
		double ratio;

		progress_show(&trial->progress, sample.count, planned, "Measuring, pair %zu of %zu",
			      sample.count + 1, planned);

		int result = pair_measure(trial, variants, &ratio, &failed, error);
		if (result == -ECHILD && failed == 0) {
			experiment_fail(trial, experiment, error->text);
			return 0;
		}
		if (result == -ECHILD)
			return error_set(
				error, result, "unlike its first run, the unchanged command %s%s",
				arena_strdup(&trial->arena, error->text),
				trial->mode == PAIRING_TOGETHER ? "; try --mode in-turn" : "");
		if (result < 0)
			return result;
		sample_add(&sample, ratio);
	}
	conclude(trial, experiment, &sample);
	return 0;
}
