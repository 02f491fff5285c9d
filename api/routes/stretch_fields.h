/* "Refused since build X, on that date", for why and history. */
#pragma once

#include "analysis/changes/stretch.h"
#include "api/printer.h"

/* Of a struct stretch. */
extern const struct field stretch_fields[];

/* These take JSON, and bear missing members. */

/* A call's member `since` in sentences. */
void add_since(struct buffer *text, const json_t *since);
/* Prints the same, unless it tells nothing new. */
void print_since(struct printer *printer, const json_t *since, int indent);
/* The latest of each service's, one a paragraph. */
void print_stretches(struct printer *printer, const json_t *stretches);
