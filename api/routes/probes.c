#include "api/request.h"

/* For a query on a database file. Over HTTP, web/server.c answers without one. */
static int show_ok(struct request *request)
{
	buffer_add_text(request->body, "ok\n");
	return 0;
}

const struct route liveness_route = {
	.path = "/livez",
	.name = "liveness",
	.summary = "Whether the daemon answers; open to anyone",
	.kind = ROUTE_RAW,
	.content_type = "text/plain; charset=utf-8",
	.probe = PROBE_LIVENESS,
	.run = show_ok,
};

const struct route readiness_route = {
	.path = "/readyz",
	.name = "readiness",
	.summary = "Whether the daemon has opened its database; open to anyone",
	.kind = ROUTE_RAW,
	.content_type = "text/plain; charset=utf-8",
	.probe = PROBE_READINESS,
	.run = show_ok,
};
