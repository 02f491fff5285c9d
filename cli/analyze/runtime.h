/* Chooses the installed .NET runtime, and its frameworks, for the assemblies to compile. */
#pragma once

#include "cli/analyze/installations.h"
#include "cli/analyze/selection.h"

/* Takes the newest that any of them needs. Says on standard error where that departs from what one
 * targets. Clear the runtime even if this fails. */
int analyze_runtime_choose(const struct selection *selection, struct dotnet_runtime *runtime,
			   struct error *error);

/* A runtimeconfig.json that selects it. */
int analyze_runtime_write(const struct dotnet_runtime *runtime, const char *path,
			  struct error *error);
