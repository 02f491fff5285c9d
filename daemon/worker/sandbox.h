/* What confines the worker. Apply all three before it starts threads or reads any input. */
#pragma once

#include "common/error.h"

/* Drops all capabilities. Root first becomes the owner of `folder`, or of where it will be. */
int sandbox_drop_privileges(const char *folder, struct error *error);

/* Landlock: no file can be opened outside `folder`. Fails where the kernel lacks it. */
int sandbox_confine_files(const char *folder, struct error *error);

/* seccomp: no connecting, no new sockets but pairs, no new processes or programs, no signals. */
int sandbox_filter_system_calls(struct error *error);
