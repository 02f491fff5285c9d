/* Keeps the results of whole-build analyses for dashboards that poll, across threads. */
#pragma once

#include "store/read/reader.h"

/* The first member of a result. The rest of the result lives in the arena, and never changes. */
struct analysis {
	struct arena arena;
	/* These belong to the cache. */
	char *subject;
	char *version;
	int64_t reuse_until; /* even if the builds have changed */
	unsigned users;
	struct analysis *next;
};

struct analysis_job {
	const char *name;
	int64_t builds[2]; /* the second may be 0 */
	uint64_t stamp;	   /* changes with whatever else the result rests on */
	bool own;
	bool fresh;  /* takes no result from before the builds last changed */
	size_t size; /* of the result */
	void (*run)(struct reader *reader, const struct analysis_job *job, struct analysis *result);
};

/*
 * The result for the builds as the reader sees them, or NULL if the read failed. While a large
 * build is being written to, it may be a few seconds old, unless the job is `fresh`.
 */
const struct analysis *analysis_get(struct reader *reader, const struct analysis_job *job);
/* Takes NULL too. */
void analysis_release(const struct analysis *analysis);
