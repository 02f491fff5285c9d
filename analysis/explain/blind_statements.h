/*
 * What it takes to find the calls in a file whose text is not stored. Whoever has the text can
 * then do so, and need not send it anywhere.
 */
#pragma once

#include "dotnet/source/steps.h"
#include "store/read/reader.h"

struct blind_step {
	int64_t il_offset;
	const char *opcode;
	const char *operand;		 /* a bare name, or the number of an ldc.i4; may be NULL */
	const struct written_call *call; /* NULL unless it is one */
};

struct blind_statement {
	int64_t method;
	struct extent extent;
	bool is_case_labels;
	struct extents nested;
	struct LIST_OF(struct blind_step) steps;
};

struct blind_statements LIST_OF(struct blind_statement);

/* Those with a call, of the methods that start in the file. */
struct blind_statements blind_statements_of_file(struct reader *reader, int64_t file);
