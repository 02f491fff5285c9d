#include "store/read/scan.h"

#include "common/buffer.h"

#include <sys/param.h>

struct scan scan_from(struct reader *reader, const struct filter *filter, const struct page *page)
{
	return (struct scan){
		.reader = reader,
		.filter = filter,
		.first = page->continued && !page->descending ? page->after[0] : 0,
		.last = page->continued && page->descending ? page->after[0] : INT64_MAX,
		.limit = page->limit + 1,
		.descending = page->descending,
	};
}

struct scan scan_after(struct reader *reader, const struct filter *filter, const struct page *page)
{
	struct scan scan = scan_from(reader, filter, page);

	if (page->continued)
		scan_pass(&scan, page->after[0]);
	return scan;
}

void scan_pass(struct scan *scan, int64_t key)
{
	if (scan->descending)
		scan->last = key - 1;
	else
		scan->first = key + 1;
}

void scan_restrict(struct scan *scan, int64_t first, int64_t last)
{
	scan->first = MAX(scan->first, first);
	scan->last = MIN(scan->last, last);
}

bool was_on_earlier_page(const struct page *page, int64_t first_key, int64_t second_key)
{
	if (!page->continued || first_key != page->after[0])
		return false;
	return page->descending ? second_key >= page->after[1] : second_key <= page->after[1];
}

struct sql *scan_start(const struct scan *scan, const char *text, struct sql_values values)
{
	AUTO_BUFFER struct buffer statement = { 0 };

	/* SQLite numbers parameters as it meets them, even in a table that nothing reads. */
	buffer_add_text(&statement, "WITH unread AS (SELECT " SCAN_NAMES ") ");
	for (const char *order; scan->descending && (order = strstr(text, " ASC"));) {
		buffer_printf(&statement, "%.*s DESC", (int)(order - text), text);
		text = order + strlen(" ASC");
	}
	buffer_add_text(&statement, text);
	return sql_start(&scan->reader->sql, buffer_text(&statement), values);
}
