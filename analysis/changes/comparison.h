/* What changed in the final code between two builds. */
#pragma once

#include "analysis/baseline/baseline.h"
#include "analysis/cache.h"
#include "analysis/changes/change.h"

struct comparison {
	struct analysis base;
	struct changes changes;
	struct overlap overlap;
	const char *warning; /* why changes may be missing, or NULL */
};

/* NULL if the read failed. Unless `fresh`, it may be a few seconds old. */
const struct comparison *comparison_get(struct reader *reader, int64_t before, int64_t after,
					bool own, bool fresh);

/* The same in own code, with a baseline as the old build. */
const struct comparison *comparison_with_baseline(struct reader *reader,
						  const struct baseline *baseline, int64_t build);

static inline void comparison_release(const struct comparison *comparison)
{
	analysis_release(&comparison->base);
}
DEFINE_CLEANUP(const struct comparison *, comparison_release)
#define AUTO_COMPARISON CLEANUP(comparison_releasep)
