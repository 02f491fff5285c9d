/* Tells the SDK's own processes from the programs that it builds and runs. */
#pragma once

#include "process/identify.h"

/* Under `dotnet test`, has the facts name the assembly under test instead of its host. */
void look_past_test_host(const struct process_view *view, struct process_facts *facts);

/* `dotnet build`, `dotnet run` and the like, themselves. */
bool is_sdk_command(pid_t pid, const char *program);
/* MSBuild, a compiler, the test console: any program in an SDK's folder. */
bool is_in_sdk(const char *program);
