/* Every route. Parameter checks, command options and OpenAPI all come from here. */
#include "query/route.h"

#include <stddef.h>


/* clang-format off */
const struct route *const route_table[] = {
	NULL,
};
/* clang-format on */
