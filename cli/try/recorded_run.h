/* The runs that are recorded, and never timed. */
#pragma once

#include "cli/try/trial.h"

/* What the baseline's run tells beside the fields of the trial. */
struct survey {
	bool wants_findings;
	json_t *findings;      /* an array, in order within each build; for the caller to release */
	bool runs_sdk;	       /* as `dotnet run` does */
	const char *why_alone; /* "listens on a port"; NULL if two may run at once */
};

/* Runs the program as it is, and fills the trial's assemblies, baseline, status and time. */
int record_baseline(struct trial *trial, struct survey *survey, struct error *error);
/* -ECHILD as for side_cost. */
int record_variant(struct trial *trial, const struct variant *variant, struct verdicts *verdicts,
		   struct error *error);
