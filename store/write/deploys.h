/* Keeps each service's deploys, and the order of its builds, in step with its processes. */
#pragma once

#include "store/sql.h"

/* Older ones are forgotten, but for each build's first and last. */
#define SERVICE_DEPLOYS_MAX 1000

/* Call it when a process of the build has changed in what it did from `time` on. */
void deploys_update(struct sql_connection *sql, int64_t service, int64_t build, int64_t time);
void deploys_forget_build(struct sql_connection *sql, int64_t build);
/* For a database that has had no timeline so far: the services after one id, up to another. */
void deploys_fill(struct sql_connection *sql, int64_t after, int64_t last);
