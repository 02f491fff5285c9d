/* What a build's CPU samples are worth as the ground of a ranking. */
#pragma once

#include "store/read/reader.h"

struct sampling {
	int64_t service;
	int64_t build;
	int64_t samples;
	/* Both are NAN if some of the samples are of format 1. */
	double seconds;
	double startup_share;
	int startup_dominates; /* 1 or 0; -1 if that is not known */
	const char *unnamed;   /* why many have no name, or NULL */
	const char *summary;
};

/* Of a build that has samples. */
struct sampling describe_sampling(struct reader *reader, int64_t build);
