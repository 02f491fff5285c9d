#include "cli/try/report.h"

#define SHOWN_PRECISION 1e4

static const char *const stage_names[] = { "confirmed", "search", "check", NULL };

struct item {
	struct texts methods;
	struct texts no_inline;
	double change;
	struct interval interval;
	struct experiment experiment;
};

#define ROW struct item
static const struct field item_fields[] = {
	{ "methods", AS_TEXTS(methods) },
	{ "change", AS_NUMBER(change) },
	{ "low", AS_NUMBER(interval.low) },
	{ "high", AS_NUMBER(interval.high) },
	{ "runs", AS_INTEGER(experiment.pairs) },
	{ "verdict", AS_CHOICE(experiment.outcome, outcome_names) },
	{ "stage", AS_CHOICE(experiment.stage, stage_names) },
	{ "no_inline", AS_TEXTS(no_inline) },
	{ "env", AS_TEXTS(experiment.variant.environment) },
	{ "changed", AS_BOOLEAN(experiment.has_changed) },
	{ "failed", AS_BOOLEAN(experiment.has_failed) },
	{ "note", AS_TEXT(experiment.note) },
	{ 0 },
};
#undef ROW

static bool has_text(const json_t *texts, const json_t *text)
{
	JSON_FOREACH (other, texts) {
		if (json_equal(other, text))
			return true;
	}
	return false;
}

/* The first of an item's lines has its figures before it. */
static void print_setting(struct printer *printer, size_t *lines, const char *option,
			  const json_t *value)
{
	print_line(printer, STYLE_PLAIN, "%*s%s %s", (*lines)++ > 0 ? 51 : 0, "", option,
		   json_string_value(value));
}

static void print_figures(struct printer *printer, const json_t *item)
{
	const char *verdict = member_text(item, "verdict", "");
	const json_t *change = json_object_get(item, "change");
	const json_t *low = json_object_get(item, "low");
	enum style style = STYLE_PLAIN;

	if (text_equal(verdict, outcome_names[OUTCOME_FASTER]))
		style = STYLE_GREEN;
	else if (text_equal(verdict, outcome_names[OUTCOME_SLOWER]))
		style = STYLE_RED;
	print(printer, style, "%-13s ", verdict);
	if (json_is_number(change))
		print(printer, style, "%+7.1f%% ", 100 * json_number_value(change));
	else
		print(printer, style, "%8s ", "-");
	if (json_is_number(low))
		print(printer, STYLE_PLAIN, "%+7.1f%% to %+6.1f%% ", 100 * json_number_value(low),
		      100 * json_number_value(json_object_get(item, "high")));
	else
		print(printer, STYLE_PLAIN, "%19s ", "-");
	print(printer, STYLE_PLAIN, "%5lld%s  ", (long long)member_integer(item, "runs", 0),
	      text_equal(member_text(item, "stage", ""), stage_names[STAGE_SEARCH]) ? "*" : " ");
}

static void print_item(struct printer *printer, const json_t *item)
{
	const json_t *forbidden = json_object_get(item, "no_inline");
	size_t lines = 0;

	print_figures(printer, item);
	JSON_FOREACH (method, json_object_get(item, "methods"))
		print_setting(printer, &lines, has_text(forbidden, method) ? "no-inline" : "inline",
			      method);
	JSON_FOREACH (setting, json_object_get(item, "env"))
		print_setting(printer, &lines, "env", setting);
	if (lines == 0)
		print_line(printer, STYLE_PLAIN, "no change");
	if (member_text(item, "note", NULL))
		print_paragraph(printer, STYLE_YELLOW, 4, member_text(item, "note", ""));
}

static void print_items(struct printer *printer, const json_t *reply)
{
	const json_t *items = json_object_get(reply, "items");
	bool is_together =
		text_equal(member_text(reply, "mode", ""), pairing_names[PAIRING_TOGETHER]);
	bool has_search = false;

	if (json_array_size(items) == 0) {
		print_paragraph(printer, STYLE_PLAIN, 0,
				"There is nothing to try: no finding with CPU samples asks for "
				"AggressiveInlining. --own adds a dependency's code.");
		return;
	}
	print_line(printer, STYLE_BOLD, "%-13s %8s %19s %5s   %s", "VERDICT", "CHANGE",
		   "95% INTERVAL", "RUNS", "EXPERIMENT");
	JSON_FOREACH (item, items) {
		print_item(printer, item);
		has_search |= text_equal(member_text(item, "stage", ""), stage_names[STAGE_SEARCH]);
	}
	print_line_end(printer);
	print_line(printer, STYLE_DIM, "The change is in %s, and below 0 is better. %s",
		   member_text(reply, "metric", NULL) ? "the metric" : "CPU time",
		   is_together ? "Each run shared one core with its counterpart."
			       : "The two sides ran in turn.");
	if (has_search)
		print_line(
			printer, STYLE_DIM,
			"* This is an estimate from the search, which fresh runs have not confirmed.");
}

static const struct route result_list = {
	.kind = ROUTE_LIST,
	.fields = item_fields,
	.print_text = print_items,
};

/* -0.11 is 11% less of a cost, or 11% more of a metric of which higher is better. */
static double change_of(const struct trial *trial, double logarithm)
{
	double change = trial->higher_is_better ? -expm1(-logarithm) : expm1(logarithm);

	return round(change * SHOWN_PRECISION) / SHOWN_PRECISION;
}

static json_t *describe(struct trial *trial, const struct experiment *experiment)
{
	struct interval interval = estimate_interval(experiment->estimate, experiment->tests);
	struct item item = {
		.change = change_of(trial, experiment->estimate.mean),
		.interval = { change_of(trial, interval.low), change_of(trial, interval.high) },
		.experiment = *experiment,
	};

	LIST_FOREACH (change, experiment->variant.changes) {
		LIST_ADD(&trial->arena, item.methods, change->method->printed_name);
		if (change->forbids)
			LIST_ADD(&trial->arena, item.no_inline, change->method->printed_name);
	}
	return fields_object(NULL, item_fields, &item);
}

/* What is proven comes first, and what was never timed last. */
static double rank_of(const struct experiment *experiment)
{
	if (experiment->outcome == OUTCOME_FASTER)
		return -INFINITY;
	return experiment->pairs > 0 ? experiment->estimate.mean : INFINITY;
}

static int compare_experiments(const void *left, const void *right)
{
	return COMPARE(rank_of(left), rank_of(right));
}

int report_trial(struct trial *trial)
{
	const struct client *client = &trial->invocation->client;
	AUTO_BUFFER struct buffer output = { 0 };
	AUTO_JSON json_t *reply =
		json_pack("{s:[], s:s, s:o}", "items", "mode", pairing_names[trial->mode], "metric",
			  value_text(invocation_option(trial->invocation, "metric")));

	LIST_SORT(trial->experiments, compare_experiments);
	LIST_FOREACH (experiment, trial->experiments)
		json_array_append_new(json_object_get(reply, "items"), describe(trial, experiment));
	query_render(&result_list, reply, client->format, client->color, &output);
	return client_write(&output);
}
