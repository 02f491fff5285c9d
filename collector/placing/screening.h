/*
 * Places the failures that the JIT reports while it imports one method. They come in the order of
 * import, before any verdict on that method's other calls.
 */
#pragma once

#include "collector/placing/match.h"

struct screening {
	const struct report *reports;
	uint32_t count;
};

enum screening_mark {
	UNSCREENED,
	MAYBE_SCREENED,
	SCREENED,
};

/* Sets `marks`, one for each site, and returns the cost of the failures that fit badly. */
int screening_mark(const struct matcher *matcher, const struct plan *plan,
		   struct screening screening, uint8_t *marks);

struct screened_site {
	uint32_t site; /* or SITE_NONE */
	bool certain;
};

/* Whether a site has had a verdict. */
enum judgement {
	UNJUDGED,
	JUDGED_IN_DOUBT,
	JUDGED,
	JUDGED_AFTER_SCREENING, /* its target became known later, so it had a failure too */
};

/* Sets `sites`, one for each report. `judged` has an enum judgement for each site, or is NULL. */
void screening_place(const struct matcher *matcher, const struct plan *plan,
		     struct screening screening, const uint8_t *judged,
		     struct screened_site *sites);
