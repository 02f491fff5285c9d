/* The own assemblies that the operands of `analyze` stand for. */
#pragma once

#include "cli/analyze/plan.h"
#include "cli/analyze/project.h"
#include "common/map.h"

struct own_assembly {
	const char *name;
	struct analyze_target target; /* its assembly is NULL if it could not be opened */
	struct text_list dependencies;
	struct analyze_plan plan;
	bool is_named;	     /* by an operand, and not only referred to */
	bool is_required;    /* it is all that was asked for, so it cannot be skipped */
	const char *skipped; /* why it has no verdicts; or NULL */
};

struct selection {
	/* The caller sets these four. */
	struct build_options build;
	struct text_list own; /* globs: the dependencies to take, instead of the projects */
	struct text_list excluded;
	struct text_list folders; /* further places to look for dependencies */

	struct own_assembly **items; /* the named ones first */
	size_t count;
	size_t capacity;
	struct map left_out;  /* of const char *, by name: why, if that is as it should be */
	const char *solution; /* the name of the first, or NULL */
	struct arena arena;
};

/* Builds what has to be built. On success, at least one assembly is open. Clear it in any case. */
int selection_fill(struct selection *selection, const struct text_list *operands,
		   struct error *error);
void selection_clear(struct selection *selection);
