/* Finds the characters with which a stored call is written. A PDB gives only its statement. */
#pragma once

#include "analysis/explain/statements.h"
#include "common/map.h"

/* What one read has looked at so far. Starts zeroed. */
struct locator {
	struct map sources;   /* by file */
	struct map bodies;    /* the ids of those that have been searched */
	struct map positions; /* by body and IL offset */
};

#define AUTO_LOCATOR CLEANUP(locator_free)

void locator_free(struct locator *locator);
const struct stored_source *locator_source(struct locator *locator, struct reader *reader,
					   int64_t file) NEVER_NULL;
/* The own characters of one of the body's calls, in its call_file(). Its line is 0 if unknown. */
struct extent locate_call(struct locator *locator, struct reader *reader,
			  const struct stored_body *body, const struct stored_call *call);
/* Sets `found` in the statement's steps, by the language that the file's path implies. */
void locate_in_statement(const char *path, const struct source_text *text,
			 const struct written_statement *statement);
