/* The build that a prediction is about, and the way to its files. */
#pragma once

#include "cli/command.h"
#include "process/local_files.h"
#include "process/mapped_files.h"

struct deployment {
	json_t *basis; /* the reply of /v1/basis */
	const char *service;
	char *entry;		    /* the name of the entry assembly */
	char *folder;		    /* that holds it, as the process sees that */
	struct text_list stand_ins; /* the folders of --assemblies, which are searched first */

	/* Of a process of the build that runs on this host, if we may look into it. */
	bool is_live;
	struct process_view view;
	struct mapped_files mapped;
	const char *why_not_live; /* a sentence with the remedy */

	struct local_files files; /* opens the paths that the process knows */
};

/*
 * Asks the invocation's daemon or database. `method` may be NULL: among several services, it tells
 * which is meant. Returns an exit status. Clear the deployment in any case, and do not move it.
 */
int deployment_find(struct deployment *deployment, struct invocation *invocation,
		    const char *method);
void deployment_clear(struct deployment *deployment);

/* A path that the process knows. While it runs, root opens only what that process could. */
int deployment_open_path(struct deployment *deployment, const char *path, struct error *error);
/* A file in the application's folder. If the process has loaded it, the very one, where we may. */
int deployment_open(struct deployment *deployment, const char *name, struct error *error);
/* False only if the process is seen not to have. */
bool deployment_may_have_loaded(const struct deployment *deployment, const char *name);
