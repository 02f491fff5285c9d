#pragma once

#include "cli/client.h"

/* Whether the argument q of the command source means a file, and no method. An exit status. */
int source_names_file(struct client *client, const struct arguments *given, bool *is_file);
