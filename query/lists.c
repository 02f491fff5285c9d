#include "query/lists.h"

struct id_range page_ids(const struct request *request)
{
	const struct page *page = &request->page;
	struct id_range range = { 0, INT64_MAX };

	if (page->continued && page->descending)
		range.last = page->after[0] - 1;
	else if (page->continued)
		range.first = page->after[0] + 1;
	return range;
}

const char *page_ordered(struct request *request, const char *text, const char *key)
{
	return arena_printf(request->arena, "%s ORDER BY %s%s", text, key,
			    request->page.descending ? " DESC" : "");
}

void reply_add_rows_by_id(struct request *request, struct sql *rows)
{
	int id_column = 0;

	while (request->route->fields[id_column].name)
		id_column++;
	while (sql_next(rows) && reply_has_room(request)) {
		reply_add_columns(request, rows);
		reply_set_position(request, sql_integer(rows, id_column));
	}
}

void sql_bind_set_as_json(struct sql *sql, int number, const struct method_set *set)
{
	AUTO_ARENA struct arena arena = { 0 };

	sql_bind_text(sql, number, method_set_text(&arena, set));
}

int64_t find_reason_id(struct request *request, const char *text)
{
	AUTO_SQL struct sql *row = sql_select(request, "SELECT id FROM reason WHERE text = ?1");

	sql_bind_text(row, 1, text);
	return sql_next(row) ? sql_integer(row, 0) : -1;
}
