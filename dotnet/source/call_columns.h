/*
 * Finds each call within its statement, since a PDB gives only the statement. A name is tied to its
 * calls only when the text has it exactly as often as the IL does, and in an order that is certain.
 */
#pragma once

#include "dotnet/source/source_text.h"

struct written_call {
	const char *member;  /* as in metadata: Total, get_Count, op_Addition, .ctor */
	const char *type;    /* its type, without namespace or type parameters */
	bool is_delegate;    /* a delegate's Invoke */
	struct extent found; /* set by call_columns_find; its line is 0 when unsure */
};

struct written_statement {
	struct extent extent;
	struct written_call *calls; /* in the order of the IL */
	size_t call_count;
	const struct extent *nested; /* statements of lambdas, which may lie within this one */
	size_t nested_count;
};

void call_columns_find(const struct source_text *text, const struct written_statement *statement);
