/* The assemblies that the command has loaded, and which of them may be patched. */
#pragma once

#include "cli/analyze/plan.h"
#include "collector/recorder/trace_survey.h"
#include "common/list.h"

#define BUNDLE_ADVICE                                                                              \
	"it is a single-file bundle. Try the output of `dotnet build -c Release` instead"

#define DEBUG_ADVICE "%s is a Debug build, in which nothing is inlined. Build it with -c Release"

enum provenance {
	FROM_OWN_CODE,
	FROM_DEPENDENCY,
	FROM_FRAMEWORK,
};

struct loaded_assembly {
	const char *path;
	const char *name;
	enum provenance provenance;
	bool is_precompiled;

	struct analyze_target target; /* both are filled by assembly_methods */
	struct analyze_plan methods;
	bool is_listed;

	struct buffer content; /* once it takes part in an experiment, and so is copied */
};

/* A zeroed one is empty. */
struct assemblies {
	struct map by_path; /* of struct loaded_assembly */
	const char *bundle; /* a single-file application that was run, or NULL */
	struct arena arena;
};

/* AggressiveInlining or NoInlining, on one method. */
struct change {
	struct loaded_assembly *assembly;
	const struct planned_method *method;
	bool forbids;
};

struct changes LIST_OF(struct change);

/* Adds those of one process. `own` has the globs of --own. */
void assemblies_add(struct assemblies *assemblies, const char *program,
		    const struct trace_survey *survey, const struct text_list *own);
void assemblies_free(struct assemblies *assemblies);

/* Empty if the file cannot be read. */
const struct analyze_plan *assembly_methods(struct loaded_assembly *assembly);

bool assembly_is_debug_build(struct loaded_assembly *assembly);

/*
 * Adds a change for each method that `name` means, as `why` takes it. Fails if that is none, is
 * ambiguous, or cannot be patched. `error` may be NULL, which saves the search for the cause.
 */
int assemblies_find(struct assemblies *assemblies, const char *name, bool forbids,
		    struct changes *changes, struct error *error);
