/* Lays a service's CPU samples beside the predicted trees, in the temporary database. */
#pragma once

#include "cli/capture/capture.h"

/* Why the reply of /v1/basis has no samples to join, with the remedy; or NULL. */
const char *why_no_samples(const json_t *basis);

/* `basis` is the reply of /v1/basis, and `build` the id of the predicted build. */
int join_samples(struct capture *capture, const char *build, const json_t *basis,
		 struct error *error);
