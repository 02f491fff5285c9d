/* What the paths of .NET's files tell. They may come from Windows. */
#pragma once

#include "common/memory.h"

/* These two return text for the caller to free. */
char *path_folder(const char *path) NEVER_NULL;
/* The file's name less .dll or .exe. */
char *path_assembly_name(const char *path) NEVER_NULL;

bool path_is_in_folder(const char *path, const char *folder);
/* Whether it lies in Microsoft.NETCore.App, Microsoft.AspNetCore.App or their like. */
bool path_is_in_shared_framework(const char *path);
/* For a file of Microsoft.NETCore.App, its version for the caller to free; else NULL. */
char *path_runtime_version(const char *path);

/* For self-contained programs, whose copy of the framework only the names tell apart. */
bool is_framework_assembly_name(const char *name);
