/* Traces a process that is already running. */
#pragma once

#include "cli/capture/trace_writer.h"
#include "dotnet/eventpipe/ipc.h"

#include <sys/types.h>

/* Until the process ends, a signal comes, or `duration` microseconds have passed (0 is no limit).
 * Fails only if the trace cannot begin. */
int record_attached(pid_t pid, const struct ipc_session *session, int64_t duration,
		    struct trace_writer *writer, struct error *error);
