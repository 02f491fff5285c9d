/* The name of a service that runs in pods: NAMESPACE/WORKLOAD/CONTAINER/PROGRAM. */
#pragma once

#include "process/pod.h"

/* What is NULL or empty is unknown. */
struct workload_hints {
	const char *container;
	const char *program;
	const char *completion_index; /* JOB_COMPLETION_INDEX */
	const char *chosen_name;      /* stands for all that follows the namespace */
};

/* Whether `parts`, such as "shop" or "prod/shop", are whole neighbouring parts of the name. */
bool service_has_parts(const char *service, const char *parts);

/* Both are for the caller to free. */

/* The pod's name, less what its controller has added. */
char *workload_name(const char *pod, const char *completion_index) NEVER_NULL;
/* The pod must have a namespace. */
char *workload_service(const struct pod *pod, const struct workload_hints *hints) NEVER_NULL;
