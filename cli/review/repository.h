/* Turns the paths that PDBs name into paths from the top of the repository. */
#pragma once

#include "cli/client.h"

struct repository {
	struct arena arena;
	const char *root;
	struct map builds; /* whose files have been added */
	struct map paths;  /* of own code, by the PDB's path */
};

/* The nearest folder with .git, from that file or folder upward, for the caller to free; or NULL.
 */
char *repository_find_top(const char *path);
/*
 * The longest end of the path that exists below `root`, or NULL. It is for a build from another
 * folder or machine, or with a PathMap of its own.
 */
const char *repository_existing_end(const char *root, const char *path);

/*
 * With NULL for `root`, it is the nearest folder with .git, from the current one upward; without
 * any, the current one. These two return an exit status.
 */
int repository_open(struct repository *repository, const char *root);
/* Only own code is in the repository: packages use /_/ and Source Link too. */
int repository_add_build(struct repository *repository, struct client *client, const char *build);
void repository_free(struct repository *repository);

/* For a source file of a build that was added; else NULL. `path` may be NULL. */
const char *repository_path(const struct repository *repository, const char *path);
/* For a file on this machine; NULL if it lies outside. */
const char *repository_local_path(struct repository *repository, const char *path);
