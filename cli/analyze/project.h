/* Builds an MSBuild project in Release, with the .NET SDK. The caller frees every result. */
#pragma once

#include "common/error.h"

/* The project that a path is, or the one project in that folder. NULL for any other file. */
int project_find(const char *path, char **project, struct error *error);

/* `framework` may be NULL, for the project's newest. `packages` is left alone if it is unknown. */
int project_build(const char *project, const char *framework, char **assembly, char **packages,
		  struct error *error);
