/* How often each reason was given, in code of every tier. */
#pragma once

#include "store/read/filter.h"
#include "store/read/reader.h"

struct reason_count {
	const char *reason;
	int64_t count;
};

struct reason_counts LIST_OF(struct reason_count);

/* The most frequent first. The filter's times are rounded outward to BUCKET_SECONDS. */
struct reason_counts count_reasons(struct reader *reader, const struct filter *filter);
