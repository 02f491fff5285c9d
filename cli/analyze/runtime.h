/* Chooses the installed .NET runtime, and its frameworks, that an assembly was built for. */
#pragma once

#include "cli/analyze/installations.h"
#include "cli/analyze/target.h"

/* Says on standard error where it has to depart from what the assembly targets. `dependencies` are
 * the files known to serve its references. Clear the runtime even if this fails. */
int analyze_runtime_choose(const struct analyze_target *target,
			   const struct text_list *dependencies, struct dotnet_runtime *runtime,
			   struct error *error);

/* A runtimeconfig.json that selects it. */
int analyze_runtime_write(const struct dotnet_runtime *runtime, const char *path,
			  struct error *error);
