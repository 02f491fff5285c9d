/* The API's reference, made from the descriptions of its routes. */
#pragma once

#include "api/request.h"

/* NULL follows the last route. */
void openapi_write(struct request *request, const struct route *const *routes);
