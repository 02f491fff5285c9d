/* The order of a service's builds in the fleet, by the rule that each host has for its own. */
#pragma once

#include "cli/fleet/fleet_scope.h"

/*
 * Sorts fleet->builds, the latest first, and adds to their `labels` those of the hosts' timelines.
 * Reports its own failure, and returns an exit status.
 */
int fleet_follow_timeline(struct fleet *fleet);
