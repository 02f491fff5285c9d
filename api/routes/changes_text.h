/* Reads and prints a reply with changes, a host's or a fleet's. */
#pragma once

#include "analysis/changes/change.h"
#include "api/printer.h"

struct overlap overlap_of_reply(const json_t *reply);
bool compares_build_with_itself(const json_t *reply);
bool change_has_cause(const json_t *change, enum change_cause cause);
/* With the sizes, the root or the targets that go with it. */
void add_cause_text(struct buffer *text, const json_t *change);
void print_changes(struct printer *printer, const json_t *reply);
/* One row, without its evidence. */
void print_change(struct printer *printer, const json_t *change);
