/* The text format of changes, a host's or a fleet's. */
#pragma once

#include "api/printer.h"

void print_changes(struct printer *printer, const json_t *reply);
/* One row, without its evidence. */
void print_change(struct printer *printer, const json_t *change);
