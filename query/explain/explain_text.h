/* The text format of explanations. Each takes a route's JSON reply, and bears missing members. */
#pragma once

#include "api/printer.h"

/* A reply with SUBJECT_FIELDS: its name, place and build, and why anything is missing. */
void print_subject(struct printer *printer, const json_t *method);
/* One of call_fields on the rest of a line: "refused  Shop.Money.Round(decimal)  212 B  reason". */
void print_verdict(struct printer *printer, const json_t *call);
/* The same without the callee, where the line names it already. */
void print_outcome(struct printer *printer, const json_t *call);
/* An array of call_fields, one a line, with advice. */
void print_calls(struct printer *printer, const json_t *calls);

void print_method(struct printer *printer, const json_t *reply);
void print_why(struct printer *printer, const json_t *reply);
void print_source(struct printer *printer, const json_t *reply);
void print_file(struct printer *printer, const json_t *reply);
void print_il(struct printer *printer, const json_t *reply);
