/* Sorts a stored method's instructions into the statements that they were compiled from. */
#pragma once

#include "dotnet/source/call_columns.h"
#include "store/read/sources.h"

struct compiled_statement {
	int64_t file;
	bool has_call;
	struct written_statement written;
};

struct compiled_statements LIST_OF(struct compiled_statement);

/* Those that have a call. They belong to the arena, and there are none without a listing. */
struct compiled_statements statements_of_body(struct reader *reader, const struct stored_body *body,
					      struct arena *arena);
/* The bare names of the member and the type that the call's IL names. */
struct written_call call_as_written(struct reader *reader, const struct stored_call *call);
