/* /v1/reasons: the catalogue, ranked by how often each reason was given. */
#include "analysis/refusal.h"
#include "api/printer.h"
#include "common/clock.h"
#include "common/map.h"
#include "query/sql.h"
#include "store/flags.h"

#include <inttypes.h>

static const struct field fields[] = {
	{ "reason", FIELD_TEXT, .description = "The runtime's text." },
	{ "count", FIELD_INTEGER, .description = "Refusals, in code of every tier." },
	{ "scope", FIELD_TEXT, .description = "Where the obstacle lies.",
	  .choices = reason_scope_names },
	{ "actionable", FIELD_BOOLEAN,
	  .description = "Whether a change to your code or settings can lift it." },
	{ "depends_on_profile", FIELD_BOOLEAN,
	  .description = "Whether it can come and go with profile data alone." },
	{ "meaning", FIELD_TEXT,
	  .description = "Null for a text that this version does not know." },
	{ "advice", FIELD_TEXT,
	  .description = "In general; /v1/why gives it with one call's numbers." },
	{ 0 },
};

static json_t *value_flag(const struct reason_entry *entry, unsigned flag)
{
	/* A cached verdict stands for other reasons, so nothing is known of it either. */
	if (!entry || (entry->flags & REASON_CACHED))
		return json_null();
	return json_boolean(entry->flags & flag);
}

static json_t *reason_row(const char *text, int64_t count)
{
	const struct reason_entry *entry = reason_lookup(text);
	json_t *row = json_object();

	json_object_set_new(row, "reason", value_text(text));
	json_object_set_new(row, "count", json_integer(count));
	json_object_set_new(row, "scope",
			    value_text(entry ? reason_scope_names[entry->scope] : NULL));
	json_object_set_new(row, "actionable", value_flag(entry, REASON_ACTIONABLE));
	json_object_set_new(row, "depends_on_profile", value_flag(entry, REASON_PROFILE));
	json_object_set_new(row, "meaning", value_text(entry ? entry->meaning : NULL));
	json_object_set_new(row, "advice", value_text(entry ? entry->advice : NULL));
	return row;
}

static int list_reasons(struct request *request)
{
	const struct filter *filter = &request->filter;
	AUTO_SQL struct sql *counts = sql_select(
		request,
		"SELECT r.text, c.total FROM (SELECT reason, sum(iif(?6, own, count)) AS total"
		"  FROM decision_count WHERE bucket > ?4 AND bucket <= ?5 AND reason <> 0"
		"  AND (?1 + ?2 + ?3 = 0 OR process IN (SELECT id FROM process"
		"   WHERE ?1 IN (0, service) AND ?2 IN (0, build) AND ?3 IN (0, pid)))"
		"  GROUP BY reason) c CROSS JOIN reason r ON r.id = c.reason"
		" WHERE c.total > 0 ORDER BY c.total DESC, r.text",
		filter->service, filter->build, filter->pid,
		filter->since / SECOND - BUCKET_SECONDS, (filter->until - 1) / SECOND, filter->own);
	AUTO_JSON json_t *rows = json_array();
	AUTO_MAP struct map seen = { 0 };

	while (sql_next(counts)) {
		map_ensure_text(&seen, sql_text(counts, 0), 1, NULL);
		json_array_append_new(rows,
				      reason_row(sql_text(counts, 0), sql_integer(counts, 1)));
	}
	for (size_t i = 0; i < reason_catalogue_size; i++)
		if (!map_find_text(&seen, reason_catalogue[i].text))
			json_array_append_new(rows, reason_row(reason_catalogue[i].text, 0));
	reply_add_page(request, rows);
	return 0;
}

static void print_reasons(struct printer *printer, const json_t *reply)
{
	const json_t *rows = json_object_get(reply, "items");

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);

		print(printer, STYLE_PLAIN, "%9" PRId64 "  ", member_integer(row, "count", 0));
		print_line(printer, STYLE_BOLD, "%s", member_text(row, "reason", "?"));
		print_paragraph(printer, STYLE_PLAIN, 11, member_text(row, "meaning", NULL));
		print_paragraph(printer, STYLE_DIM, 11, member_text(row, "advice", NULL));
	}
}

const struct route reasons_route = {
	.path = "/v1/reasons",
	.name = "reasons",
	.summary = "Each reason for refusing an inline, with its count, meaning and advice",
	.description = "The most frequent come first. Counts are kept by 10 seconds, so since and "
		       "until are rounded outward.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.fields = fields,
	.run = list_reasons,
	.print_text = print_reasons,
};
