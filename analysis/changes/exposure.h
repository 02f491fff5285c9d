/*
 * Where a change could be that the comparison of two builds did not see: code that only one of them
 * optimised, or neither, and that an edit can reach. Gaps play no part in this.
 */
#pragma once

#include "analysis/cache.h"
#include "analysis/changes/change.h"

struct exposed_root {
	int64_t bodies[2]; /* 0 where the build's version is not stored */
	bool is_unseen[2]; /* a change here is missed if a gap hides it in each of these builds */
	unsigned kinds;	   /* bit N for enum change_kind N */
};

struct exposure {
	struct analysis base;
	struct LIST_OF(struct exposed_root) roots;
};

#define GATED_KINDS (1U << CHANGE_REGRESSION | 1U << CHANGE_NEW_REFUSAL | 1U << CHANGE_IMPROVEMENT)

/* NULL if the read failed. Give it to analysis_release. */
const struct exposure *exposure_get(struct reader *reader, const int64_t builds[2], bool own,
				    bool fresh);
