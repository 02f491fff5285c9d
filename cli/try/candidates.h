/* The changes that --auto chooses among. */
#pragma once

#include "cli/try/design.h"
#include "cli/try/trial.h"

struct candidates {
	struct experiment items[DESIGN_FACTORS_MAX];
	size_t count;
};

/*
 * Takes them from the findings, in order. Those that fail, or that change no verdict, go to the
 * trial's experiments instead.
 */
int candidates_choose(struct trial *trial, const json_t *findings, struct candidates *candidates,
		      struct error *error);
/* Adds a candidate's changes to a variant. */
void candidate_add_to(struct trial *trial, const struct experiment *candidate,
		      struct variant *variant);
