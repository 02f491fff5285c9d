/* Recognises .NET programs whose runtime has no inlining events. Results are static text that says
 * so, with the remedy, or NULL. */
#pragma once

#include <sys/types.h>

extern const char mono_advice[];
extern const char native_aot_advice[];

/* `command` is a path, or a name to search for in PATH. */
const char *other_runtime_of_command(const char *command);
const char *other_runtime_of_process(pid_t pid);
