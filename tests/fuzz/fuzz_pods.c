/* One input is a process's cgroups, its mounts, a pod's name and the name of a log folder. */
#include "process/diagnostics.h"
#include "process/identify.h"
#include "process/workload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	char container[POD_LABEL_SIZE] = "";
	char uid[POD_UID_SIZE];
	struct socket_owner owner;
	struct pod pod = { 0 };

	identify_cgroup(text, 62000, &facts);
	diagnostics_read_name(text, &owner);
	pod_uid_in_cgroups(text, uid);
	pod_container_in_mounts(text, container);
	pod_read_log_name(text, "1", &pod);
	free(workload_name(text, "1"));
	free(workload_service(&pod, &(struct workload_hints){ container, text }));
	return 0;
}
