/*
 * Reads the inline trees of builds' final code, for analyses that need whole trees. Everything
 * lasts as long as the reader, except a tree's nodes. A failure fails the request.
 */
#pragma once

#include "analysis/refusal.h"
#include "common/map.h"
#include "query/sql.h"
#include "store/flags.h"

struct code_call {
	int64_t target; /* method */
	int il_offset;
	int nth;
	unsigned flags;		    /* CALL_* */
	int64_t paired_target;	    /* remembered by build_pair.c */
	struct compared_site *site; /* remembered by call_contexts.c */
};

struct code_body {
	int64_t id;
	int64_t method;
	int64_t module;	 /* 0 if unresolved */
	int64_t il_size; /* 0 if unknown */
	unsigned flags;	 /* BODY_* */

	bool calls_loaded;
	size_t call_count;
	struct code_call *calls; /* by offset; see code_load_calls */

	/* Remembered by build_pair.c. */
	bool is_paired;
	struct code_body *counterpart;
};

struct code_node {
	/* 0 for a call in the root, else the parent's index + 1, which is below the node's own. */
	size_t parent;
	struct code_body *caller;
	struct code_call *call;
	struct code_body *callee;
	const char *reason; /* NULL if inlined */
	unsigned flags;	    /* NODE_* */
	int inlines_below;
	int64_t il_with_inlines; /* of an inlined callee, and all that it brought along */
};

/* Holds only the placed decisions that are in the code. */
struct code_tree {
	struct code_body *root;
	int64_t instantiation;
	bool has_unknown_argument; /* its instantiation holds a "?" */
	enum process_mode mode;
	bool osr;
	int64_t processes;
	struct code_node *nodes;
	size_t count;
};

struct code_reader {
	struct request *request;
	struct arena arena;
	struct map bodies;
	struct code_body **recent_bodies; /* by the low bits of the id: faster than the map */
	struct map reasons;
	struct map first_reasons;
};

#define AUTO_CODE_READER CLEANUP(code_reader_free)

void code_reader_free(struct code_reader *reader);

struct code_build {
	int64_t id;
	const char *runtime; /* may be NULL */
};

struct code_build code_build_read(struct code_reader *reader, int64_t id);

/* With `own`, leaves out the trees that have no own decision. */
void code_visit_trees(struct code_reader *reader, int64_t build, bool own,
		      void (*visit)(const struct code_tree *tree, void *context), void *context);

/* One tree, of which only the root, the instantiation and the nodes are set. Free its nodes. */
struct code_tree code_read_tree(struct code_reader *reader, int64_t id);

struct code_body *code_body(struct code_reader *reader, int64_t id) NEVER_NULL;
/* The method as the build has it, or NULL. */
struct code_body *code_body_in_build(struct code_reader *reader, int64_t build, int64_t method);
void code_load_calls(struct code_reader *reader, struct code_body *body);
/* NULL if no call is there. */
struct code_call *code_call_at(struct code_reader *reader, struct code_body *body, int il_offset);
/* Among the calls loaded. */
int count_calls_to(const struct code_body *caller, int64_t target);

/* What the catalogue of reasons needs to know. Its `reason` is the runtime's text. */
struct refusal code_refusal(struct code_reader *reader, const struct code_build *build,
			    const struct code_body *callee, const struct code_call *call,
			    const char *reason);

/* Zeroes stand for what is not known. */
struct source_position {
	const char *file;
	int line;
	int column;
};

/* The file's name goes into `arena`. */
struct source_position code_body_position(struct request *request, struct arena *arena,
					  int64_t body);
struct source_position code_call_position(struct request *request, struct arena *arena,
					  int64_t body, int il_offset);

static inline struct site_key code_node_site(const struct code_node *node)
{
	return (struct site_key){ node->caller->method, node->call->target, node->call->nth };
}

static inline json_t *value_site(const struct site_key *site)
{
	return value_callsite(site->caller, site->target, site->nth);
}

/* Null for 0. */
json_t *value_if_known(int64_t number);
