/* The limits on what is stored that have been reached. */
#pragma once

#include "store/flags.h"
#include "store/read/reader.h"

struct limit_hit {
	const char *limit;
	const char *service; /* it may have been pruned away */
	const char *owner;
	int64_t hits;
	int64_t last;
	const char *detail;
};

struct limit_hits LIST_OF(struct limit_hit);

/* The latest 20 of the last week, the newest first. */
struct limit_hits recent_limit_hits(struct reader *reader);
/* Retention does not lower it. */
int64_t limit_hits_ever(struct reader *reader, enum limit limit);
