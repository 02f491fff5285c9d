/* What the routes of a method's source and of a file share. */
#pragma once

#include "api/routes/explanation.h"

/* Of a struct explained_source. `m` is the way to it from ROW, with its dot. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member */
#define TEXT_FIELDS(m) \
	{ "link", AS_TEXT(m link), "Source Link gives this URL for the file." }, \
	{ "no_source", AS_TEXT(m no_source), "If there are no lines of text, this says why." }, \
	{ "first_line", AS_INTEGER(m first_line), "The first of the lines has this number." }, \
	{ "lines", AS_TEXTS(m lines), "These are the lines of source, without their line ends." }, \
	{ "calls", AS_OBJECTS(m calls, explained_call_fields), \
	  "These are all the calls in that source, those of lambdas included." }
#define CHECKSUM_FIELD(m) { "checksum", AS_NAME(m, file_checksum), \
	"The PDB gives this SHA-256 or SHA-1 of the file, in hex. It is null if none was recorded." }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* Colours each call, and has its verdict on a line beneath for those without colour. */
void print_annotated(struct printer *printer, const json_t *reply);
