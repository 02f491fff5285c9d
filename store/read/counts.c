#include "store/read/counts.h"

#include "common/clock.h"
#include "store/read/internal.h"
#include "store/read/scan.h"

struct store_totals store_totals(struct reader *reader)
{
	AUTO_SQL struct sql *row = reader_query(
		reader, "SELECT count(DISTINCT service), count(*), total(compilations),"
			" total(inlined), total(refused), (SELECT total(lost_events) FROM process),"
			" (SELECT count(*) FROM gap) FROM build");
	struct store_totals totals = { 0 };

	sql_read(row, &totals.services, &totals.builds, &totals.compilations, &totals.inlined,
		 &totals.refused, &totals.lost_events, &totals.gaps);
	totals.decisions = totals.inlined + totals.refused;
	totals.size = reader_select(reader, "PRAGMA page_count") *
		      reader_select(reader, "PRAGMA page_size");
	for (size_t i = 0; state_names[i]; i++)
		totals.processes[i] = reader_select(
			reader, "SELECT count(*) FROM process WHERE state = ?1", state_names[i]);
	return totals;
}

struct ids recorded_services(struct reader *reader)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader, "SELECT service FROM build GROUP BY service ORDER BY max(last_seen) DESC");

	return reader_collect_ids(reader, rows);
}

int64_t gaps_ever(struct reader *reader, enum gap_kind kind)
{
	return reader_select(reader, "SELECT count FROM gap_count WHERE cause = ?1",
			     gap_causes[kind]);
}

static struct counters read_counters(struct reader *reader, int64_t service, const char *statement)
{
	AUTO_SQL struct sql *rows = reader_query(reader, statement, service);
	struct counters counters = { 0 };
	struct counter row;

	while (sql_read(rows, &row.key, &row.count, &row.duration_us))
		LIST_ADD(reader_arena(reader), counters, row);
	return counters;
}

struct counters service_decisions(struct reader *reader, int64_t service)
{
	return read_counters(reader, service,
			     "SELECT reason, count, 0 FROM service_decisions WHERE service = ?1");
}

struct counters service_compilations(struct reader *reader, int64_t service)
{
	return read_counters(
		reader, service,
		"SELECT tier, count, duration_us FROM service_compilations WHERE service = ?1");
}

/* A condition on `process`. Predicted decisions count only where no build is observed. */
static const char *keep_to_one_origin(struct reader *reader, const struct filter *filter)
{
	bool has_both = reader_select(
		reader,
		"SELECT count(DISTINCT origin) > 1 FROM service s CROSS JOIN build b ON b.service = s.id"
		" WHERE ?1 IN (0, s.id) AND ?2 IN (0, b.id)",
		filter->service, filter->build);

	if (!has_both || filter->processes)
		return "1";
	return "(SELECT b.origin = 0 FROM process p CROSS JOIN build b ON b.id = p.build"
	       " WHERE p.id = process)";
}

static const char *compose_sums(struct reader *reader, const struct filter *filter,
				enum grouping by)
{
	static const char *const keys[] = {
		[BY_SERVICE] = "(SELECT service FROM process WHERE id = process)",
		[BY_REASON] = "reason",
		[BY_TIER] = "tier",
		[BY_REFUSED] = "reason != 0",
		[BY_NOTHING] = "0",
	};

	return arena_printf(
		reader_arena(reader),
		"SELECT * FROM (SELECT %s AS key, sum(iif(reason = 0, amount, 0)) AS inlined,"
		"  sum(amount) AS total FROM (SELECT *, iif(:own, own, count) AS amount"
		"  FROM decision_count WHERE bucket BETWEEN :first AND :last AND " PROCESS_PASSES
		"  AND %s)%s)"
		" WHERE total > 0 AND key NOT NULL ORDER BY key ASC",
		keys[by], keep_to_one_origin(reader, filter),
		by == BY_NOTHING ? "" : " GROUP BY key");
}

static bool find_period(const struct scan *seconds, int64_t step, int64_t *start)
{
	AUTO_SQL struct sql *row =
		scan_query(seconds,
			   "SELECT bucket / :step * :step FROM decision_count"
			   " WHERE bucket BETWEEN :first AND :last ORDER BY bucket ASC",
			   step);

	return sql_read(row, start);
}

struct period_counts count_decisions(struct reader *reader, const struct filter *filter,
				     const struct page *page, int64_t step, enum grouping by)
{
	const char *statement = compose_sums(reader, filter, by);
	struct scan seconds = scan_from(reader, filter, page);
	struct period_counts counts = { 0 };
	struct period_count row;
	int64_t total;

	/* A position is the start of a period, all of which may still be needed. */
	if (seconds.last < INT64_MAX - step)
		seconds.last += step - 1;
	scan_restrict(&seconds, bucket_of(filter->since), (filter->until - 1) / SECOND);
	while (counts.count < seconds.limit && find_period(&seconds, step, &row.start)) {
		struct scan period = seconds;

		scan_restrict(&period, row.start, row.start + step - 1);
		scan_pass(&seconds, page->descending ? period.first : period.last);

		AUTO_SQL struct sql *rows = scan_query(&period, statement);
		while (sql_read(rows, &row.key, &row.inlined, &total)) {
			row.refused = total - row.inlined;
			if (!was_on_earlier_page(page, row.start, row.key))
				LIST_ADD(reader_arena(reader), counts, row);
		}
	}
	return counts;
}

struct reason_counts count_reasons(struct reader *reader, const struct filter *filter)
{
	const char *statement = arena_printf(
		reader_arena(reader),
		"SELECT r.text, c.total FROM (SELECT reason, sum(iif(?6, own, count)) AS total"
		"  FROM decision_count WHERE bucket > ?4 AND bucket <= ?5 AND reason <> 0"
		"  AND (?1 + ?2 = 0 AND ?3 IS NULL OR process IN (SELECT id FROM process"
		"   WHERE ?1 IN (0, service) AND ?2 IN (0, build)"
		"   AND (?3 IS NULL OR id IN (SELECT value FROM json_each(?3)))))"
		"  AND %s GROUP BY reason) c CROSS JOIN reason r ON r.id = c.reason"
		" WHERE c.total > 0 ORDER BY c.total DESC, r.text",
		keep_to_one_origin(reader, filter));
	AUTO_SQL struct sql *rows = reader_query(
		reader, statement, filter->service, filter->build, filter->processes,
		filter->since / SECOND - BUCKET_SECONDS, (filter->until - 1) / SECOND, filter->own);
	struct reason_counts counts = { 0 };
	struct reason_count row;

	while (sql_read(rows, &row.reason, &row.count))
		LIST_ADD(reader_arena(reader), counts, row);
	return counts;
}
