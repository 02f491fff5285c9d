#pragma once

#include "cli/client.h"

/*
 * Prints a reply of /v1/changes in the client's review format, and returns an exit status. Bit N
 * of `failing_kinds` makes changes of kind N errors.
 */
int review_changes(struct client *client, const json_t *reply, unsigned failing_kinds);
