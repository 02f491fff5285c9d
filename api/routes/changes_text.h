/* Reads and prints a reply with changes, a host's or a fleet's. */
#pragma once

#include "analysis/changes/change.h"
#include "api/printer.h"

struct overlap overlap_of_reply(const json_t *reply);
bool compares_build_with_itself(const json_t *reply);
void print_changes(struct printer *printer, const json_t *reply);
/* One row, without its evidence. */
void print_change(struct printer *printer, const json_t *change);
