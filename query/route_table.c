/* Every route. Parameter checks, command options and OpenAPI all come from here. */
#include "query/route.h"

#include <stddef.h>

extern const struct route hot_route;

/* clang-format off */
const struct route *const route_table[] = {
	&hot_route,
	NULL,
};
/* clang-format on */
