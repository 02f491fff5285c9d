/* How much of the host's CPUs a process may use. */
#pragma once

#include "process/view.h"

/* The number of CPUs that it may run on; at least 1. */
int process_cpu_count(pid_t pid);

/*
 * The tightest quota of its cgroup and of those above, in CPUs; INFINITY if none is in sight.
 * `cgroups` is the text of /proc/PID/cgroup. /sys/fs/cgroup is read under our root folder, and
 * under the process's: from a container we may not see its cgroup, while it sees its own.
 */
double process_cpu_quota(const char *cgroups, int our_root, int its_root);
