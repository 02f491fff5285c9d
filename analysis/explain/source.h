/* The annotated source of one method. */
#pragma once

#include "analysis/explain/calls.h"
#include "analysis/explain/method_lines.h"
#include "analysis/explain/subject.h"

struct explained_source {
	struct subject subject;
	const char *link;
	const char *no_source; /* why there are no lines */
	int64_t first_line;    /* NO_VALUE then */
	struct texts lines;
	struct explained_calls calls;
	struct line_range statements; /* of the method and its local functions */
};

struct explained_source explain_source(struct reader *reader, const struct subject *subject);

void source_add_text(struct reader *reader, const struct stored_source *file,
		     struct line_range range, struct explained_source *source);
/* A call in another file, as a constructor has for a partial class's fields, is left out. */
void source_add_calls(struct explainer *explainer, int64_t body, struct explained_source *source);
