/* --predict: answers from a fresh compilation of a service's own assemblies, and its samples. */
#pragma once

#include "cli/command.h"

/* For a command that has TAKES_PREDICT. A zeroed option follows the last. */
extern const struct command_option predict_options[];

/*
 * Calls `answer`. With --predict its client then reads a temporary database that holds the
 * prediction alone. Returns an exit status.
 */
int predict_if_asked(struct invocation *invocation, int (*answer)(struct invocation *invocation));
