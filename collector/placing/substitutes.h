/* The runtime gives the JIT IL of its own making for a few methods of the core library. */
#pragma once

#include "collector/placing/methods.h"

/* Replaces the file's IL, if we know that the JIT sees other IL. */
void substitute_body(struct domain *domain, const struct method *method, struct il_body *il);
/* Whether the JIT may see IL with none of the file's calls. */
bool may_be_substituted(const struct method *method);
