#include "common/clock.h"
#include "query/lists.h"
#include "store/flags.h"

#include <sys/param.h>

#define STEP_MAX (366 * DAY)

enum grouping {
	BY_SERVICE,
	BY_REASON,
	BY_TIER,
	BY_INLINED,
	BY_NOTHING,
};

static const char *const grouping_names[] = { "service", "reason", "tier", "inlined", NULL };

/* A number to group by, and its name. */
static const struct {
	const char *key;
	const char *name;
} groupings[] = {
	[BY_SERVICE] = { "p.service", "service_name(p.service)" },
	[BY_REASON] = { "d.reason",
			"coalesce((SELECT text FROM reason WHERE id = d.reason), 'inlined')" },
	[BY_TIER] = { "d.tier", "tier_name(d.tier)" },
	[BY_INLINED] = { "(d.reason != 0)", "iif(d.reason = 0, 'inlined', 'refused')" },
	[BY_NOTHING] = { "0", "NULL" },
};

static const struct parameter parameters[] = {
	{ .name = "step",
	  .type = PARAMETER_DURATION,
	  .fallback = "1m",
	  .maximum = STEP_MAX,
	  .description = "The length of a bucket, rounded up to a multiple of 10 s." },
	{ .name = "by",
	  .type = PARAMETER_CHOICE,
	  .choices = grouping_names,
	  .description = "Give a row for each of these in each bucket." },
	{ 0 },
};

static const struct field fields[] = {
	{ "time", FIELD_TIME, .description = "The bucket's start." },
	{ "group", FIELD_TEXT,
	  .description = "The service, reason or tier, or inlined or refused; null without by." },
	{ "count", FIELD_INTEGER, .description = "Decisions." },
	{ "inlined_count", FIELD_INTEGER, .description = "Decisions to inline." },
	{ "refused_count", FIELD_INTEGER, .description = "Refusals." },
	{ 0 },
};

#define KEY_COLUMN 5

/* ?1 to ?2 are seconds; ?3 is the step's start; ?4, ?5 and ?6 are the service, build and pid. */
static const char *compose_statement(struct request *request)
{
	const struct filter *filter = &request->filter;
	enum grouping by = (enum grouping)request_number(request, "by", BY_NOTHING);
	const char *count = filter->own ? "d.own" : "d.count";
	bool needs_process = by == BY_SERVICE || filter->service || filter->pid;
	const char *text = arena_printf(
		request->arena,
		"SELECT * FROM (SELECT ?3 * 1000000, %s, sum(%s) AS total, sum(iif(d.reason = 0, %s, 0)),"
		" sum(iif(d.reason = 0, 0, %s)), %s AS key FROM decision_count d %s"
		" WHERE d.bucket BETWEEN ?1 AND ?2 %s %s) WHERE total > 0",
		groupings[by].name, count, count, count, groupings[by].key,
		needs_process ? "CROSS JOIN process p ON p.id = d.process" : "",
		needs_process ? "AND ?4 IN (0, p.service) AND ?5 IN (0, p.build)"
				" AND ?6 IN (0, p.pid)"
			      : "",
		by == BY_NOTHING ? "" : "GROUP BY key");

	return page_ordered(request, text, "key");
}

static bool was_on_earlier_page(const struct page *page, int64_t start, int64_t key)
{
	if (!page->continued || start != page->after[0])
		return false;
	return page->descending ? key >= page->after[1] : key <= page->after[1];
}

/* False once the page is full. */
static bool add_step(struct request *request, const char *statement, int64_t start,
		     struct id_range seconds)
{
	const struct filter *filter = &request->filter;
	AUTO_SQL struct sql *rows = sql_select(request, statement, seconds.first, seconds.last,
					       start, filter->service, filter->build, filter->pid);

	while (sql_next(rows)) {
		int64_t key = sql_integer(rows, KEY_COLUMN);

		if (was_on_earlier_page(&request->page, start, key))
			continue;
		if (!reply_has_room(request))
			return false;
		reply_add_columns(request, rows);
		reply_set_position(request, start, key);
	}
	return true;
}

/* The stored buckets that overlap the filter's times and are not on an earlier page. */
static struct id_range seconds_left(const struct request *request, int64_t step)
{
	const struct page *page = &request->page;
	struct id_range seconds = {
		request->filter.since / SECOND / BUCKET_SECONDS * BUCKET_SECONDS,
		(request->filter.until - 1) / SECOND,
	};

	if (page->continued && !page->descending)
		seconds.first = MAX(seconds.first, page->after[0]);
	else if (page->continued && page->after[0] < seconds.last)
		seconds.last = MIN(seconds.last, page->after[0] + step - 1);
	return seconds;
}

static int list_counts(struct request *request)
{
	int64_t bucket = BUCKET_SECONDS * SECOND;
	int64_t buckets = (request_number(request, "step", MINUTE) + bucket - 1) / bucket;
	int64_t step = MAX(buckets, 1) * BUCKET_SECONDS;
	struct id_range left = seconds_left(request, step);
	const char *statement = compose_statement(request);
	const char *next_bucket = page_ordered(
		request, "SELECT bucket FROM decision_count WHERE bucket BETWEEN ?1 AND ?2",
		"bucket");

	for (;;) {
		AUTO_SQL struct sql *next = sql_select(request, next_bucket, left.first, left.last);

		if (!sql_next(next))
			return 0;

		int64_t start = MAX(sql_integer(next, 0), 0) / step * step;
		struct id_range seconds = { MAX(start, left.first),
					    MIN(start + step - 1, left.last) };
		if (!add_step(request, statement, start, seconds))
			return 0;
		if (request->page.descending)
			left.last = start - 1;
		else
			left.first = start + step;
	}
}

const struct route timeseries_route = {
	.path = "/v1/timeseries",
	.name = "timeseries",
	.summary = "Counts of decisions over time",
	.description = "A bucket without decisions has no row. Counts are kept by 10 s, so since "
		       "and until take in the whole of any such period that they touch.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = parameters,
	.fields = fields,
	.run = list_counts,
};
