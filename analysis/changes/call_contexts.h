/* Two builds' decisions side by side: by root and chain of call sites, and by call site alone. */
#pragma once

#include "analysis/changes/build_pair.h"

/* What one build decided about one callee. The counts are of processes' compilations. */
struct outcome {
	struct outcome *next;
	int64_t method; /* the callee, by pair_method */
	int64_t inlined;
	int64_t refused;
	int64_t inferred_inlined; /* how many of those may belong to another call */
	int64_t inferred_refused;
	/* One of those decisions: a refusal only if nothing else, and then the most telling. */
	struct tree_node node;
	const struct stored_body *root;
	const char *stated_reason; /* a baseline's, which is resolved. Its nodes have none */
};

/* A call site, in code of one mode. OSR code counts as a mode of its own. */
struct compared_site {
	struct outcome *outcomes[2];
	enum process_mode mode;
	bool osr;
	bool shares_context; /* both builds compiled it under the same root and chain */
};

/* A call site under one root instantiation, reached by one chain of inlined calls. */
struct call_context {
	struct site_key key; /* of a root: its method, instantiation and mode */
	struct call_context *next_sibling;
	struct call_context *first_child;
	struct call_context *parent;
	struct call_context *next; /* of all contexts */

	struct outcome *outcomes[2];
	struct compared_site *site; /* NULL for a root, and for a call that is out of scope */
	bool inlinee_grew[2];	    /* of a root: it inlines own code that is larger here */
};

struct call_contexts {
	struct call_context *first;
	struct call_context *last;
	struct map unlisted; /* roots, and the children that a parent's list has no room for */
	struct map sites;
	struct arena arena;
};

/* `all` starts zeroed, and borrows from the pair. */
void call_contexts_load(struct call_contexts *all, struct build_pair *pair, bool own);
void call_contexts_free(struct call_contexts *all);

/* The nth call to the same target beside this one, or NULL. */
const struct call_context *call_context_sibling(const struct call_contexts *all,
						const struct call_context *context, int nth);
struct call_context *call_context_add_sibling(struct call_contexts *all,
					      const struct call_context *context, int nth);

const struct call_context *call_context_root(const struct call_context *context);

struct outcome *outcome_ensure(struct call_contexts *all, struct outcome **outcomes,
			       int64_t method);
const struct outcome *outcome_find(const struct outcome *outcomes, int64_t method);
bool outcomes_inline(const struct outcome *outcomes);
