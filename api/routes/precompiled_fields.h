/* What a ReadyToRun image says of a method, in replies and in text. */
#pragma once

#include "api/fields.h"
#include "api/printer.h"

/* Of a struct explained_precompiled. */
extern const struct field precompiled_fields[];

/* Takes a method's JSON, and prints nothing unless precompiled code bears on it. */
void print_precompiled(struct printer *printer, const json_t *method);
