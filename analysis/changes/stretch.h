/* Since when a call has had its verdict. See "Since when" in docs/deploys.md. */
#pragma once

#include "store/read/site_timeline.h"

/* Why the verdict may be older than a stretch's start. */
enum start_doubt {
	START_IS_KNOWN = NO_VALUE,
	START_OF_RECORDS,
	START_AFTER_SILENCE,
	START_INFERRED,
	START_AFTER_OTHER_MODE,
	START_AFTER_GAP,
	START_RENUMBERED,
};

/* Indexed by enum start_doubt, with NULL after the last. */
extern const char *const start_doubts[];

/* Deploys in a row whose builds gave an own call site one verdict, or none. */
struct stretch {
	int64_t service;
	enum verdict verdict;
	enum verdict_origin origin;
	const char *reason; /* the real one, in the first build */
	enum placement_kind placement;
	struct past_deploy first; /* these two have the verdict */
	struct past_deploy last;
	int64_t deploys;
	int64_t silent_deploys; /* how many of those have none */
	bool is_current;	/* no deploy follows it */
	enum start_doubt doubt;
	/* The nearest verdict before it, and its deploy; zeroes with VERDICT_NONE. */
	enum verdict earlier_verdict;
	struct past_deploy earlier;
};

struct stretches LIST_OF(struct stretch);

/* The one that ends with the build's last deploy. NULL if that has no verdict on an own site. */
const struct stretch *stretch_until_build(struct reader *reader, int64_t build,
					  const struct site_key *site);
/* By service, and there the oldest first. A `service` of 0 is every one. */
struct stretches site_stretches(struct reader *reader, int64_t service,
				const struct site_key *site);
