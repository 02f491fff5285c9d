/* Names a process: its service, program, unit, container, pod and owner. */
#pragma once

#include "process/facts.h"
#include "process/view.h"

/*
 * Sets every fact but the runtime's version. Texts are valid UTF-8 of bounded length. The service
 * is NULL if the environment, which may name it, cannot be read.
 */
void identify_process(const struct process_view *view, struct process_facts *facts);
/* For one whose service is NULL: what it would be if no variable named it. The caller frees it. */
char *identify_default_service(const struct process_view *view);
/* Finds, opens and identifies it. Close the view even if this fails. */
int identify_pid(pid_t pid, struct process_view *view, struct process_facts *facts,
		 struct error *error);
/* From a view that is not open: enough to list a process that cannot be inspected. */
void identify_briefly(const struct process_view *view, struct process_facts *facts);
/* Sets the present user and owner, from what the process cannot forge. It never blocks. */
void identify_owner(const struct process_view *view, struct process_facts *facts);

/* The assembly that `dotnet` was told to run, as it was written; or NULL. */
const char *identify_assembly_argument(struct span arguments);

/* From the text of /proc/PID/cgroup: sets unit and container, and a DynamicUser's owner. */
void identify_cgroup(const char *cgroups, uid_t uid, struct process_facts *facts);
