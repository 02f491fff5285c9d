/* Lays a baseline's verdicts beside the new build's, as if they came from the old build's trees. */
#pragma once

#include "analysis/changes/baseline_code.h"
#include "analysis/changes/call_contexts.h"

/* `all` holds the new build's decisions. It borrows from `code`. */
void baseline_contexts_add(struct call_contexts *all, struct baseline_code *code);
