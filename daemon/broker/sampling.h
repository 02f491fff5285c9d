/* Opens the perf events of attached processes, within a budget, and passes their rings on. */
#pragma once

#include "collector/cpu/perf_events.h"
#include "daemon/broker/broker.h"

/* NULL if sampling is off, or failed; the log and the worker are told the cause. */
struct perf_events *sampling_start(struct broker *broker, uint64_t target, pid_t pid);
/* `events` may be NULL. */
void sampling_stop(struct broker *broker, struct perf_events *events);
