/* The route that ranks findings and puts them into words. */
#include "api/printer.h"
#include "common/text.h"
#include "query/changes/finder.h"
#include "query/changes/site_samples.h"
#include "query/sql.h"

#include <math.h>

/* A refusal that no other rule covers is a finding from this many samples, and this share, up. */
#define HOT_SAMPLES_MIN 3
#define HOT_SHARE_MIN 0.005

#define LOOP_WEIGHT 4

static const char *const rule_names[] = {
	[RULE_AGGRESSIVE_REFUSED] = "aggressive_refused",
	[RULE_OUT_OF_BUDGET] = "out_of_budget",
	[RULE_JUST_TOO_LARGE] = "just_too_large",
	[RULE_HANDLER] = "handler",
	[RULE_CACHED_REFUSAL] = "cached_refusal",
	[RULE_INDIRECT_CALL] = "indirect_call",
	[RULE_DEBUG_BUILD] = "debug_build",
	[RULE_HOT_REFUSAL] = "hot_refusal",
	NULL,
};

/* How often a finding of each rule tends to repay the work, for ranking without samples. */
static const double rule_weights[RULE_COUNT] = {
	[RULE_AGGRESSIVE_REFUSED] = 16, [RULE_OUT_OF_BUDGET] = 12,
	[RULE_JUST_TOO_LARGE] = 3,	[RULE_HANDLER] = 6,
	[RULE_CACHED_REFUSAL] = 2,	[RULE_INDIRECT_CALL] = 1,
	[RULE_HOT_REFUSAL] = 1,
};

struct examined_build {
	const char *hash;
	const char *service;
	int64_t total_samples;
};

struct ranked_finding {
	const struct finding *finding;
	const struct examined_build *build;
	struct sample_sum samples;
	double cost;
	double estimate;
	size_t order;
	bool is_repeat; /* a better finding has the same rule and callee */
};

struct ranking {
	struct request *request;
	struct ranked_finding *items;
	size_t count;
	size_t capacity;
	const struct analysis **held;
	size_t held_count;
	size_t held_capacity;
	bool sampled;
	bool has_final_code;
	bool has_placed_decision;
};

static void ranking_free(struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->held_count; i++)
		analysis_release(ranking->held[i]);
	free((void *)ranking->held);
	free(ranking->items);
}

static double estimate(const struct finding *finding)
{
	double weight = rule_weights[finding->rule] * (finding->in_loop ? LOOP_WEIGHT : 1);
	int64_t doublings = 64 - __builtin_clzll((unsigned long long)finding->refusals | 1);

	return weight * legacy_call_cost(doublings, finding->refusal.callee_il_size);
}

static void rank_finding(struct ranking *ranking, const struct examined_build *build,
			 const struct site_samples *samples, const struct finding *finding)
{
	struct ranked_finding ranked = { finding, build, .order = ranking->count };
	int64_t count;
	double share;

	for (const struct finding_site *site = finding->sites; site; site = site->next)
		sample_sum_add(&ranked.samples, samples, &site->key);
	count = sample_sum_value(&ranked.samples);
	share = count && samples->total ? (double)count / (double)samples->total : 0;
	if (finding->needs_samples && (count < HOT_SAMPLES_MIN || share < HOT_SHARE_MIN))
		return;
	ranked.cost = finding->rule == RULE_DEBUG_BUILD
			      ? INFINITY
			      : share * legacy_call_cost(1, finding->refusal.callee_il_size);
	ranked.estimate = estimate(finding);
	ARRAY_APPEND(ranking->items, ranking->count, ranking->capacity, ranked);
}

/* Calls from one root to one callee cannot be told apart by their samples. */
struct shared_figure {
	int64_t root;
	int64_t callee;
	int64_t samples;
};

/* Returns false if the finding's samples are its own. */
static bool find_shared_figure(const struct site_samples *samples, const struct finding *finding,
			       struct shared_figure *figure)
{
	struct sample_sum sum = { 0 };

	sample_sum_add(&sum, samples, &finding->site);
	*figure = (struct shared_figure){ finding->root, finding->callee, sum.largest };
	return sum.shared_by > 1;
}

static void note_figures_in_loops(const struct site_samples *samples,
				  const struct findings *findings, struct map *in_loops)
{
	struct shared_figure figure;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].in_loop &&
		    find_shared_figure(samples, &findings->items[i], &figure))
			map_ensure(in_loops, &figure, sizeof(figure), 1, NULL);
}

/* A call outside a loop is not hot for the samples that it shares with one inside. */
static bool borrows_samples(const struct site_samples *samples, const struct finding *finding,
			    const struct map *in_loops)
{
	struct shared_figure figure;

	return finding->rule == RULE_HOT_REFUSAL && !finding->in_loop &&
	       find_shared_figure(samples, finding, &figure) &&
	       map_find(in_loops, &figure, sizeof(figure));
}

static void rank_build(struct ranking *ranking, int64_t id, struct examined_build *build)
{
	struct request *request = ranking->request;
	const struct findings *findings = findings_get(request, id, request->filter.own);
	AUTO_SITE_SAMPLES struct site_samples samples = site_samples_load(request, id);
	int64_t rules = request_number(request, "rule", -1);
	AUTO_MAP struct map in_loops = { 0 };

	if (!findings)
		return;
	ARRAY_APPEND(ranking->held, ranking->held_count, ranking->held_capacity, &findings->base);
	build->total_samples = samples.total;
	ranking->sampled |= samples.total > 0;
	ranking->has_final_code |= findings->has_final_code;
	ranking->has_placed_decision |= findings->has_placed_decision;
	note_figures_in_loops(&samples, findings, &in_loops);
	for (size_t i = 0; i < findings->count; i++)
		if ((rules & (1 << findings->items[i].rule)) &&
		    !borrows_samples(&samples, &findings->items[i], &in_loops))
			rank_finding(ranking, build, &samples, &findings->items[i]);
}

static void rank_builds(struct ranking *ranking)
{
	struct request *request = ranking->request;
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT b.id, b.hash, service_name(s.id) FROM service s JOIN build b ON b.id = "
		"iif(?2, ?2, (SELECT id FROM build WHERE service = s.id "
		"ORDER BY last_started DESC, id DESC LIMIT 1)) WHERE ?1 IN (0, s.id) ORDER BY s.id",
		request->filter.service, request->filter.build);

	while (sql_next(rows)) {
		struct examined_build *build = arena_alloc(request->arena, sizeof(*build));

		build->hash = arena_strdup(request->arena, sql_text(rows, 1));
		build->service = arena_strdup(request->arena, sql_text(rows, 2));
		rank_build(ranking, sql_integer(rows, 0), build);
	}
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_finding *a = left;
	const struct ranked_finding *b = right;

	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	if (a->is_repeat != b->is_repeat)
		return a->is_repeat ? 1 : -1;
	if (a->estimate != b->estimate)
		return a->estimate > b->estimate ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

/* One fix often serves all of a callee's sites, so among equals each callee comes up once first. */
static void sort_findings(struct ranking *ranking)
{
	AUTO_MAP struct map best = { 0 };

	if (ranking->count == 0)
		return;
	for (size_t i = 0; i < ranking->count; i++) {
		struct ranked_finding *ranked = &ranking->items[i];
		uint64_t subject =
			(uint64_t)ranked->finding->callee * RULE_COUNT + ranked->finding->rule;
		struct ranked_finding **leader = (struct ranked_finding **)map_ensure_id(
			&best, subject, sizeof(void *), NULL);

		if (*leader && compare_ranks(*leader, ranked) < 0) {
			ranked->is_repeat = true;
			continue;
		}
		if (*leader)
			(*leader)->is_repeat = true;
		*leader = ranked;
	}
	qsort(ranking->items, ranking->count, sizeof(*ranking->items), compare_ranks);
}

static void describe_budget(struct request *request, const struct finding *finding,
			    struct buffer *message)
{
	const char *lead = "; the most IL went to";

	buffer_printf(message, "%s has no room to inline %s",
		      catalog_method_name(request, finding->root),
		      catalog_method_name(request, finding->callee));
	if (finding->site_count > 1)
		buffer_printf(message, " and %zu more", finding->site_count - 1);
	buffer_printf(message, " (%s)", finding->refusal.reason);
	for (size_t i = 0; i < SPENDERS_MAX && finding->spenders[i].method; i++) {
		const struct spender *spender = &finding->spenders[i];

		buffer_printf(message, "%s %s (%lld bytes in %d call%s)", lead,
			      catalog_method_name(request, spender->method),
			      (long long)spender->il_size, spender->times,
			      spender->times == 1 ? "" : "s");
		lead = ",";
	}
}

static void describe_refusal(struct request *request, const struct finding *finding,
			     struct buffer *message)
{
	const char *callee = catalog_method_name(request, finding->callee);
	const char *caller = catalog_method_name(request, finding->site.caller);
	const char *reason = reason_resolve(&finding->refusal);

	switch (finding->rule) {
	case RULE_OUT_OF_BUDGET:
		describe_budget(request, finding, message);
		return;
	case RULE_AGGRESSIVE_REFUSED:
		buffer_printf(message, "%s has AggressiveInlining but is not inlined into %s: %s",
			      callee, caller, reason);
		return;
	case RULE_JUST_TOO_LARGE:
		buffer_printf(message, "%s, at %lld IL bytes, is just too large to inline into %s",
			      callee, (long long)finding->refusal.callee_il_size, caller);
		return;
	case RULE_HANDLER:
		buffer_printf(message, "%s cannot be inlined into %s because of its %s handler",
			      callee, caller,
			      finding->refusal.callee_flags & BODY_HAS_CATCH ? "catch" : "finally");
		return;
	case RULE_CACHED_REFUSAL:
		buffer_printf(message,
			      "%s is not inlined into %s because an earlier refusal was cached",
			      callee, caller);
		if (!text_equal(reason, REASON_CACHED_TEXT))
			buffer_printf(message, ": %s", reason);
		return;
	case RULE_INDIRECT_CALL:
		buffer_printf(message, "the call to %s in %s stays indirect", callee, caller);
		return;
	default:
		buffer_printf(message, "%s is not inlined into %s: %s", callee, caller, reason);
	}
}

static void set_refusal(struct request *request, const struct finding *finding, json_t *row)
{
	const struct site_key *site = &finding->site;
	struct source_position position = code_call_position(
		request, request->arena, finding->caller_body, finding->il_offset);
	AUTO_BUFFER struct buffer message = { 0 };
	AUTO_BUFFER struct buffer advice = { 0 };

	describe_refusal(request, finding, &message);
	reason_advise(&finding->refusal, &advice);
	json_object_set_new(row, "caller", value_text(catalog_method_name(request, site->caller)));
	json_object_set_new(row, "caller_id", value_id(site->caller));
	json_object_set_new(row, "callee",
			    value_text(catalog_method_name(request, finding->callee)));
	json_object_set_new(row, "callee_id", value_id(finding->callee));
	json_object_set_new(row, "root", value_text(catalog_method_name(request, finding->root)));
	json_object_set_new(row, "callsite", value_site(site));
	json_object_set_new(row, "file", value_text(position.file));
	json_object_set_new(row, "line", value_if_known(position.line));
	json_object_set_new(row, "column", value_if_known(position.column));
	json_object_set_new(row, "callee_il_size", value_if_known(finding->refusal.callee_il_size));
	json_object_set_new(row, "reason", value_text(reason_resolve(&finding->refusal)));
	json_object_set_new(row, "message", value_text(buffer_text(&message)));
	json_object_set_new(row, "advice", value_text(buffer_text(&advice)));
}

static void set_assembly(struct request *request, const struct finding *finding, json_t *row)
{
	AUTO_SQL struct sql *assembly =
		sql_select(request,
			   "SELECT a.name FROM module m JOIN assembly a ON a.id = m.assembly "
			   "WHERE m.id = iif(?1, ?1, (SELECT module FROM body WHERE id = ?2))",
			   finding->module, finding->caller_body);

	if (sql_next(assembly))
		json_object_set_new(row, "assembly", value_text(sql_text(assembly, 0)));
}

static void set_debug_build(json_t *row)
{
	json_object_set_new(row, "message",
			    json_sprintf("%s is a Debug build, so none of its code is optimised or "
					 "inlined",
					 member_text(row, "assembly", "an assembly")));
	json_object_set_new(row, "advice",
			    value_text("Build with -c Release, or set <Optimize>true</Optimize>."));
}

static json_t *finding_row(struct request *request, const struct ranked_finding *ranked)
{
	const struct finding *finding = ranked->finding;
	json_t *row = json_object();

	json_object_set_new(row, "rule", value_text(rule_names[finding->rule]));
	json_object_set_new(row, "code", json_sprintf("IW%03d", finding->rule + 1));
	json_object_set_new(row, "service", value_text(ranked->build->service));
	json_object_set_new(row, "build", value_text(ranked->build->hash));
	set_assembly(request, finding, row);
	if (finding->rule == RULE_DEBUG_BUILD) {
		set_debug_build(row);
		return row;
	}
	set_refusal(request, finding, row);
	row_set_samples(row, sample_sum_value(&ranked->samples), ranked->build->total_samples);
	json_object_set_new(row, "cpu_shared_by", value_if_known(ranked->samples.shared_by));
	return row;
}

static const char *warning(const struct ranking *ranking)
{
	if (!ranking->has_final_code)
		return "No code has been optimised yet.";
	if (ranking->has_placed_decision)
		return NULL;
	return "No decision in scope has been placed at its call: that code is not optimised yet, "
	       "or its assemblies could not be read.";
}

static int list_findings(struct request *request)
{
	CLEANUP(ranking_free) struct ranking ranking = { .request = request };

	rank_builds(&ranking);
	sort_findings(&ranking);
	for (size_t i = (size_t)request->page.after[0];
	     i < ranking.count && reply_has_room(request); i++) {
		size_t index = request->page.descending ? ranking.count - 1 - i : i;

		reply_add_row(request, finding_row(request, &ranking.items[index]));
		reply_set_position(request, (int64_t)i + 1);
	}
	reply_set(request, "total", json_integer((json_int_t)ranking.count));
	reply_set(request, "ranked_by", value_text(ranking.sampled ? "cpu_share" : "estimate"));
	reply_set(request, "warning", value_text(warning(&ranking)));
	return 0;
}

/* MSBuild's form, which editors and CI logs turn into links. */
static void print_finding(struct printer *printer, const json_t *finding)
{
	long long line = member_integer(finding, "line", 0);
	const json_t *share = json_object_get(finding, "cpu_share");

	if (member_text(finding, "file", NULL) && line)
		print(printer, STYLE_BOLD, "%s(%lld,%lld): ", member_text(finding, "file", ""),
		      line, (long long)member_integer(finding, "column", 1));
	else
		print(printer, STYLE_BOLD, "%s.dll: ", member_text(finding, "assembly", "unknown"));
	print(printer, STYLE_YELLOW, "warning %s: ", member_text(finding, "code", "IW000"));
	print(printer, STYLE_PLAIN, "%s", member_text(finding, "message", ""));
	if (json_number_value(share) > 0)
		print(printer, STYLE_BOLD, " [%.1f%% of CPU, %lld samples%s]",
		      100 * json_number_value(share),
		      (long long)member_integer(finding, "cpu_samples", 0),
		      member_integer(finding, "cpu_shared_by", 1) > 1 ? ", shared with other calls"
								      : "");
	print_line_end(printer);
}

static void print_findings(struct printer *printer, const json_t *reply)
{
	const json_t *findings = json_object_get(reply, "items");
	size_t count = json_array_size(findings);
	AUTO_MAP struct map advice_given = { 0 };

	for (size_t i = 0; i < count; i++) {
		const char *advice = member_text(json_array_get(findings, i), "advice", "");
		bool is_new;

		print_finding(printer, json_array_get(findings, i));
		map_ensure_text(&advice_given, advice, 1, &is_new);
		if (is_new && *advice)
			print_paragraph(printer, STYLE_DIM, 4, advice);
	}
	if (count == 0)
		print_line(printer, STYLE_PLAIN, "No findings.");
	if (count == 0 && member_text(reply, "warning", NULL))
		print_paragraph(printer, STYLE_YELLOW, 0, member_text(reply, "warning", ""));
	if (count > 1 && text_equal(member_text(reply, "ranked_by", ""), "estimate"))
		print_line(
			printer, STYLE_DIM,
			"There are no CPU samples, so these are ranked by rule, loops and size.");
}

static const struct field finding_fields[] = {
	{ "rule", FIELD_TEXT, .description = "What was found", .choices = rule_names },
	{ "code", FIELD_TEXT, .description = "The rule's code in the text format, IW001 and up" },
	{ "service", FIELD_TEXT, .description = "The service" },
	{ "build", FIELD_ID, .description = "The build" },
	{ "assembly", FIELD_TEXT,
	  .description = "The caller's assembly, or the one that is a Debug build" },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call" },
	{ "caller_id", FIELD_ID, .description = "For /v1/methods/{id}" },
	{ "callee", FIELD_TEXT, .description = "The method that was refused" },
	{ "callee_id", FIELD_ID, .description = "For /v1/methods/{id}" },
	{ "root", FIELD_TEXT, .description = "A compiled method in which it was refused" },
	{ "callsite", FIELD_ID, .description = "The call site" },
	{ "file", FIELD_TEXT, .description = "The call's source file" },
	{ "line", FIELD_INTEGER, .description = "Its line" },
	{ "column", FIELD_INTEGER, .description = "Its column" },
	{ "callee_il_size", FIELD_INTEGER, .description = "The callee's IL bytes" },
	{ "reason", FIELD_TEXT,
	  .description = "The runtime's reason, with a cached reason resolved" },
	{ "message", FIELD_TEXT, .description = "The finding in one line" },
	{ "advice", FIELD_TEXT, .description = "What to try" },
	{ "cpu_share", FIELD_NUMBER,
	  .description = "The share of the build's samples in this call, 0 to 1" },
	{ "cpu_samples", FIELD_INTEGER, .description = "The samples behind cpu_share" },
	{ "cpu_shared_by", FIELD_INTEGER,
	  .description = "Above 1: that many calls fit these samples, and each shows them" },
	{ 0 },
};

static const char *const rankings[] = { "cpu_share", "estimate", NULL };

static const struct field ranking_fields[] = {
	{ "total", FIELD_INTEGER, .description = "How many findings all pages hold" },
	{ "ranked_by", FIELD_TEXT,
	  .description = "Without samples, an estimate from the rule, loops and size",
	  .choices = rankings },
	{ "warning", FIELD_TEXT, .description = "Why there was nothing to examine" },
	{ 0 },
};

const struct route findings_route = {
	.path = "/v1/findings",
	.name = "findings",
	.summary = "The refusals that are worth fixing, the costliest first",
	.description =
		"Examines the final code of each service's latest build, or of the build named.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_SCOPE_OWN,
	.parameters =
		(const struct parameter[]){
			{ "rule", PARAMETER_CHOICES, .description = "Only these rules",
			  .choices = rule_names },
			{ 0 },
		},
	.fields = finding_fields,
	.extra_fields = ranking_fields,
	.run = list_findings,
	.print_text = print_findings,
};
