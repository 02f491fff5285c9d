/* /v1/reasons: the catalogue, ranked by how often each reason was given. */
#include "analysis/advice/advice.h"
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
	struct texts remedies;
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
	{ "remedies", AS_TEXTS(remedies),
	  "These are the names of the remedies in that advice, the usual one first." },
	{ 0 },
};
#undef ROW

static void add_advice(struct arena *arena, const struct reason_entry *entry,
		       struct reason_row *row)
{
	AUTO_BUFFER struct buffer advice = { 0 };

	advise_on_reason(entry, &advice);
	row->advice = arena_strdup(arena, buffer_text(&advice));
	for (const enum remedy *remedy = remedies_for(entry->text); *remedy != REMEDY_NONE;
	     remedy++)
		LIST_ADD(arena, row->remedies, remedy_names[*remedy]);
}

static struct reason_row describe(struct arena *arena, struct reason_count given)
{
	const struct reason_entry *entry = reason_lookup(given.reason);
	struct reason_row row = { given, NO_VALUE, NO_VALUE, NO_VALUE, .meaning = NULL };

	if (!entry)
		return row;
	row.scope = (int)entry->scope;
	row.meaning = entry->meaning;
	add_advice(arena, entry, &row);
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
		struct reason_row row = describe(request->arena, counts.items[i]);

		reply_add(request, &row);
	}
	return 0;
}

static void print_remedy_names(struct printer *printer, const json_t *names)
{
	JSON_FOREACH (name, names)
		print(printer, STYLE_CYAN, "%s%s",
		      name_index == 0 ? "           Remedy: " : ", or ",
		      json_string_value(name) ?: "?");
	if (json_array_size(names) > 0)
		print_line_end(printer);
}

static void print_reasons(struct printer *printer, const json_t *reply)
{
	const json_t *rows = json_object_get(reply, "items");

	print_line(printer, STYLE_DIM,
		   "How often each reason was given, what it means, and what to do:");
	legend_add(&printer->legend, LEGEND_ROOT);
	legend_add(&printer->legend, LEGEND_PROFILE);
	JSON_FOREACH (row, rows) {
		print(printer, STYLE_PLAIN, "%9" PRId64 "  ", member_integer(row, "count", 0));
		print_line(printer, STYLE_BOLD, "%s", member_text(row, "reason", "?"));
		print_paragraph(
			printer, STYLE_PLAIN, 11,
			member_text(row, "meaning",
				    "This version of inlinewatch does not know this reason."));
		print_paragraph(printer, STYLE_DIM, 11, member_text(row, "advice", NULL));
		print_remedy_names(printer, json_object_get(row, "remedies"));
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
