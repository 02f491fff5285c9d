/* The regressions of each service's latest build, for metrics and the journal. */
#pragma once

#include "common/map.h"
#include "query/changes/comparison.h"
#include "query/changes/site_rules.h"
#include "query/sql.h"

/* The daemon's accepted changes. `rules` starts zeroed. */
void accepted_rules_of_request(struct request *request, struct site_rules *rules);
/* Whether rules expect what every one of the change's sites does now. */
bool change_is_accepted(const struct change *change, const struct site_rules *rules);

/*
 * How many regressions since the previous build are not accepted. Returns -1 if that is unknown:
 * there is no previous build, the latest is not warm, or none was found against a cold baseline.
 */
int64_t regressions_in_latest_build(struct request *request, int64_t service);

/* Remembers which builds have been announced. Starts zeroed. */
struct regression_watch {
	struct map services;
};

/*
 * Logs a warning for each latest build that has its first regression. Call it every few seconds,
 * on a thread that can spare half a second when a build has changed.
 */
void regression_watch_poll(struct regression_watch *watch, struct reader *reader,
			   const struct query_environment *environment);
void regression_watch_free(struct regression_watch *watch);
