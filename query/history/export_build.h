#pragma once

#include "query/sql.h"

/*
 * The id of a build on every host that runs it, in the request's arena. A host's own id covers the
 * service's owner too, whose uid differs from host to host.
 */
const char *fleet_build_id(struct request *request, int64_t build);
