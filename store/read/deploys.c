#include "store/read/deploys.h"

#include "store/read/scan.h"

struct stored_deploys list_deploys(struct reader *reader, const struct filter *filter,
				   const struct page *page)
{
	static const char statement[] =
		"SELECT d.id, d.time, d.build, d.previous, d.rollback,"
		" (SELECT min(time) FROM deploy WHERE service = d.service AND time > d.time),"
		" (SELECT count(*) FROM process WHERE +build = d.build"
		"  AND state IN ('attached', 'unreachable', 'excluded'))"
		" FROM deploy d CROSS JOIN build b ON b.id = d.build"
		" WHERE d.time BETWEEN :first AND :last AND d.time >= :since AND d.time < :until"
		" AND " BUILD_PASSES " ORDER BY d.time ASC, d.id ASC";
	struct scan scan = scan_from(reader, filter, page);
	AUTO_SQL struct sql *rows = scan_query(&scan, statement);
	struct stored_deploys deploys = { 0 };
	struct stored_deploy row;

	while (deploys.count < scan.limit &&
	       sql_read(rows, &row.id, &row.time, &row.build.id, &row.previous.id, &row.rollback,
			&row.replaced, &row.running)) {
		if (was_on_earlier_page(page, row.time, row.id))
			continue;
		row.build = *stored_build(reader, row.build.id);
		row.labels = build_labels(reader, row.build.id);
		row.previous = *stored_build(reader, row.previous.id);
		LIST_ADD(reader_arena(reader), deploys, row);
	}
	return deploys;
}

struct latest_deploy latest_deploy(struct reader *reader, int64_t service)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT id, announced FROM deploy WHERE service = ?1 ORDER BY time DESC LIMIT 1",
		service);
	struct latest_deploy deploy = { 0 };

	sql_read(row, &deploy.id, &deploy.announced);
	return deploy;
}
