/* Copies the verdicts of a build's own call sites into the history that outlives the build. */
#pragma once

#include "store/read/reader.h"
#include "store/verdict.h"
#include "store/write/store.h"

/* The history may take this part of max_size, and so many builds of each service. */
#define HISTORY_SHARE_DIVISOR 10
#define HISTORY_BUILDS_MAX 10000

/*
 * What lies behind a cached refusal can be found only while the build's trees are there, and by an
 * analysis, which this folder may not include. Without one, the history keeps the runtime's words.
 */
typedef const char *site_reason_resolver(struct reader *reader, int64_t build,
					 const struct site_key *site, int64_t reason);
void store_resolve_reasons_with(struct store *store, site_reason_resolver *resolver);

/* A service stays for as long as it has a build or a history. */
void history_drop_empty_service(struct store *store, int64_t service);

/* These do a few milliseconds of work, and return false if there was none to do. */

/* A build may be removed only once this is false for it. */
bool history_keep_build(struct store *store, int64_t build);
/*
 * Keeps the builds that have long been out of use, so that readers need not visit each, and holds
 * the history to its limits. A `max_size` of 0 is none.
 */
bool history_step(struct store *store, int64_t max_size, int64_t now);
