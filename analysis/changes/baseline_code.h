/*
 * The methods and calls that a baseline knows of, matched by name with those of the new build. An
 * old body is a copy of the new build's, with the baseline's size and attributes. If the new build
 * lacks the method, its id is 0.
 */
#pragma once

#include "analysis/baseline/names.h"
#include "store/read/trees.h"

struct baseline_code {
	struct reader *reader;
	const struct baseline *baseline;
	struct arena arena;
	struct baseline_names names;  /* the baseline's, where a signature has changed */
	struct map old_methods;	      /* of struct old_method, by name */
	struct map new_bodies;	      /* by the baseline's name */
	struct map new_calls;	      /* of struct tree_node, by struct baseline_site * */
	struct map own_assemblies;    /* the new build's, from baseline_list_own_assemblies */
	struct map listed_assemblies; /* those of which the baseline has every call */
};

/* `code` starts zeroed. */
void baseline_code_load(struct baseline_code *code, struct reader *reader,
			const struct baseline *baseline, int64_t build);
void baseline_code_free(struct baseline_code *code);

/* Own bodies are known from the start. This adds another to those that names can mean. */
void baseline_code_see(struct baseline_code *code, const struct stored_body *body);
/* The new build's body of that name, or NULL. */
const struct stored_body *baseline_new_body(const struct baseline_code *code, const char *name);
/* A new body as the baseline knows it, or NULL. */
const struct stored_body *baseline_old_body(struct baseline_code *code,
					    const struct stored_body *body);
/* A copy of `body`, which may be NULL, as the verdict's callee. */
struct stored_body *baseline_old_callee(struct baseline_code *code, const struct stored_body *body,
					const struct baseline_verdict *verdict);

/* The line of a call in the new build, or NULL. */
const struct baseline_site *baseline_site_at(struct baseline_code *code,
					     const struct tree_node *node);
/* The caller and the call of a line in the new build's own code, or NULL. */
const struct tree_node *baseline_new_call(const struct baseline_code *code,
					  const struct baseline_site *site);
/* How often the baseline has the caller call the same target; -1 if that is unknown. */
int baseline_count_calls(struct baseline_code *code, const struct tree_node *node);
/* The BODY_* of a caller in that assembly which the new build does not show. */
unsigned baseline_lost_caller_flags(const struct baseline_code *code, const char *assembly);
