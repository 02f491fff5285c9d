/* web/server.c answers these. */
#include "api/route.h"

const struct route liveness_route = {
	.path = "/livez",
	.name = "liveness",
	.summary = "Whether the daemon answers; open to anyone",
	.kind = ROUTE_RAW,
	.content_type = "text/plain; charset=utf-8",
	.probe = PROBE_LIVENESS,
};

const struct route readiness_route = {
	.path = "/readyz",
	.name = "readiness",
	.summary = "Whether the daemon has opened its database; open to anyone",
	.kind = ROUTE_RAW,
	.content_type = "text/plain; charset=utf-8",
	.probe = PROBE_READINESS,
};
