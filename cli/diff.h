#pragma once

#include "analysis/baseline/baseline.h"
#include "cli/command.h"

/*
 * Gets the changes that the invocation's arguments ask for, heeding its --baseline and --accept.
 * The client uses `baseline` from then on. Returns an exit status.
 */
int diff_fetch(struct invocation *invocation, struct baseline *baseline, json_t **reply);
