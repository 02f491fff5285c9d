#pragma once

#include "api/printer.h"

/* Prints a reply of /v1/compilations/ID as an indented tree. */
void print_compilation_tree(struct printer *printer, const json_t *compilation);
