/* Whether a gap in the recording of either build could hide a change between them. */
#pragma once

#include "analysis/baseline/baseline.h"
#include "analysis/changes/change.h"

/* All zeroes if no gap could. */
struct blind_spot {
	unsigned kinds;	    /* of the changes that it could hide: bit N for enum change_kind N */
	const char *cause;  /* one of no_data_causes */
	const char *detail; /* whole sentences: which build, which method, what gap, what to do */
};

/* The texts are in the reader's arena. It uses analysis/cache.h, so never call it within a job. */
struct blind_spot find_blind_spot(struct reader *reader, const int64_t builds[2], bool own,
				  bool fresh);
/* The same between a baseline, which has no gaps, and a new build. */
struct blind_spot find_baseline_blind_spot(struct reader *reader, const struct baseline *baseline,
					   int64_t build);
