/* What the files of this folder share: a cause, before it is put into words. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "store/read/recording.h"

/* Indexes no_data_causes. */
enum cause {
	CAUSE_NO_IL,
	CAUSE_DEBUG_BUILD,
	CAUSE_NOT_OPTIMIZED,
	CAUSE_TIER0,
	CAUSE_LOST_EVENTS,
	CAUSE_PRECOMPILED,
	CAUSE_BEFORE_ATTACH,
	CAUSE_NEVER_SEEN,
	CAUSE_KILLED,
	CAUSE_CUT_SHORT,
	CAUSE_MISSING_KEYWORD,
	CAUSE_FILES_UNREADABLE,
	CAUSE_NOT_ANALYZED,
	CAUSE_EXPIRED,
	CAUSE_DYNAMIC_LIMIT,
	CAUSE_COUNT,
};

/* The furthest that a method was seen to get. */
enum progress {
	SEEN_NEVER,
	SEEN_AT_TIER0,
	SEEN_INSTRUMENTED,
	SEEN_UNOPTIMIZED,
	SEEN_IN_PART, /* optimised, in a compilation that lacks events */
};

struct diagnosis {
	enum cause cause;
	enum progress progress;
	enum tier at_attach; /* by a rundown, if the gap is one that it sheds light on */
	bool has_osr_code;
	bool is_ready_to_run;		       /* it may have precompiled code that is used */
	const struct recording_gap *gap;       /* the cause, or what puts it in doubt; or NULL */
	const struct recording_gap *other_gap; /* one of another kind that could hide it too */
	bool is_hidden;			       /* that gap could hide its final code */
	const struct unread_file *unread;      /* for CAUSE_FILES_UNREADABLE */
};

/* For a body that has no final code, or only OSR code. */
struct diagnosis diagnose_body(struct reader *reader, int64_t build,
			       const struct stored_body *body);
/* For own code of which nothing is stored. */
struct diagnosis diagnose_unknown_code(struct reader *reader, int64_t build);
/* An assembly of the application that no process of the build let us read, or NULL. */
const struct unread_file *unread_application_file(struct reader *reader, int64_t build);

enum cause cause_of_gap(const struct recording_gap *gap);

/* These three end with the remedy. The first is about one method, the second about several. */
struct no_data describe_method(struct reader *reader, int64_t build, int64_t method,
			       const struct diagnosis *diagnosis);
struct no_data describe_code(struct reader *reader, int64_t build,
			     const struct diagnosis *diagnosis);
/* The gaps that could hide its final code. Zeroed if there are none. */
struct no_data describe_gaps(struct reader *reader, int64_t build,
			     const struct diagnosis *diagnosis);
/* The same where no gate is asking, so that a prediction may serve. */
struct no_data describe_hidden_code(struct reader *reader, int64_t build,
				    const struct diagnosis *diagnosis);
/* What follows a number of call sites: "at tier 0". */
const char *cause_phrase(enum cause cause);
