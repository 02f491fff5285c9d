/* One variant against the baseline. A variant that fails is marked so, and is no error. */
#pragma once

#include "cli/try/trial.h"

/* One that has not been timed. */
struct experiment experiment_of(struct variant variant);
void experiment_add_note(struct trial *trial, struct experiment *experiment, const char *sentence);
/* `cause` is as from side_cost. */
void experiment_fail(struct trial *trial, struct experiment *experiment, const char *cause);

/* Says whether these verdicts differ from the baseline's as the variant means them to. */
void experiment_compare(struct trial *trial, struct experiment *experiment,
			const struct verdicts *verdicts);
/* Records the variant, and compares. */
int experiment_check(struct trial *trial, struct experiment *experiment, struct error *error);
/* Times it in fresh runs, for the rest of the budget. */
int experiment_measure(struct trial *trial, struct experiment *experiment, struct error *error);
