/* File URIs, and what a PDB's paths mean in the user's checkout. The caller frees each result. */
#pragma once

#include "common/memory.h"

/* NULL unless it names a file on this machine. */
char *path_of_uri(const char *uri);
char *uri_of_path(const char *path) NEVER_NULL;
/* Given that the recorded file `known` is at `local`, where the recorded file `other` is. */
char *path_beside(const char *local, const char *known, const char *other) NEVER_NULL;
/* Whether the checkout of `local` has another file that the recorded path suits better. */
bool path_means_other_file(const char *local, const char *recorded);
/* The nearest folder above the file that holds a project, or NULL. */
char *project_folder_of(const char *path);
/* Whether the project above `local` has neither the recorded file's folder nor its assembly. */
bool path_is_in_other_project(const char *local, const char *recorded, const char *assembly);
