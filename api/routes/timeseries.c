#include "api/request.h"
#include "common/clock.h"
#include "store/read/counts.h"

#include <sys/param.h>

/* In the order of enum grouping. */
static const char *const groupings[] = { "service", "reason", "tier", "inlined", NULL };

static const struct parameter parameters[] = {
	{ "step", PARAMETER_DURATION, "Each period is this long, rounded up to a multiple of 10 s.",
	  .fallback = "1m", .maximum = 366 * DAY },
	{ "by", PARAMETER_CHOICE, "Give a row for each of these in each period.",
	  .choices = groupings },
	{ 0 },
};

struct count_row {
	int64_t time;
	const char *group;
	int64_t total;
	struct period_count count;
};

#define ROW struct count_row
static const struct field fields[] = {
	{ "time", AS_KNOWN_TIME(time), "The period starts at this time." },
	{ "group", AS_TEXT(group),
	  "This is the service, reason or tier, or inlined or refused. It is null without by." },
	{ "count", AS_INTEGER(total), "The JIT decided on this many calls in the period." },
	{ "inlined_count", AS_INTEGER(count.inlined), "It inlined this many of them." },
	{ "refused_count", AS_INTEGER(count.refused), "It refused this many of them." },
	{ 0 },
};
#undef ROW

static const char *group_name(struct reader *reader, enum grouping by, int64_t key)
{
	switch (by) {
	case BY_SERVICE:
		return service_name(reader, key);
	case BY_REASON:
		return reason_text(reader, key) ?: "inlined";
	case BY_TIER:
		return tier_name(key);
	case BY_REFUSED:
		return key ? "refused" : "inlined";
	default:
		return NULL;
	}
}

static int list_counts(struct request *request)
{
	int64_t buckets = howmany(request_number(request, "step", 0), BUCKET_SECONDS * SECOND);
	enum grouping by = (enum grouping)request_number(request, "by", BY_NOTHING);
	struct period_counts counts =
		count_decisions(request->reader, &request->filter, &request->page,
				MAX(buckets, 1) * BUCKET_SECONDS, by);

	LIST_FOREACH (count, counts) {
		struct count_row row = { count->start * SECOND,
					 group_name(request->reader, by, count->key),
					 count->inlined + count->refused, *count };

		reply_add_at(request, &row, count->start, count->key);
	}
	return 0;
}

const struct route timeseries_route = {
	.path = "/v1/timeseries",
	.name = "timeseries",
	.summary = "Counts of decisions over time",
	.description = "A period without decisions has no row. Counts are kept by 10 s, so since "
		       "and until take in the whole of any 10 s that they touch.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = parameters,
	.fields = fields,
	.run = list_counts,
};
