/* /v1/reasons: the catalogue, ranked by how often each reason was given. */
#include "dotnet/jit/reasons.h"
#include "api/printer.h"
#include "api/request.h"
#include "store/read/counts.h"

#include <inttypes.h>

struct reason_row {
	struct reason_count given;
	int scope; /* these three are NO_VALUE where unknown */
	int actionable;
	int depends_on_profile;
	const char *meaning;
	const char *advice;
};

#define ROW struct reason_row
static const struct field fields[] = {
	{ "reason", AS_TEXT(given.reason), "The runtime gives the reason in these words." },
	{ "count", AS_INTEGER(given.count), "It was given this many times, in code of any tier." },
	{ "scope", AS_CHOICE(scope, reason_scope_names), "This says where the obstacle lies." },
	{ "actionable", AS_BOOLEAN(actionable),
	  "This is true if a change to your code or settings can lift such a refusal." },
	{ "depends_on_profile", AS_BOOLEAN(depends_on_profile),
	  "This is true if such a refusal can come and go with profile data alone." },
	{ "meaning", AS_TEXT(meaning),
	  "This explains the reason. It is null for one that this version does not know." },
	{ "advice", AS_TEXT(advice), "This advice is general. /v1/why fits it to one call." },
	{ 0 },
};
#undef ROW

static struct reason_row describe(struct reason_count given)
{
	const struct reason_entry *entry = reason_lookup(given.reason);
	struct reason_row row = { given, NO_VALUE, NO_VALUE, NO_VALUE, NULL, NULL };

	if (!entry)
		return row;
	row.scope = (int)entry->scope;
	row.meaning = entry->meaning;
	row.advice = entry->advice;
	/* A cached verdict stands for other reasons, so these are not known of it. */
	if (!(entry->flags & REASON_CACHED)) {
		row.actionable = (entry->flags & REASON_ACTIONABLE) != 0;
		row.depends_on_profile = (entry->flags & REASON_PROFILE) != 0;
	}
	return row;
}

static int list_reasons(struct request *request)
{
	struct reason_counts counts = count_reasons(request->reader, &request->filter);
	AUTO_MAP struct map seen = { 0 };

	LIST_FOREACH (given, counts)
		map_ensure_text(&seen, given->reason, 0, NULL);
	for (size_t i = 0; i < reason_catalogue_size; i++)
		if (!map_find_text(&seen, reason_catalogue[i].text))
			LIST_ADD(request->arena, counts,
				 (struct reason_count){ reason_catalogue[i].text, 0 });
	for (size_t i; reply_next_index(request, counts.count, &i);) {
		struct reason_row row = describe(counts.items[i]);

		reply_add(request, &row);
	}
	return 0;
}

static void print_reasons(struct printer *printer, const json_t *reply)
{
	const json_t *rows = json_object_get(reply, "items");

	JSON_FOREACH (row, rows) {
		print(printer, STYLE_PLAIN, "%9" PRId64 "  ", member_integer(row, "count", 0));
		print_line(printer, STYLE_BOLD, "%s", member_text(row, "reason", "?"));
		print_paragraph(printer, STYLE_PLAIN, 11, member_text(row, "meaning", NULL));
		print_paragraph(printer, STYLE_DIM, 11, member_text(row, "advice", NULL));
	}
}

const struct route reasons_route = {
	.path = "/v1/reasons",
	.name = "reasons",
	.summary = "List each reason for refusing an inline, with its count, meaning and advice",
	.description = "The most frequent come first. Counts are kept by 10 seconds, so since and "
		       "until are rounded outward.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.fields = fields,
	.run = list_reasons,
	.print_text = print_reasons,
};
