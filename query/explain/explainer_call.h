/* One call, between being read and being described. Private to the explainer. */
#pragma once

#include "query/explain/explainer.h"

struct call {
	struct site site;
	int64_t caller; /* methods; 0 if unknown */
	int64_t target;
	int64_t nth;
	unsigned flags;	    /* CALL_* */
	const char *member; /* the target's bare name, and its type's */
	const char *type;
	int64_t file;
	struct extent statement;
	struct extent written; /* the call itself; its line is 0 when unsure */
	json_t *targets;       /* names of the other methods inlined here, or NULL */
	bool optimized;	       /* the JIT has been over this call, whether it reported it or not */
};

/* A new object of call_fields. */
json_t *call_object(struct explainer *explainer, const struct subject_build *build,
		    const struct call *call);
