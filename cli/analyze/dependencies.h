/* Where the assemblies that the analysed one needs are, by its deps.json. */
#pragma once

#include "cli/analyze/target.h"

#include <jansson.h>

/* The JSON file beside the assembly with that ending, for the caller to release; or NULL. */
json_t *analyze_read_settings(const struct analyze_target *target, const char *ending);

/* Appends the files that exist, the better of two with one name first. A library's packages are
 * not copied beside it, so most are found in NuGet's folder. */
void analyze_list_dependencies(const struct analyze_target *target, struct text_list *paths);
