/* `inlinewatch try`: measures what a change to inlining would do, with no edit and no rebuild. */
#include "cli/try/copies.h"
#include "cli/try/experiment.h"
#include "cli/try/patch.h"
#include "cli/try/recorded_run.h"
#include "cli/try/report.h"
#include "cli/try/search.h"
#include "common/clock.h"
#include "common/quantity.h"
#include "common/system.h"

#include <signal.h>

#define BUDGET MINUTE
#define AUTO_BUDGET (3 * MINUTE)
#define BUDGET_MAX (7 * DAY)
#define RUNS_MAX 100000
#define EXCLUSIONS_VARIABLE "DOTNET_ReadyToRunExcludeList"

static int check_experiment(const struct invocation *invocation)
{
	bool is_auto = invocation_option(invocation, "auto") != NULL;
	bool is_named = false;

	for (size_t i = 0; i < invocation->options.count; i++) {
		const struct argument *option = &invocation->options.items[i];
		CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
		struct error error;

		is_named |= text_is_among(option->name, "inline no-inline env");
		if (text_is_among(option->name, "inline no-inline") &&
		    method_pattern_parse(option->value, &pattern, &error) < 0)
			return command_usage_error(invocation, "--%s: %s", option->name,
						   error.text);
		if (text_equal(option->name, "env") &&
		    (option->value[0] == '=' || !strchr(option->value, '=')))
			return command_usage_error(invocation, "--env takes NAME=VALUE, not \"%s\"",
						   option->value);
	}
	if (is_auto && is_named)
		return command_usage_error(
			invocation, "--auto does not go with --inline, --no-inline or --env");
	if (invocation_option(invocation, "patch") && invocation_option(invocation, "env"))
		return command_usage_error(
			invocation,
			"--patch does not go with --env, whose gain would be taken for the attributes'. "
			"Export the variable instead, so that both sides have it");
	if (!is_auto && !is_named)
		return command_usage_error(invocation,
					   "try needs --inline, --no-inline, --env or --auto");
	return EXIT_OK;
}

static int read_metric(struct trial *trial)
{
	const struct invocation *invocation = trial->invocation;
	const char *pattern = invocation_option(invocation, "metric");
	struct error error;

	trial->higher_is_better = invocation_option(invocation, "higher-is-better") != NULL;
	if (trial->higher_is_better && !pattern)
		return command_usage_error(invocation, "--higher-is-better needs --metric");
	if (pattern && metric_compile(pattern, &trial->metric, &error) < 0)
		return command_usage_error(invocation, "--metric: %s", error.text);
	trial->has_metric = pattern != NULL;
	return EXIT_OK;
}

static int read_schedule(struct trial *trial)
{
	const struct invocation *invocation = trial->invocation;
	const char *budget = invocation_option(invocation, "budget");
	const char *mode = invocation_option(invocation, "mode");
	int64_t duration = invocation_option(invocation, "auto") ? AUTO_BUDGET : BUDGET;
	uint64_t runs = 0;

	if (budget && (!parse_duration(budget, DURATION_SECONDS | DURATION_SPACED, &duration) ||
		       duration <= 0 || duration > BUDGET_MAX))
		return command_usage_error(
			invocation, "--budget takes a duration such as 90s or 3m, not \"%s\"",
			budget);
	trial->deadline = clock_monotonic() + duration;
	trial->is_mode_given = mode != NULL;
	if (text_equal(mode, pairing_names[PAIRING_IN_TURN]))
		trial->mode = PAIRING_IN_TURN;
	else if (mode && !text_equal(mode, pairing_names[PAIRING_TOGETHER]))
		return command_usage_error(invocation,
					   "--mode takes together or in-turn, not \"%s\"", mode);

	int status = invocation_number(invocation, "runs", RUNS_MAX, &runs);
	trial->pairs_wanted = runs;
	return status;
}

/* A printed number is mostly a time by the clock, which a second run on the core would bend. */
static void choose_mode(struct trial *trial, const struct survey *survey)
{
	if (trial->is_mode_given)
		return;
	if (trial->has_metric || survey->why_alone)
		trial->mode = PAIRING_IN_TURN;
	if (!trial->has_metric && survey->why_alone)
		trial_note(trial, "the runs take turns, because the command %s", survey->why_alone);
}

/* Precompiled code has its inlines built in, whatever the flags say. False if there is none. */
static bool exclude_precompiled_code(struct trial *trial)
{
	const char *excluded = environment_value(EXCLUSIONS_VARIABLE);
	AUTO_BUFFER struct buffer names = { 0 };

	MAP_FOREACH (struct loaded_assembly, assembly, &trial->assemblies.by_path) {
		if (assembly->is_precompiled && assembly->provenance != FROM_FRAMEWORK)
			buffer_printf(&names, "%s%s", names.size > 0 ? ";" : "", assembly->name);
	}
	if (names.size == 0)
		return false;
	trial_note(trial, "neither side uses the precompiled code of %s", names.data);
	text_list_add(&trial->environment, arena_printf(&trial->arena, EXCLUSIONS_VARIABLE "=%s;%s",
							names.data, excluded ?: ""));
	return true;
}

static void note_debug_builds(struct trial *trial)
{
	MAP_FOREACH (struct loaded_assembly, assembly, &trial->assemblies.by_path) {
		if (assembly->provenance == FROM_OWN_CODE && assembly_is_debug_build(assembly))
			trial_note(trial, DEBUG_ADVICE, assembly->name);
	}
}

static int read_variant(struct trial *trial, struct variant *variant, struct error *error)
{
	const struct arguments *options = &trial->invocation->options;
	int result = 0;

	for (size_t i = 0; result >= 0 && i < options->count; i++) {
		const struct argument *option = &options->items[i];

		if (text_equal(option->name, "env"))
			LIST_ADD(&trial->arena, variant->environment, option->value);
		else if (text_is_among(option->name, "inline no-inline"))
			result = assemblies_find(&trial->assemblies, option->value,
						 text_equal(option->name, "no-inline"),
						 &variant->changes, error);
	}
	return result < 0 ? result : copies_include(variant->changes, error);
}

static int try_named(struct trial *trial, struct error *error)
{
	struct experiment experiment = experiment_of((struct variant){ 0 });
	int result = read_variant(trial, &experiment.variant, error);

	if (result < 0)
		return result;
	note_debug_builds(trial);
	result = experiment_check(trial, &experiment, error);
	if (result < 0)
		return result;
	/* Said at once, so that nobody need wait for the runs. */
	if (!experiment.has_changed && !experiment.has_failed)
		trial_note(trial, "%s", experiment.note);
	if (!experiment.has_failed)
		result = experiment_measure(trial, &experiment, error);
	LIST_ADD(&trial->arena, trial->experiments, experiment);
	return result;
}

static int try_findings(struct trial *trial, const json_t *findings, struct error *error)
{
	note_debug_builds(trial);

	int result = search_findings(trial, findings, error);
	if (result < 0 || trial->experiments.count > 0 || !trial->assemblies.bundle)
		return result;
	return error_set(error, -ENOENT, "cannot patch %s: " BUNDLE_ADVICE,
			 trial->assemblies.bundle);
}

static int run_experiments(struct trial *trial, struct error *error)
{
	struct survey survey = { .wants_findings =
					 invocation_option(trial->invocation, "auto") != NULL };
	int result = scratch_open(&trial->scratch, error);

	if (result >= 0)
		result = record_baseline(trial, &survey, error);
	if (result >= 0 && exclude_precompiled_code(trial))
		result = record_baseline(trial, &survey, error);
	if (result >= 0) {
		choose_mode(trial, &survey);
		if (survey.runs_sdk && !trial->has_metric)
			trial_note(
				trial,
				"the SDK's CPU time counts too, and makes every change look smaller. "
				"Start the built program instead, as in `dotnet bin/Shop.dll`");
		result = survey.wants_findings ? try_findings(trial, survey.findings, error)
					       : try_named(trial, error);
	}
	json_decref(survey.findings);
	progress_clear(&trial->progress);
	return result;
}

/* Only a file that cannot be written is an error: the measurement stands without a patch. */
static int write_patch(const struct trial *trial, const char *path)
{
	const struct experiment *best = trial->experiments.items;
	struct error error;

	if (!best || best->outcome != OUTCOME_FASTER || best->variant.changes.count == 0) {
		command_note("%s is not written: no attribute was shown to be faster", path);
		return EXIT_OK;
	}

	int result = patch_write(path, best->variant.changes, &error);
	if (result == -ENOTSUP)
		command_note("%s is not written: %s", path, error.text);
	else if (result < 0)
		return command_error("%s", error.text);
	return EXIT_OK;
}

static void trial_free(struct trial *trial)
{
	scratch_close(&trial->scratch);
	if (trial->has_metric)
		regfree(&trial->metric);
	verdicts_free(&trial->baseline);
	assemblies_free(&trial->assemblies);
	text_list_free(&trial->environment);
	text_list_free(&trial->own);
	arena_free(&trial->arena);
}

static int try_program(struct invocation *invocation)
{
	CLEANUP(trial_free) struct trial trial = { .invocation = invocation, .resolution = 1 };
	const char *patch = invocation_option(invocation, "patch");
	struct error error;
	int status = check_experiment(invocation);

	if (status == EXIT_OK)
		status = read_schedule(&trial);
	if (status == EXIT_OK)
		status = read_metric(&trial);
	if (status != EXIT_OK)
		return status;
	invocation_option_values(invocation, "own", &trial.own);
	/* If our caller ignores it, the statuses of the runs would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (run_experiments(&trial, &error) < 0)
		return command_error("%s", error.text);
	status = report_trial(&trial);
	return status == EXIT_OK && patch ? write_patch(&trial, patch) : status;
}

static const struct command_option options[] = {
	{ "inline", "METHOD", "Try it with AggressiveInlining on this method", 0, true },
	{ "no-inline", "METHOD", "Try it with NoInlining on this method", 0, true },
	{ "env", "NAME=VALUE", "Try it with this variable, such as a switch of the JIT", 0, true },
	{ "auto", NULL, "Search the findings for the best methods to inline", 0, false },
	{ "budget", "DURATION", "The time to spend (default 1m, or 3m with --auto)", 0, false },
	{ "runs", "N", "Measure this many runs of each side, whatever the budget", 0, false },
	{ "mode", "MODE",
	  "Run both sides at once on one core, or one after the other. Choices: together or in-turn.",
	  0, false },
	{ "metric", "REGEX", "Measure this number in the command's output, instead of CPU time", 0,
	  false },
	{ "higher-is-better", NULL, "The metric is a rate or a score", 0, false },
	{ "own", "GLOB", "Assemblies that count as own code, and so may be patched", 0, true },
	{ "patch", "FILE", "Write a diff that adds the attributes, if they made it faster", 0,
	  false },
	{ 0 },
};

const struct command try_command = {
	.name = "try",
	.summary = "Measure what a change to inlining would do, with no edit and no rebuild",
	.description =
		"Runs COMMAND many times, with and without the change, which is made in private\n"
		"copies of the assemblies. METHOD is named as for `why`.",
	.operands = "-- COMMAND...",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.runs_program = true,
	.takes = TAKES_FORMAT,
	.options = options,
	.run = try_program,
};
