#pragma once

#include "api/printer.h"

/* A line or a short paragraph for each note of /v1/doctor. */
void print_checkup(struct printer *printer, const json_t *reply);
