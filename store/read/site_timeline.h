/* One call site through a service's deploys, whether or not retention has removed their builds. */
#pragma once

#include "store/read/reader.h"
#include "store/site_history.h"

struct site_row;

struct past_deploy {
	int64_t time;
	int64_t build;
	const char *hash;
	const char *label;
	bool rollback;
	bool after_unknown; /* deploys just before it may have been forgotten */
	bool is_removed;
	bool is_kept; /* its verdicts are in site_history */
};

/* Oldest first. */
struct past_deploys LIST_OF(struct past_deploy);

struct site_timeline {
	struct reader *reader;
	int64_t service;
	enum verdict_origin origin; /* it has only the deploys of such builds */
	struct site_key site;
	struct past_deploys deploys;
	struct state_changes kept;
};

struct site_timeline site_timeline(struct reader *reader, int64_t service,
				   enum verdict_origin origin, const struct site_key *site);
/* It has no verdict unless the site is own. Where the build is not kept, the reason may be cached.
 */
struct site_state site_state_at(const struct site_timeline *timeline, size_t index);

/* The same from a row of a build that is still there. */
struct site_state site_state_of(struct reader *reader, const struct site_row *site);

struct run_conditions {
	unsigned modes; /* a bit for each enum process_mode */
	bool had_gaps;
};

struct run_conditions run_conditions(struct reader *reader, int64_t build);

/* Those that may have a verdict on the site. A `service` other than 0 is the only one to try. */
struct ids services_with_site(struct reader *reader, int64_t service, const struct site_key *site);
bool site_has_history(struct reader *reader, const struct site_key *site);
