/* How much of a build's own code could be judged, for every reply that may say "none found". */
#pragma once

#include "analysis/coverage/coverage.h"
#include "api/printer.h"

/* Of a struct own_coverage. */
extern const struct field coverage_fields[];

/* These take an object with those fields, and bear NULL. */
void add_coverage_text(struct buffer *text, const json_t *coverage);
/* Whether nothing was judged, or the recording is to blame for some of the rest. */
bool coverage_is_poor(const json_t *coverage);
/* That text, as one paragraph. */
void print_coverage(struct printer *printer, const json_t *coverage);
/* An array of them. If there are several, each follows its service's name. */
void print_coverages(struct printer *printer, const json_t *coverages);
