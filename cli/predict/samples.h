/* Lays a service's CPU samples beside the predicted trees, in the temporary database. */
#pragma once

#include "cli/capture/capture.h"

/* `basis` is the reply of /v1/basis, and `build` the id of the predicted build. */
int join_samples(struct capture *capture, const char *build, const json_t *basis,
		 struct error *error);
