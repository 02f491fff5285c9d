#include "cli/try/candidates.h"

#include "analysis/advice/remedies.h"
#include "cli/try/copies.h"
#include "cli/try/experiment.h"
#include "cli/try/pair.h"
#include "cli/try/recorded_run.h"

/* The remedies that the attribute alone carries out, or comes close to. */
static bool asks_for_attribute(const json_t *finding)
{
	static const enum remedy fitting[] = { REMEDY_FORCE_INLINING, REMEDY_SPLIT_RARE_PATHS,
					       REMEDY_ALLOW_INLINING, REMEDY_FORCE_CHAIN };

	for (size_t i = 0; i < ARRAY_LENGTH(fitting); i++) {
		if (text_equal(member_text(finding, "remedy", NULL), remedy_names[fitting[i]]))
			return true;
	}
	return false;
}

static bool is_known(const struct candidates *candidates, const struct change *change)
{
	for (size_t i = 0; i < candidates->count; i++) {
		if (candidates->items[i].variant.changes.items[0].method == change->method)
			return true;
	}
	return false;
}

static void add_finding(struct trial *trial, const json_t *finding, struct candidates *candidates)
{
	const char *edited = member_text(finding, "edit_method", NULL);
	const char *callee = member_text(finding, "callee", NULL);
	struct variant variant = { 0 };

	if (!edited || !asks_for_attribute(finding) ||
	    assemblies_find(&trial->assemblies, edited, false, &variant.changes, NULL) < 0 ||
	    is_known(candidates, &variant.changes.items[0]))
		return;
	/* A chain needs the attribute at its end too. */
	if (callee && !text_equal(callee, edited))
		assemblies_find(&trial->assemblies, callee, false, &variant.changes, NULL);
	candidates->items[candidates->count++] = experiment_of(variant);
}

void candidate_add_to(struct trial *trial, const struct experiment *candidate,
		      struct variant *variant)
{
	LIST_FOREACH (change, candidate->variant.changes) {
		bool is_there = false;

		LIST_FOREACH (known, variant->changes)
			is_there |= known->method == change->method;
		if (!is_there)
			LIST_ADD(&trial->arena, variant->changes, *change);
	}
}

/* One run checks them all, unless that fails. */
static int check_all(struct trial *trial, struct candidates *candidates, struct error *error)
{
	AUTO_VERDICTS struct verdicts verdicts = { 0 };
	struct variant all = { 0 };

	for (size_t i = 0; i < candidates->count; i++)
		candidate_add_to(trial, &candidates->items[i], &all);

	int result = copies_include(all.changes, error);
	if (result >= 0)
		result = record_variant(trial, &all, &verdicts, error);
	for (size_t i = 0; result >= 0 && i < candidates->count; i++)
		experiment_compare(trial, &candidates->items[i], &verdicts);
	if (result != -ECHILD)
		return result;

	result = 0;
	for (size_t i = 0; result >= 0 && i < candidates->count; i++) {
		if (pairs_before(trial, trial->deadline) > 0)
			result = experiment_check(trial, &candidates->items[i], error);
		else
			experiment_add_note(trial, &candidates->items[i],
					    "The budget did not reach it.");
	}
	return result;
}

int candidates_choose(struct trial *trial, const json_t *findings, struct candidates *candidates,
		      struct error *error)
{
	size_t kept = 0;

	JSON_FOREACH (finding, findings) {
		/* Without sampling there is no count, and every finding may be hot. */
		bool is_cold = member_integer(finding, "cpu_samples", -1) == 0;

		if (!is_cold && candidates->count < ARRAY_LENGTH(candidates->items))
			add_finding(trial, finding, candidates);
	}

	int result = candidates->count > 0 ? check_all(trial, candidates, error) : 0;
	for (size_t i = 0; i < candidates->count; i++) {
		if (candidates->items[i].has_changed)
			candidates->items[kept++] = candidates->items[i];
		else
			LIST_ADD(&trial->arena, trial->experiments, candidates->items[i]);
	}
	candidates->count = kept;
	return result;
}
