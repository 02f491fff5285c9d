/* Where a build's CPU samples fell. */
#pragma once

#include "store/read/code.h"

struct site_samples {
	int64_t samples;   /* in the callee's own code, when called from the site */
	int64_t shared_by; /* above 1, that many sites fit, and each shows them; 0 without samples
			    */
};

/* Over the build's whole life. */
struct site_samples site_samples(struct reader *reader, int64_t build, const struct site_key *site);
