/* What `import` and `run` print when they have recorded. Both return an exit status. */
#pragma once

#include "cli/capture/capture.h"

#define WARM_UP_ADVICE                                                                             \
	"the JIT optimised no call in the program's code. Give a Release build more work, or set " \
	"DOTNET_TieredCompilation=0 to optimise each method at its first call"

/* A line for each build: on standard output in the text format, and otherwise as a message. */
int capture_print_summary(struct capture *capture, const struct client *client);
/* Each build's top findings, and in the text format its hottest methods, if it was sampled. */
int capture_print_findings(struct capture *capture, struct client *client);
