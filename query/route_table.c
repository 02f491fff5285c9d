/* Every route. Parameter checks, command options and OpenAPI all come from here. */
#include "query/route.h"

#include <stddef.h>

extern const struct route change_route;
extern const struct route changes_route;
extern const struct route check_route;
extern const struct route findings_route;
extern const struct route hot_route;

/* clang-format off */
const struct route *const route_table[] = {
	&change_route,
	&changes_route,
	&check_route,
	&findings_route,
	&hot_route,
	NULL,
};
/* clang-format on */
