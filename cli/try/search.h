/* --auto: from the findings to the best small set of methods to inline. */
#pragma once

#include "cli/try/trial.h"

/* Adds an experiment for each candidate, and one that confirms the best set if there is any. */
int search_findings(struct trial *trial, const json_t *findings, struct error *error);
