/* What `import` and `run` print when they have recorded. Both return an exit status. */
#pragma once

#include "cli/capture/capture.h"

/* A line for each build: on standard output in the text format, and otherwise as a message. */
int capture_print_summary(struct capture *capture, const struct client *client);
/* Each build's top findings, and in the text format its hottest methods, if it was sampled. */
int capture_print_findings(struct capture *capture, struct client *client);
/* For a report without findings in text: a message on each build whose coverage is poor. */
int capture_note_coverage(struct capture *capture, struct client *client);
