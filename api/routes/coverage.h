/* How much of a build's own code could be judged, for every reply that may say "none found". */
#pragma once

#include "analysis/coverage/coverage.h"
#include "api/printer.h"

/* Of a struct own_coverage. */
extern const struct field coverage_fields[];

/* An object with those fields, as one paragraph. Bears NULL. */
void print_coverage(struct printer *printer, const json_t *coverage);
/* An array of them. If there are several, each follows its service's name. */
void print_coverages(struct printer *printer, const json_t *coverages);
