/* Describes calls: where each is written, what the JIT made of it, and what to do about that. */
#pragma once

#include "common/map.h"
#include "query/explain/source_text.h"
#include "query/explain/subject.h"

/* What one request has read so far. Starts as { .request = request }. */
struct explainer {
	struct request *request;
	struct map files;	  /* row id to struct source_file */
	struct map first_reasons; /* callee body to text */
};

#define AUTO_EXPLAINER CLEANUP(explainer_free)

void explainer_free(struct explainer *explainer);

struct source_file {
	const char *path; /* NULL if there is no such file */
	const char *link;
	const char *no_text; /* why the text is empty; NULL if it is known */
	struct source_text text;
	struct extent *nested; /* the statements of its lambdas and local functions */
	size_t nested_count;
};

const struct source_file *explainer_file(struct explainer *explainer, int64_t file) NEVER_NULL;

/* A call site with the sum of its decisions in a build's final code. */
struct site {
	int64_t body; /* 0, and an offset of -1, for unplaced decisions */
	int64_t il_offset;
	int64_t inlined;
	int64_t guarded;
	int64_t refused;
	const char *reason;
	int64_t callee; /* the body refused, or else one inlined; 0 without decisions */
	int64_t root_il_size;
};

extern const struct field call_fields[];

/* A new array of call_fields: every call in the subject's IL, in that order. */
json_t *explain_calls(struct explainer *explainer, const struct subject *subject);
/* A new object of call_fields for one of those calls; NULL if there is none at that offset. */
json_t *explain_call(struct explainer *explainer, const struct subject *subject, int64_t il_offset);
/* A new object of call_fields for one site, with the decisions given. */
json_t *explain_site(struct explainer *explainer, const struct subject_build *build,
		     const struct site *site);
