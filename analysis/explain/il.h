/* The IL of one method, with resolved names, locals, handlers and the verdict of each call. */
#pragma once

#include "analysis/explain/calls.h"
#include "analysis/explain/il_additions.h"
#include "analysis/explain/reread.h"

struct listed_handler {
	const char *kind; /* one of handler_kinds */
	int64_t try_offset;
	int64_t try_end;
	int64_t handler_offset;
	int64_t handler_end;
	int64_t filter_offset; /* NO_VALUE without a filter */
	const char *catch_type;
	enum addition added;
};

extern const char *const handler_kinds[];

struct explained_il {
	struct subject subject;
	const char *no_il;			     /* why there is no listing */
	int64_t max_stack;			     /* NO_VALUE without a listing */
	struct LIST_OF(struct listing_local) locals; /* with NULL for no name */
	struct LIST_OF(struct listed_handler) handlers;
	struct listed_method code;
	struct explained_calls calls;
	const struct metadata *metadata; /* while a listing is made from its file */
};

/* A listing that is not stored is made from the assembly's file. */
struct explained_il explain_il(struct rereader *rereader, const struct subject *subject);
