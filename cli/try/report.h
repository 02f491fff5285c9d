/* The results of `inlinewatch try`, in every format. */
#pragma once

#include "cli/try/trial.h"

/* Sorts the experiments, the best first, and prints them. Returns an exit status. */
int report_trial(struct trial *trial);
