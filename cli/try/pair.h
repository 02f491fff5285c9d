/* Two timed runs, whose ratio is one measurement. */
#pragma once

#include "cli/try/trial.h"

/*
 * Gives the logarithm of the first one's cost to the second's. With -ECHILD, `failed` is the one
 * that could not be counted, and the error is as from side_cost.
 */
int pair_measure(struct trial *trial, const struct variant variants[2], double *ratio,
		 size_t *failed, struct error *error);

/* How many more pairs are likely to fit before that time. */
size_t pairs_before(const struct trial *trial, int64_t deadline);
