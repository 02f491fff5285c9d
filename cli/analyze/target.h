/* One assembly that `analyze` compiles. */
#pragma once

#include "common/text.h"
#include "dotnet/assembly/pdb.h"

struct analyze_target {
	char *path;	/* absolute */
	char *folder;	/* that holds it */
	char *packages; /* NuGet's folder, or NULL */
	struct assembly *assembly;
	struct pdb *pdb; /* may be NULL */
};

/* `packages` is NuGet's folder, or NULL for the default. Clear the target even if this fails. */
int analyze_target_open(const char *path, const char *packages, struct analyze_target *target,
			struct error *error);
void analyze_target_clear(struct analyze_target *target);

/* The file beside the assembly with another ending, such as ".deps.json". The caller frees it. */
char *analyze_target_sibling(const struct analyze_target *target, const char *ending);

/* Whether it refers to one of these assemblies, which spaces separate. */
bool analyze_target_refers_to(const struct analyze_target *target, const char *names);
/* Whether it refers to a framework for unit tests. */
bool analyze_target_has_tests(const struct analyze_target *target);
