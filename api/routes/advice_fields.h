/* A remedy and its place, which every route gives alike. */
#pragma once

#include "analysis/advice/advice.h"
#include "api/printer.h"
#include "common/map.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member */
/* Of a struct advice. */
#define REMEDY_FIELDS(m) \
	{ "remedy", AS_CHOICE(m.remedy, remedy_names), \
	  "This names the edit that the advice asks for. It is null if it asks for none." }, \
	{ "edit_method", AS_NAME(m.method, method_name), \
	  "The edit is to be made in this method. It is null for a setting." }, \
	{ "edit_method_id", AS_ID(m.method), "This is the id of that method, for /v1/methods/{id}." }, \
	{ "edit_file", AS_NAME(m.file, file_path), "The edit is to be made in this file.", \
	  .is_detail = true }, \
	{ "edit_line", AS_POSITIVE(m.position.line), \
	  "This is the line of the call to edit, or of the first statement of the method to edit.", \
	  .is_detail = true }, \
	{ "edit_column", AS_POSITIVE(m.position.column), \
	  "The call, or else its statement, starts at this column. It is null for a whole method.", \
	  .is_detail = true }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* Prints a row's advice and where to edit. `given` holds what has been said, to say it once. */
void print_advice(struct printer *printer, const json_t *row, int indent, struct map *given);
