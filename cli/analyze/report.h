/* What `analyze` prints. Each returns an exit status. */
#pragma once

#include "cli/analyze/selection.h"
#include "cli/client.h"

/* The annotated source of the methods compiled, as whole files if `whole_files`. In any format but
 * text, the build's call sites. */
int analyze_print_calls(const struct selection *selection, bool whole_files, const char *build,
			struct client *client);

/* What was skipped, and the totals: on standard output for text, else on standard error. */
int analyze_print_summary(const struct selection *selection, const char *runtime, const char *build,
			  struct client *client);
