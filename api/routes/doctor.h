/* For the command line, which checks what it can by itself when no daemon answers. */
#pragma once

#include "analysis/checkup/checkup.h"
#include "api/fields.h"

/* A new reply of the route `doctor`. */
json_t *doctor_reply(const struct checkup *checkup);
