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

static const struct method_set *keep_set(struct request *request, const int64_t *ids, size_t count)
{
	struct method_set *set = arena_alloc(request->arena, sizeof(*set));

	set->count = count;
	if (count > 0)
		set->ids = arena_memdup(request->arena, ids, count * sizeof(*ids));
	return set;
}

int request_methods(struct request *request, const char *name, const struct method_set **set)
{
	const char *text = request_text(request, name);
	int64_t id = request_number(request, arena_printf(request->arena, "%s_id", name), -1);
	struct naming_scope scope = { request->filter.service, request->filter.build };
	CLEANUP(method_set_clear) struct method_set found = { 0 };
	struct error error;

	*set = NULL;
	if (text && id >= 0)
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "%s_id: give it or %s, not both", name, name);
	if (id >= 0)
		*set = keep_set(request, &id, 1);
	if (!text)
		return 0;

	int result = naming_find(request->reader->sql.db, text, &scope, &found, &error);
	if (result < 0)
		return request_fail_naming(request, name, result, &error);
	*set = keep_set(request, found.ids, found.count);
	return 0;
}

int request_one_method(struct request *request, const char *name, enum naming_preference preference,
		       int64_t *method)
{
	const char *text = request_text(request, name);
	struct naming_scope scope = { request->filter.service, request->filter.build };
	AUTO_TEXT_LIST struct text_list candidates = { 0 };
	struct error error;

	if (!text)
		return request_fail(request, FAILURE_BAD_PARAMETER, "%s: is required", name);

	int result =
		naming_find_one(request->reader->sql.db, text, &scope, preference, method, &error);
	if (result >= 0)
		return 0;
	if (result == -ENOTUNIQ || result == -ENOENT)
		naming_candidates(request->reader->sql.db, text, &scope, &candidates);
	for (size_t i = 0; i < candidates.count; i++)
		request_add_candidate(request, candidates.items[i]);
	return request_fail_naming(request, name, result, &error);
}

void sql_bind_set_as_json(struct sql *sql, int number, const struct method_set *set)
{
	AUTO_FREE char *json = set ? method_set_json(set) : NULL;

	sql_bind_text(sql, number, json);
}

int64_t find_reason_id(struct request *request, const char *text)
{
	AUTO_SQL struct sql *row = sql_select(request, "SELECT id FROM reason WHERE text = ?1");

	sql_bind_text(row, 1, text);
	return sql_next(row) ? sql_integer(row, 0) : -1;
}
