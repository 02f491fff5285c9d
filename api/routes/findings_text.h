/* /v1/findings in words, for the terminal and for code hosts alike. */
#pragma once

#include "api/printer.h"

void print_findings(struct printer *printer, const json_t *reply);
/* Appends what a finding's calls cost. False, and nothing, if they have no samples. */
bool add_finding_cost(struct buffer *text, const json_t *finding);
/* Appends a sentence on the findings that a reply leaves out. False if there are none. */
bool add_cold_note(struct buffer *text, const json_t *reply);
