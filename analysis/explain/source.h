/* Annotated source: of one method, and of a whole file. */
#pragma once

#include "analysis/explain/calls.h"
#include "analysis/explain/subject.h"

struct explained_source {
	struct subject subject; /* of a whole file, only the build and body.file */
	const char *link;
	const char *no_source; /* why there are no lines */
	int64_t first_line;    /* NO_VALUE then */
	struct texts lines;
	struct explained_calls calls;
	struct LIST_OF(struct stored_body) bodies; /* of a whole file, all that start in it */
};

struct explained_source explain_source(struct reader *reader, const struct subject *subject);
struct explained_source explain_file(struct reader *reader, int64_t build, int64_t file);
