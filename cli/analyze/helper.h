/* Runs cli/helper over a plan, and again after each method that crashes or hangs it. */
#pragma once

#include "cli/analyze/confinement.h"
#include "cli/analyze/plan.h"
#include "cli/analyze/runtime.h"
#include "cli/capture/capture.h"

/* All is borrowed. */
struct helper_job {
	const char *helper; /* from helper_find */
	const struct analyze_target *target;
	const struct dotnet_runtime *runtime;
	const struct text_list *own_files; /* these come before any other copy */
	const struct text_list *dependencies;
	const struct text_list *folders; /* further places to look for dependencies */
	const struct text_list *environment;
	int64_t patience; /* with one method */
	struct capture *capture;
	const char *db;			       /* the capture's */
	const struct confinement *confinement; /* may be NULL */
};

/* The helper's assembly, for the caller to free. */
int helper_find(char **path, struct error *error);

/* Leaves every selected method compiled or skipped. -ENOEXEC if the assembly cannot be loaded, and
 * -EINTR if a signal asked us to end. */
int helper_compile(const struct helper_job *job, struct analyze_plan *plan, struct error *error);
