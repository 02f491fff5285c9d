/* Finds the characters with which a stored call is written. A PDB gives only its statement. */
#pragma once

#include "common/map.h"
#include "dotnet/source/call_columns.h"
#include "store/read/sources.h"

/* What one read has looked at so far. Starts zeroed. */
struct locator {
	struct map sources;   /* by file */
	struct map positions; /* by body and IL offset */
};

#define AUTO_LOCATOR CLEANUP(locator_free)

void locator_free(struct locator *locator);
const struct stored_source *locator_source(struct locator *locator, struct reader *reader,
					   int64_t file) NEVER_NULL;
/* The own characters of one of the body's calls, in `call->file`. Its line is 0 if unknown. */
struct extent locate_call(struct locator *locator, struct reader *reader,
			  const struct stored_body *body, const struct stored_call *call);
/* The bare names of the member and the type that the call's IL names. */
struct written_call call_as_written(struct reader *reader, const struct stored_call *call);
