/*
 * Why code has no verdict, what to do about that, and whether a gap in the recording could hide
 * one. Every command asks here, so that all say the same.
 *
 * Gaps change while a build's compilations do not, so no job of analysis/cache.h may keep these.
 */
#pragma once

#include "store/read/code.h"

/* Both are NULL if there is nothing to explain. */
struct no_data {
	const char *cause;  /* one of no_data_causes */
	const char *detail; /* whole sentences, which end with the remedy */
};

extern const char *const no_data_causes[];

/* Why the body's calls have no verdicts. Its id is 0 if the build lacks the method. */
struct no_data why_no_verdicts(struct reader *reader, int64_t build,
			       const struct stored_body *body);
/* Why one of its calls has none. The body may have OSR code that does not reach that call. */
struct no_data why_no_verdict_on_call(struct reader *reader, int64_t build,
				      const struct stored_body *body);
/* Why the body's calls are not known, or NULL. */
const char *why_no_calls(struct reader *reader, int64_t build, const struct stored_body *body);

/* Why the body has no final code of its own, or NULL. */
const char *why_no_tree(struct reader *reader, int64_t build, const struct stored_body *body);
/* Why the build may have code of which nothing is stored: a gap, or a file that was not read. */
struct no_data why_unknown_code(struct reader *reader, int64_t build);

/*
 * A gap that could hide final code with the body as its root. The detail is about the process, and
 * does not mention the method.
 */
struct no_data gap_hiding_root(struct reader *reader, int64_t build,
			       const struct stored_body *body);
/* A gap that could hide the final code of a method of which nothing is stored. */
struct no_data gap_hiding_unknown_code(struct reader *reader, int64_t build);

/* What the recording of one process lacks, with the remedy; NULL if nothing. */
const char *why_partial(struct reader *reader, int64_t process);

/* If many of the build's CPU samples have no name, or will have none: why, and the remedy. */
const char *why_samples_are_unnamed(struct reader *reader, int64_t build);

struct unjudged_code {
	const char *cause; /* one of no_data_causes */
	int64_t methods;
	int64_t sites;
};

/* How much of a build's own code has verdicts. Only methods that make calls count. */
struct own_coverage {
	int64_t service;
	int64_t build;
	int64_t methods;
	int64_t judged_methods;
	int64_t sites;
	int64_t judged_sites;
	bool is_all_known; /* false if there is own code that these numbers leave out */
	struct LIST_OF(struct unjudged_code) rest; /* the most sites first */
	int64_t hidden_methods;			   /* whose verdicts a gap could hide */
	struct no_data gap;			   /* one that could hide own code */
	struct no_data main;			   /* the cause to deal with first */
	const char *summary;			   /* the numbers in a sentence or two */
};

/*
 * In the reader's arena, and zeroed if the read failed. Unless `fresh`, it may be a few seconds
 * old. It uses analysis/cache.h, so never call it from within a job.
 */
const struct own_coverage *own_coverage(struct reader *reader, int64_t build,
					bool fresh) NEVER_NULL;
