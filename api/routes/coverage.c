/* /v1/coverage: how much of each build's own code has verdicts, and why the rest has none. */
#include "api/routes/coverage.h"

#include "api/request.h"
#include "api/shared_fields.h"
#include "common/text.h"

#define ROW struct unjudged_code
static const struct field unjudged_fields[] = {
	{ "cause", AS_CHOICE(cause, no_data_causes), "This is why that code has no verdicts." },
	{ "methods", AS_INTEGER(methods), "This many methods have no verdicts for that cause." },
	{ "sites", AS_INTEGER(sites), "This many call sites have no verdict for that cause." },
	{ 0 },
};
#undef ROW

#define ROW struct own_coverage
const struct field coverage_fields[] = {
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "methods", AS_INTEGER(methods), "This many methods of own code make calls." },
	{ "judged_methods", AS_INTEGER(judged_methods),
	  "This many of them have final code, or are inlined in another method's." },
	{ "sites", AS_INTEGER(sites), "Own code has this many call sites." },
	{ "judged_sites", AS_INTEGER(judged_sites), "This many of them have a verdict." },
	{ "all_known", AS_BOOLEAN(is_all_known),
	  "This is false if there may be own code that these numbers leave out, because an "
	  "assembly is very large or could not be read." },
	{ "unjudged", AS_OBJECTS(rest, unjudged_fields),
	  "This divides the rest by cause, with the most call sites first." },
	{ "summary", AS_TEXT(summary), "This gives those numbers in a sentence or two." },
	{ "cause", AS_CHOICE(main.cause, no_data_causes),
	  "This is the cause to deal with first. It is null if everything was judged." },
	{ "detail", AS_TEXT(main.detail), "This explains that cause, and says what to do." },
	{ "hidden_methods", AS_INTEGER(hidden_methods),
	  "A gap in the recording could hide verdicts of this many methods." },
	{ "gap", AS_CHOICE(gap.cause, no_data_causes),
	  "If a gap in the recording could hide verdicts on own code, this names its kind." },
	{ "gap_detail", AS_TEXT(gap.detail), "This describes that gap, and says what to do." },
	{ 0 },
};
#undef ROW

void add_coverage_text(struct buffer *text, const json_t *coverage)
{
	const char *detail = member_text(coverage, "detail", NULL);
	const char *gap = member_text(coverage, "gap_detail", NULL);

	buffer_add_text(text, member_text(coverage, "summary", ""));
	if (detail)
		buffer_printf(text, " %s", detail);
	if (gap && !text_equal(gap, detail))
		buffer_printf(text, " %s", gap);
}

/* Every program has some code without verdicts, and that alone deserves no colour. */
bool coverage_is_poor(const json_t *coverage)
{
	return member_text(coverage, "gap", NULL) || !member_is_true(coverage, "all_known") ||
	       member_integer(coverage, "judged_sites", 0) == 0;
}

static void print_paragraph_of(struct printer *printer, const json_t *coverage, bool with_service)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!member_text(coverage, "summary", NULL))
		return;
	if (with_service)
		buffer_printf(&text, "%s: ", member_text(coverage, "service", "?"));
	add_coverage_text(&text, coverage);
	print_paragraph(printer, coverage_is_poor(coverage) ? STYLE_YELLOW : STYLE_PLAIN, 0,
			buffer_text(&text));
}

void print_coverage(struct printer *printer, const json_t *coverage)
{
	print_paragraph_of(printer, coverage, false);
}

void print_coverages(struct printer *printer, const json_t *coverages)
{
	JSON_FOREACH (coverage, coverages)
		print_paragraph_of(printer, coverage, json_array_size(coverages) > 1);
}

static void print_reply(struct printer *printer, const json_t *reply)
{
	const json_t *coverages = json_object_get(reply, "items");

	if (json_array_size(coverages) == 0)
		print_line(printer, STYLE_PLAIN, "Nothing has been recorded yet.");
	print_coverages(printer, coverages);
}

static int list_coverage(struct request *request)
{
	struct ids builds =
		latest_builds(request->reader, request->filter.service, request->filter.build);

	for (size_t i; reply_next_index(request, builds.count, &i);)
		reply_add(request, own_coverage(request->reader, builds.items[i], false));
	return 0;
}

const struct route coverage_route = {
	.path = "/v1/coverage",
	.name = "coverage",
	.summary = "How much of the own code has verdicts, and why the rest has none",
	.description = "It has a row for each service's latest build, or for the build named.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = coverage_fields,
	.run = list_coverage,
	.print_text = print_reply,
};
