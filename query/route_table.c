/* Every route. Parameter checks, command options and OpenAPI all come from here. */
#include "query/route.h"

#include <stddef.h>

extern const struct route builds_route;
extern const struct route callsite_history_route;
extern const struct route callsites_route;
extern const struct route change_route;
extern const struct route changes_route;
extern const struct route check_route;
extern const struct route compilation_route;
extern const struct route compilations_route;
extern const struct route decisions_route;
extern const struct route findings_route;
extern const struct route health_route;
extern const struct route hot_route;
extern const struct route methods_route;
extern const struct route openapi_route;
extern const struct route processes_route;
extern const struct route services_route;
extern const struct route status_route;
extern const struct route timeseries_route;

/* clang-format off */
const struct route *const route_table[] = {
	&builds_route,
	&callsite_history_route,
	&callsites_route,
	&change_route,
	&changes_route,
	&check_route,
	&compilation_route,
	&compilations_route,
	&decisions_route,
	&findings_route,
	&health_route,
	&hot_route,
	&methods_route,
	&openapi_route,
	&processes_route,
	&services_route,
	&status_route,
	&timeseries_route,
	NULL,
};
/* clang-format on */
