/* An application's deps.json: which of its assemblies come from its own projects. */
#pragma once

#include <stdbool.h>

#include "dotnet/assembly/image.h"

#define DEPS_SIZE_MAX (16U << 20)

struct deps {
	char **projects; /* assembly names, without ".dll" */
	size_t n_projects;
};

int deps_read(const struct image *file, struct deps *ret, struct error *error);
void deps_clear(struct deps *deps);

/* Assembly names compare without regard to case. */
bool deps_is_project(const struct deps *deps, const char *assembly_name);
