/* The rules that would accept a change, and the call that stands for it. */
#pragma once

#include "analysis/changes/change.h"

/*
 * Lines for a file of accepted changes, which together cover every call site. Empty for drift,
 * which fails no gate, and if a name cannot be written in a rule.
 */
struct texts rules_accepting(struct reader *reader, const struct change *change);

/* The first by file and line, among those in own code if there are any. */
const struct evidence *change_leading_call(struct reader *reader, const struct change *change);
