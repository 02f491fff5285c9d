/* The part of a reply with changes that sums up an upgrade. */
#pragma once

#include "api/printer.h"

extern const struct field package_fields[];
extern const struct field assembly_total_fields[];

/* Whether the runtime or a package changed. */
bool is_upgrade(const json_t *reply);
/* Drift that is suspected of nothing, in a reply whose request named no kinds. */
bool is_unasked_drift(const json_t *reply, const json_t *change);
#define FOLDED_DRIFT "Drift is not listed (%zu); --kind drift shows it."

void print_upgrade(struct printer *printer, const json_t *reply);
