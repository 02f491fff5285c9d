/* A .NET process, from when it is found until it exits: attaching, retrying, saying why not. */
#pragma once

#include "daemon/broker/broker.h"

/* Returns whether an attempt to attach is now under way, or about to be. */
bool target_sighted(struct broker *broker, pid_t pid, enum sighting how);
/* Gives up the present attempt, and starts another. */
void target_interrupt(struct broker *broker, pid_t pid);

/* When the settings or the worker have changed, or we are stopping: detaches or tries each. */
void targets_reconsider(struct broker *broker);
/* For a new worker, which must be told everything again. */
void targets_forget_reports(struct broker *broker);
/* Whether an attempt or a session is still going on. */
bool targets_are_busy(const struct broker *broker);
void targets_free(struct broker *broker);
