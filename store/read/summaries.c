#include "store/read/summaries.h"

#include "store/read/scan.h"

#include <sys/param.h>

#define METHODS_AT_ONCE 500

struct service_summaries summarize_services(struct reader *reader, const struct filter *filter,
					    const struct page *page)
{
	static const char statement[] =
		"SELECT s.id, s.owner, min(b.first_seen), max(b.last_seen), count(*),"
		" (SELECT count(*) FROM process WHERE state = 'attached' AND +service = s.id),"
		" sum(b.compilations), sum(b.inlined), sum(b.refused)"
		" FROM service s CROSS JOIN build b ON b.service = s.id"
		" WHERE s.id BETWEEN :first AND :last AND :service IN (0, s.id)"
		" AND (:processes IS NULL"
		" OR s.id IN (SELECT service FROM process WHERE id IN " NAMED_PROCESSES "))"
		" GROUP BY s.id HAVING max(b.last_seen) >= :since AND min(b.first_seen) < :until"
		" ORDER BY s.id ASC LIMIT :limit";
	struct scan scan = scan_after(reader, filter, page);
	AUTO_SQL struct sql *rows = scan_query(&scan, statement);
	struct service_summaries services = { 0 };
	struct service_summary row;

	while (sql_read(rows, &row.id, &row.owner, &row.first_seen, &row.last_seen, &row.builds,
			&row.attached_processes, &row.compilations, &row.inlined, &row.refused)) {
		row.latest = *stored_build(reader, recent_build(reader, row.id, 0));
		LIST_ADD(reader_arena(reader), services, row);
	}
	return services;
}

static struct texts read_texts(struct reader *reader, const char *statement,
			       const struct build_summary *summary)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, statement, summary->build.id, summary->preceded_by);
	struct texts texts = { 0 };
	const char *text;

	while (sql_read(rows, &text))
		LIST_ADD(reader_arena(reader), texts, text);
	return texts;
}

static void add_assemblies(struct reader *reader, struct build_summary *summary)
{
	static const char problems[] =
		"SELECT path || ': ' || cause FROM build_problem WHERE build = ?1 LIMIT 20";
	static const char differences[] =
		"SELECT name FROM build_assembly WHERE build IN (?1, ?2) GROUP BY name"
		" HAVING count(*) = 1 OR min(module_id) != max(module_id)"
		" OR min(metadata_size) != max(metadata_size) OR min(content) != max(content)"
		" ORDER BY name";
	struct texts changed = read_texts(reader, differences, summary);

	summary->problems = read_texts(reader, problems, summary);
	summary->changed_assemblies =
		summary->preceded_by ? arena_memdup(reader_arena(reader), &changed, sizeof(changed))
				     : NULL;
}

struct build_summaries summarize_builds(struct reader *reader, const struct filter *filter,
					const struct page *page)
{
	static const char statement[] =
		"SELECT id, (SELECT count(*) FROM process WHERE build = b.id),"
		" (SELECT id FROM build WHERE +service = b.service AND id < b.id"
		"  AND NOT unidentified AND NOT b.unidentified ORDER BY id DESC)" FROM_BUILDS
		" LIMIT :limit";
	struct scan scan = scan_after(reader, filter, page);
	AUTO_SQL struct sql *rows = scan_query(&scan, statement);
	struct build_summaries builds = { 0 };
	struct build_summary row;

	while (sql_read(rows, &row.build.id, &row.processes, &row.preceded_by)) {
		row.build = *stored_build(reader, row.build.id);
		row.labels = build_labels(reader, row.build.id);
		row.earlier_labels = row.labels;
		if (row.labels.count > 0)
			row.earlier_labels.count--;
		add_assemblies(reader, &row);
		LIST_ADD(reader_arena(reader), builds, row);
	}
	return builds;
}

static struct sql *select_methods(const struct scan *scan, const struct method_set *methods)
{
	static const char format[] =
		"SELECT y.id, cpu.samples, sampled.samples FROM method m"
		" CROSS JOIN body y ON y.id = (SELECT id FROM body WHERE method = m.id"
		"  AND " MODULE_PASSES " AND " IS_OWN " >= :own ORDER BY module DESC)"
		" LEFT JOIN build sampled ON sampled.id = (SELECT id FROM build"
		"  WHERE id IN (SELECT id FROM build b WHERE samples > 0 AND " BUILD_PASSES ")"
		"  AND EXISTS (SELECT 1 FROM build_module WHERE build = build.id"
		"   AND module = y.module) ORDER BY id DESC)"
		" LEFT JOIN cpu_method cpu ON cpu.build = sampled.id AND cpu.bucket = 0"
		"  AND cpu.method = m.id"
		" WHERE m.id BETWEEN :first AND :last%s ORDER BY m.id ASC LIMIT :limit";
	struct arena *arena = reader_arena(scan->reader);
	const char *among = "";

	if (methods)
		among = " AND m.id IN (SELECT value FROM json_each(:methods))";
	else if (scan->filter->own && (scan->filter->service || scan->filter->processes))
		among = " AND m.id IN (SELECT method FROM body WHERE module IN " OWN_MODULES ")";
	return scan_query(scan, arena_printf(arena, format, among),
			  method_set_text(arena, methods));
}

static void add_methods(struct scan *scan, const struct method_set *methods,
			struct method_summaries *summaries)
{
	struct reader *reader = scan->reader;
	AUTO_SQL struct sql *rows = select_methods(scan, methods);
	struct method_summary row;

	for (; sql_read(rows, &row.body.id, &row.samples, &row.build_samples); scan->limit--) {
		row.body = *stored_body(reader, row.body.id);
		row.assembly = stored_method(reader, row.body.method)->assembly;
		LIST_ADD(reader_arena(reader), *summaries, row);
	}
}

/* Takes the next methods of the scan from `left`, since a page needs few of a wide glob's. */
static struct method_set take_part(const struct scan *scan, struct method_set *left)
{
	for (; left->count > 0 && left->ids[0] < scan->first; left->count--)
		left->ids++;
	while (left->count > 0 && left->ids[left->count - 1] > scan->last)
		left->count--;

	struct method_set part = { left->ids, MIN(left->count, METHODS_AT_ONCE) };

	left->count -= part.count;
	if (part.count > 0 && scan->descending)
		part.ids += left->count;
	else if (part.count > 0)
		left->ids += part.count;
	return part;
}

struct method_summaries summarize_methods(struct reader *reader, const struct filter *filter,
					  const struct page *page, const struct method_set *methods)
{
	struct scan scan = scan_after(reader, filter, page);
	struct method_summaries summaries = { 0 };

	if (!methods) {
		add_methods(&scan, NULL, &summaries);
		return summaries;
	}
	for (struct method_set left = *methods; left.count > 0 && scan.limit > 0;) {
		const struct method_set part = take_part(&scan, &left);

		add_methods(&scan, &part, &summaries);
	}
	return summaries;
}
