/* Copies the version of .NET that a build runs on, and the helper, to the stage. */
#pragma once

#include "cli/analyze/installations.h"
#include "cli/predict/deployment.h"
#include "cli/predict/stage.h"

/* An installation of that version on this host comes first, and then the process's own. */
int stage_runtime(const struct stage *stage, struct deployment *deployment,
		  struct dotnet_runtime *runtime, struct error *error);
/* `path` gets the copy's, for the caller to free. */
int stage_helper(const struct stage *stage, char **path, struct error *error);
