/* An application's deps.json: which of its assemblies come from its own projects. */
#pragma once

#include "common/text.h"
#include "dotnet/assembly/image.h"

#define DEPS_SUFFIX ".deps.json"
#define DEPS_SIZE_MAX (16U << 20)

/* Adds the names of those assemblies, without ".dll". */
int deps_read(const struct image *file, struct text_list *projects, struct error *error);
/* The same for a file of our own user. One that is missing or damaged names none. */
void deps_read_path(const char *path, struct text_list *projects);
/* Assembly names compare without regard to case. */
bool deps_is_project(const struct text_list *projects, const char *assembly_name);
