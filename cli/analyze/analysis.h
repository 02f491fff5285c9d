/* Has the JIT optimise the methods of assemblies, and records that: for `analyze` and --predict. */
#pragma once

#include "cli/analyze/asm.h"
#include "cli/analyze/helper.h"

#define ANALYSIS_TIMEOUT_SECONDS 30

struct analysis {
	/* The caller sets these, and the first members of `selection`. */
	struct invocation *invocation; /* its operands are what to compile */
	struct text_list only;
	int64_t patience; /* with one method */
	/* The caller may set these. By default, what is installed runs unconfined. */
	char *helper;
	struct dotnet_runtime runtime;
	const struct confinement *confinement;
	const struct text_list *source_roots; /* searched for source files alone */

	struct selection selection;
	struct text_list own_names;
	struct text_list own_files;
	struct text_list build_files; /* the own ones, then those that they need */
	struct text_list environment;
	struct asm_request *listing;
	struct capture *capture;
};

/* Afterwards the invocation's client reads the result, until analysis_clear. */
int analysis_run(struct analysis *analysis, struct error *error);
void analysis_clear(struct analysis *analysis);

/* The build's id. NULL if nothing was stored, as when the helper crashed at once. */
const char *analysis_build(const struct analysis *analysis);
/* Of the methods of all assemblies. */
size_t analysis_count(const struct analysis *analysis, enum method_state state);
