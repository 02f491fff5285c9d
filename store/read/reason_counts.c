#include "store/read/reason_counts.h"

#include "common/clock.h"
#include "store/read/internal.h"

struct reason_counts count_reasons(struct reader *reader, const struct filter *filter)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT r.text, c.total FROM (SELECT reason, sum(iif(?6, own, count)) AS total"
		"  FROM decision_count WHERE bucket > ?4 AND bucket <= ?5 AND reason <> 0"
		"  AND (?1 + ?2 + ?3 = 0 OR process IN (SELECT id FROM process"
		"   WHERE ?1 IN (0, service) AND ?2 IN (0, build) AND ?3 IN (0, pid)))"
		"  GROUP BY reason) c CROSS JOIN reason r ON r.id = c.reason"
		" WHERE c.total > 0 ORDER BY c.total DESC, r.text",
		filter->service, filter->build, filter->pid,
		filter->since / SECOND - BUCKET_SECONDS, (filter->until - 1) / SECOND, filter->own);
	struct reason_counts counts = { 0 };
	struct reason_count row;

	while (sql_read(rows, &row.reason, &row.count))
		LIST_ADD(reader_arena(reader), counts, row);
	return counts;
}
