/* Which Kubernetes pod a process is in, found without the API. docs/pods.md has the rules. */
#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <sys/types.h>

/* The limits of a DNS label and of a DNS subdomain, which Kubernetes puts on these names. */
#define POD_LABEL_SIZE (63 + 1)
#define POD_NAME_SIZE (253 + 1)
#define POD_UID_SIZE (36 + 1)

/* Nothing here comes from the process itself. What is unknown is empty. */
struct pod {
	char namespace[POD_LABEL_SIZE];
	char name[POD_NAME_SIZE];
	char node[POD_NAME_SIZE];
	bool is_static; /* the kubelet runs it from a file, and no controller has named it */
};

/* By our own environment: for a sidecar from that alone, and on a node from the kubelet's logs. */
void pod_locate(pid_t pid, struct pod *pod);
/* Whether our environment has any of the variables for that. */
bool pod_naming_is_wanted(void);
/* Fails, with the cause and the remedy, if no process can be given a namespace and a pod. */
int pod_check_settings(struct error *error);

/* From the text of /proc/PID/cgroup. */
bool pod_uid_in_cgroups(const char *cgroups, char uid[POD_UID_SIZE]);
/* From the name of an entry in the kubelet's folder of logs, if it is that pod's. */
bool pod_read_log_name(const char *entry, const char *uid, struct pod *pod);
/* The container's name in its pod, from the text of /proc/PID/mountinfo. */
bool pod_container_in_mounts(const char *mounts, char container[POD_LABEL_SIZE]);
