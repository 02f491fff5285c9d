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

/* The newest first. */
struct limit_hits limit_hits_since(struct reader *reader, int64_t time, int64_t at_most);
/* Retention does not lower it. */
int64_t limit_hits_ever(struct reader *reader, enum limit limit);
