/* What a folder stands for as an operand of `analyze`. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Adds the paths of projects, of one solution, or of assemblies. */
int folder_list_operands(const char *folder, struct text_list *paths, struct error *error);
/* These add the path of each project or .dll, in the order of their names. */
void folder_list_projects(const char *folder, struct text_list *paths);
void folder_list_assemblies(const char *folder, struct text_list *paths);
