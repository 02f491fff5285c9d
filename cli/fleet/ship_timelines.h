/* Sends the times in which each build was this host's latest, and its labels. */
#pragma once

#include "cli/fleet/shipper.h"

/* `builds` are the rows of /v1/export/builds. A server without the table is no failure. */
int ship_timelines(struct shipper *shipper, const json_t *builds, struct error *error);
