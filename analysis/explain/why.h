/* The calls in a method, and the calls to it. */
#pragma once

#include "analysis/explain/calls.h"
#include "analysis/explain/precompiled.h"
#include "analysis/explain/subject.h"
#include "analysis/naming/naming_find.h"

struct method_version {
	struct stored_build build;
	int64_t il_size;
};

struct explained_method {
	struct subject subject;
	const char *tier;
	struct texts attributes;
	struct explained_calls calls;
	const char *no_calls; /* why its calls are not known */
	struct explained_calls unplaced;
	struct explained_calls jit_added;
	struct explained_calls callers;
	int64_t caller_count; /* listed or not */
	struct LIST_OF(struct stored_method) related;
	struct LIST_OF(struct method_version) versions;
	const char *warning;
	const char *no_tree; /* why it has no final code of its own */
	int64_t state_machine;
	const struct explained_precompiled *precompiled; /* for the caller to set */
};

struct explained_methods LIST_OF(struct explained_method);

/* `service` limits its versions, unless it is 0. */
struct explained_method explain_method(struct explainer *explainer, const struct subject *subject,
				       int64_t service);
/* Each method that the name matches, then those generated from it. Fails if there are too many. */
int explain_name(struct reader *reader, const struct method_argument *name,
		 struct explained_methods *methods);
/* The attributes that a body's flags stand for, such as NoInlining. */
struct texts list_attributes(struct reader *reader, unsigned flags);
