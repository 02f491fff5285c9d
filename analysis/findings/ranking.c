#include "analysis/findings/ranking.h"

#include "common/map.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"

#include <math.h>

/* A finding that needs samples needs this many, and this share. */
#define HOT_SAMPLES_MIN 3
#define HOT_SHARE_MIN 0.005

#define LOOP_WEIGHT 4

static double estimate(const struct finding *finding)
{
	double weight = finding->rule->weight * (finding->in_loop ? LOOP_WEIGHT : 1);
	int doublings = 64 - __builtin_clzll((unsigned long long)finding->refusals | 1);

	return weight * call_cost(doublings, finding->callee.il_size);
}

static struct ranked_finding weigh(struct reader *reader, int64_t build,
				   const struct finding *finding)
{
	struct ranked_finding ranked = { finding, build, .estimate = estimate(finding) };

	if (finding->rule->unit == FINDING_PER_MODULE) {
		ranked.cpu = cpu_share_of((struct site_samples){ 0 }, 0);
		ranked.cost = INFINITY;
		return ranked;
	}
	ranked.cpu = sites_cpu_share(reader, build, finding->sites.items, finding->sites.count);
	if (ranked.cpu.samples > 0)
		ranked.cost = ranked.cpu.share * call_cost(1, finding->callee.il_size);
	return ranked;
}

/* Calls from one root to one callee cannot be told apart by their samples. */
struct shared_figure {
	int64_t root;
	int64_t callee;
	int64_t samples;
};

/* Returns false if the finding's samples are its own. */
static bool find_shared_figure(struct reader *reader, int64_t build, const struct finding *finding,
			       struct shared_figure *figure)
{
	struct cpu_share cpu = sites_cpu_share(reader, build, &finding->call.site, 1);

	*figure =
		(struct shared_figure){ finding->root.method, finding->callee.method, cpu.samples };
	return cpu.shared_by > 1;
}

/* A call outside a loop is not hot for the samples that it shares with one inside. */
static bool lacks_samples(struct reader *reader, const struct ranked_finding *ranked,
			  const struct map *figures_in_loops)
{
	const struct finding *finding = ranked->finding;
	struct shared_figure figure;

	if (ranked->cpu.samples < HOT_SAMPLES_MIN || ranked->cpu.share < HOT_SHARE_MIN)
		return true;
	return finding->rule->samples == SAMPLES_ALWAYS_NEEDED && !finding->in_loop &&
	       find_shared_figure(reader, ranked->build, finding, &figure) &&
	       map_find(figures_in_loops, &figure, sizeof(figure));
}

static void add_findings(struct reader *reader, int64_t build, const struct findings *findings,
			 uint64_t rules, struct ranking *ranking)
{
	AUTO_MAP struct map figures_in_loops = { 0 };
	struct shared_figure figure;

	LIST_FOREACH (finding, findings->found) {
		if (finding->in_loop && find_shared_figure(reader, build, finding, &figure))
			map_ensure(&figures_in_loops, &figure, sizeof(figure), 1, NULL);
	}
	LIST_FOREACH (finding, findings->found) {
		struct ranked_finding ranked;

		if (!(rules & (UINT64_C(1) << finding->rule->number)))
			continue;
		ranked = weigh(reader, build, finding);
		ranked.order = ranking->findings.count;
		if (!finding->needs_samples || !lacks_samples(reader, &ranked, &figures_in_loops))
			LIST_ADD(reader_arena(reader), ranking->findings, ranked);
	}
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_finding *a = left;
	const struct ranked_finding *b = right;

	if (a->cost != b->cost)
		return COMPARE(b->cost, a->cost);
	if (a->is_repeat != b->is_repeat)
		return COMPARE(a->is_repeat, b->is_repeat);
	return COMPARE(b->estimate, a->estimate) ?: COMPARE(a->order, b->order);
}

/* One fix often serves all of a callee's sites, so among equals each callee comes up once first. */
static void sort_findings(struct ranking *ranking)
{
	AUTO_MAP struct map seen = { 0 };

	LIST_SORT(ranking->findings, compare_ranks);
	LIST_FOREACH (ranked, ranking->findings) {
		const int64_t key[] = { ranked->finding->rule->number,
					ranked->finding->callee.method };
		bool is_first;

		map_ensure(&seen, key, sizeof(key), 1, &is_first);
		ranked->is_repeat = !is_first;
	}
	LIST_SORT(ranking->findings, compare_ranks);
}

struct ranking rank_findings(struct reader *reader, const struct filter *filter, uint64_t rules)
{
	struct ids builds = latest_builds(reader, filter->service, filter->build);
	struct ranking ranking = { .is_estimate = true };
	bool has_placed_decision = false;

	LIST_FOREACH (build, builds) {
		const struct findings *findings = findings_get(reader, *build, filter->own);

		if (!findings)
			break;
		add_findings(reader, *build, findings, rules, &ranking);
		ranking.is_estimate &= stored_build(reader, *build)->samples == 0;
		LIST_ADD(reader_arena(reader), ranking.coverage,
			 *own_coverage(reader, *build, false));
		has_placed_decision |= findings->has_placed_decision;
		LIST_ADD(reader_arena(reader), ranking.held, &findings->base);
	}
	sort_findings(&ranking);
	if (ranking.coverage.count == 0)
		ranking.warning = "Nothing has been recorded yet.";
	else if (!has_placed_decision)
		ranking.warning =
			ranking.coverage.items[0].main.detail ?: ranking.coverage.items[0].summary;
	return ranking;
}

void ranking_release(struct ranking *ranking)
{
	LIST_FOREACH (analysis, ranking->held)
		analysis_release(*analysis);
}

static struct finding_subject subject_of(struct reader *reader, int64_t build,
					 const struct finding *finding)
{
	struct finding_subject subject = {
		.reader = reader,
		.assembly = stored_module(reader, finding->module)->assembly,
		.root = method_name(reader, finding->root.method),
		.caller = method_name(reader, finding->call.site.caller),
		.callee = method_name(reader, finding->callee.method),
		.refusal = refusal_of(reader, build, finding->reason, finding->callee.id,
				      finding->node_flags),
		.tree = finding->tree,
		.site_count = finding->sites.count,
	};

	subject.reason = reason_resolve(&subject.refusal);
	return subject;
}

static struct advice advise_on_finding(struct locator *locator, struct reader *reader,
				       int64_t build, const struct finding *finding)
{
	const struct refused_site site = {
		.build = build,
		.tree = finding->tree,
		.caller = stored_body(reader, finding->caller),
		.call = &finding->call,
		.callee = &finding->callee,
		.reason = finding->reason,
		.node_flags = finding->node_flags,
	};

	if (finding->rule->unit == FINDING_PER_MODULE)
		return advice_of_remedy(finding->rule->module_remedy);

	const struct prescription prescription = prescribe(locator, reader, &site);
	return advise(locator, reader, &site, &prescription);
}

struct finding_report report_finding(struct locator *locator, struct reader *reader,
				     const struct ranked_finding *ranked)
{
	const struct finding *finding = ranked->finding;
	const struct finding_rule *rule = finding->rule;
	const struct site_key *site = &finding->call.site;
	struct finding_subject subject = subject_of(reader, ranked->build, finding);
	struct arena *arena = reader_arena(reader);
	AUTO_BUFFER struct buffer message = { 0 };
	struct stored_call call = finding->call;
	const struct stored_body *caller = stored_body(reader, finding->caller);
	struct extent own = locate_call(locator, reader, caller, &call);

	if (own.start.line > 0)
		call.file = call_file(caller, &call);
	rule->describe(&subject, &message);
	return (struct finding_report){
		.rule = rule->number,
		.code = arena_printf(arena, FINDING_CODE, rule->number + 1),
		.service = stored_build(reader, ranked->build)->service,
		.build = ranked->build,
		.assembly = subject.assembly,
		.call = call,
		.own = own,
		.callee = finding->callee.method,
		.root = finding->root.method,
		.callee_il_size = subject.refusal.callee_il_size,
		.reason = subject.reason,
		.real_reason = site_real_reason(reader, ranked->build, site,
						stored_tally(reader, ranked->build, site).reason),
		.message = arena_strdup(arena, buffer_text(&message)),
		.advice = advise_on_finding(locator, reader, ranked->build, finding),
		.cpu = ranked->cpu,
	};
}
