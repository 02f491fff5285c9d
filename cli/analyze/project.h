/* Has MSBuild build a project or a solution in Release, and say what each project builds. */
#pragma once

#include "common/error.h"
#include "common/list.h"

struct built_project {
	const char *path;
	const char *framework;
	const char *assembly; /* its path. The file may be missing */
	const char *packages; /* NuGet's folder; NULL if it is unknown */
	bool is_test;
};

struct built_projects LIST_OF(struct built_project);

struct build_options {
	const char *framework; /* NULL, or one that a solution's project lacks: its newest */
	bool is_built;
};

bool path_is_project(const char *path);
bool path_is_solution(const char *path);

/* Gives each project that builds an assembly once, by path. They go into `arena`. */
int project_build(const char *path, const struct build_options *options, struct arena *arena,
		  struct built_projects *projects, struct error *error);
