/*
 * Finds each call within its statement, since a PDB gives only the statement. The statement's
 * instructions are laid beside what its text mentions, and a call is found only if all the best
 * ways of doing so agree on it.
 */
#pragma once

#include "dotnet/source/steps.h"

struct written_statement {
	struct extent extent;
	struct steps steps;    /* in the order of the IL */
	struct extents nested; /* the method's other statements that lie within this one */
	/* The steps have no position, and may test `case` patterns. The extent is then from the
	 * start of the statement before them to that of the one after them. */
	bool is_case_labels;
};

void call_columns_find(const struct source_text *text, const struct written_statement *statement);
