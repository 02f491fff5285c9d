/* The replies of /v1/changes and /v1/changes/ID. */
#pragma once

#include "query/sql.h"

int list_changes(struct request *request);
int show_change(struct request *request);
