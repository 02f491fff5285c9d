/* From one compilation's reports to its placed decisions. */
#pragma once

#include "collector/placing/match.h"

struct placement {
	struct method *root;
	struct term *root_type; /* as the events name it */
	const struct reported_method *root_name;
	bool root_differs; /* the JIT saw other IL than the file has */
	bool root_is_stub;
	bool root_is_unread; /* see struct matcher */
	enum jit_tier tier;
	bool complete;
	const struct report *reports;
	uint32_t report_count;
};

/* Sets `decisions`, one for each report, and returns the root's instantiation. */
const char *place_decisions(struct domain *domain, const struct placement *placement,
			    struct placed_decision *decisions);
