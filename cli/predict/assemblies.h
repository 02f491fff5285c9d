/* Copies a build's assemblies to the stage, and checks each copy against what was recorded. */
#pragma once

#include "cli/predict/deployment.h"
#include "cli/predict/stage.h"

/* Appends the paths and the names of those that are own code, the entry assembly first. */
int stage_assemblies(const struct stage *stage, struct deployment *deployment,
		     struct text_list *own_paths, struct text_list *own_names, struct error *error);
