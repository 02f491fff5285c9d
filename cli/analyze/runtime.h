/* Chooses the installed .NET runtime, and its frameworks, that an assembly was built for. */
#pragma once

#include "cli/analyze/target.h"

struct analyze_runtime {
	char *host;    /* the dotnet executable */
	char *version; /* 8.0.22 */
	char *aspnet;  /* ASP.NET Core's version, or NULL if it is not needed or not there */
	int major;
};

/* Says on standard error where it has to depart from what the assembly targets. `dependencies` are
 * the files known to serve its references. Clear the runtime even if this fails. */
int analyze_runtime_choose(const struct analyze_target *target,
			   const struct text_list *dependencies, struct analyze_runtime *runtime,
			   struct error *error);
void analyze_runtime_clear(struct analyze_runtime *runtime);

/* A runtimeconfig.json that selects it. */
int analyze_runtime_write(const struct analyze_runtime *runtime, const char *path,
			  struct error *error);

/* A dotnet executable that has an SDK, for the caller to free; or NULL. */
char *dotnet_find_sdk(void);
