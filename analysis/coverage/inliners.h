/* Whether a gap could hide a compilation of another method that inlined this one. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "common/map.h"

/* What the searches in one build have learnt so far. Starts zeroed. */
struct inliner_search {
	bool has_callers;
	struct map callers; /* by method: the own bodies whose IL names it */
	struct map cleared; /* the bodies that no hidden compilation could have inlined */
};

void inliner_search_free(struct inliner_search *search);

/* A gap that could hide a verdict on the body's calls, under any root. Zeroed if there is none. */
struct no_data gap_hiding_calls(struct inliner_search *search, struct reader *reader, int64_t build,
				const struct stored_body *body);
