/* What can be done about a refused call. */
#pragma once

#include "analysis/refusal.h"
#include "common/buffer.h"

/* Whether a change to the user's code or build could lift this refusal, and would be worth it. */
bool reason_is_actionable(const struct refusal *refusal);

/* Appends a few sentences, with this call's numbers and this runtime's limits. */
void reason_advise(const struct refusal *refusal, struct buffer *out);
