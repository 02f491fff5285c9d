#include "analysis/findings/ranking.h"

#include "common/map.h"
#include "store/read/builds.h"

#include <math.h>
#include <sys/param.h>

/* Findings that need samples need this many, and this share, in all the calls of their edit. */
#define HOT_SAMPLES_MIN 3
#define HOT_SHARE_MIN 0.005
/* With this many samples in a build, code that has none very likely takes under 1%. */
#define COLD_SAMPLES_MIN 300

#define LOOP_WEIGHT 4

struct weighed_findings LIST_OF(struct weighed_finding);

struct edit_site {
	struct edit_key edit;
	struct site_key site;
};

/* One build that is being ranked. */
struct ranker {
	struct reader *reader;
	struct sampling sampling;
	struct map figures_in_loops; /* by struct shared_figure */
	struct map indexes;	     /* by struct edit_site: its place among the edit's findings */
};

static double estimate(const struct finding *finding)
{
	double weight = finding->rule->weight * (finding->in_loop ? LOOP_WEIGHT : 1);
	int doublings = 64 - __builtin_clzll((unsigned long long)finding->refusals | 1);

	if (finding->callee.flags & BODY_HAS_LOOP)
		weight /= LOOP_WEIGHT;
	return weight * call_cost(doublings, finding->callee.il_size);
}

static struct weighed_finding weigh(const struct ranker *ranker, const struct finding *finding)
{
	int64_t total = finding->rule->unit == FINDING_PER_MODULE ? 0 : ranker->sampling.samples;
	struct site_samples site = { 0 };

	if (total > 0)
		site = site_samples(ranker->reader, ranker->sampling.build, &finding->call.site);
	return (struct weighed_finding){ finding, cpu_share_of(site, total),
					 call_samples(&site, &finding->callee),
					 .estimate = estimate(finding) };
}

/* Calls from one root to one callee cannot be told apart by their samples. */
struct shared_figure {
	int64_t root;
	int64_t callee;
	int64_t samples;
};

/* Returns false if the finding's samples are its own. */
static bool find_shared_figure(const struct ranker *ranker, const struct finding *finding,
			       struct shared_figure *figure)
{
	struct cpu_share cpu =
		sites_cpu_share(ranker->reader, ranker->sampling.build, &finding->call.site, 1);

	*figure =
		(struct shared_figure){ finding->root.method, finding->callee.method, cpu.samples };
	return cpu.shared_by > 1;
}

/* A call outside a loop is not hot for the samples that it shares with one inside. */
static bool borrows_samples(const struct ranker *ranker, const struct finding *finding)
{
	struct shared_figure figure;

	return finding->rule->samples == SAMPLES_ALWAYS_NEEDED && !finding->in_loop &&
	       find_shared_figure(ranker, finding, &figure) &&
	       map_find(&ranker->figures_in_loops, &figure, sizeof(figure));
}

/* A call that was left out keeps its part of shared samples, so the sum errs on the low side. */
static struct edit_cost cost_of(const struct ranker *ranker, const struct weighed_finding *findings,
				size_t count)
{
	struct samples_sum in_callees = { 0 };
	struct samples_sum in_calls = { 0 };
	struct edit_cost cost = { findings[0].cpu, NAN, NAN, NAN };

	if (isnan(cost.cpu.share))
		return cost;
	for (const struct weighed_finding *one = findings; one < findings + count; one++) {
		samples_sum_add(&in_callees, (double)one->cpu.samples, one->cpu.shared_by);
		samples_sum_add(&in_calls, one->call_samples, one->cpu.shared_by);
	}
	cost.cpu = cpu_share_of(
		(struct site_samples){ .samples = llround(samples_sum_total(in_callees)) },
		ranker->sampling.samples);
	cost.cpu_seconds = cost.cpu.share * ranker->sampling.seconds;
	cost.call_share = MIN(samples_sum_total(in_calls) / (double)ranker->sampling.samples, 1);
	cost.call_seconds = cost.call_share * ranker->sampling.seconds;
	return cost;
}

/* As far as can be told, the call is made once or hardly at all. */
static bool is_cold(const struct ranker *ranker, const struct weighed_finding *weighed)
{
	const struct finding *finding = weighed->finding;

	if (!finding->may_repeat)
		return true;
	return ranker->sampling.samples >= COLD_SAMPLES_MIN && weighed->cpu.samples == 0 &&
	       !finding->is_promoted &&
	       method_samples(ranker->reader, ranker->sampling.build, finding->root.method) == 0;
}

static int hotter_first(const void *left, const void *right)
{
	const struct weighed_finding *a = left;
	const struct weighed_finding *b = right;

	return COMPARE(b->call_samples, a->call_samples) ?: COMPARE(b->cpu.samples, a->cpu.samples) ?:
	       COMPARE(b->estimate, a->estimate) ?: COMPARE(a->order, b->order);
}

static bool is_hot(const struct ranker *ranker, double samples)
{
	return samples >= HOT_SAMPLES_MIN &&
	       samples / (double)ranker->sampling.samples >= HOT_SHARE_MIN;
}

/* Samples that fit many calls prove none of them, so each call gets only its part. */
static double apportioned_samples(const struct weighed_findings *findings)
{
	struct samples_sum sum = { 0 };

	LIST_FOREACH (one, *findings)
		samples_sum_add(&sum, (double)one->cpu.samples, one->cpu.shared_by);
	return sum.apportioned;
}

/* It has no findings if all of them are too weak. */
static struct ranked_edit join(const struct ranker *ranker,
			       const struct weighed_findings *candidates)
{
	const struct cpu_share cpu = cost_of(ranker, candidates->items, candidates->count).cpu;
	bool is_proven = is_hot(ranker, apportioned_samples(candidates));
	struct ranked_edit edit = { ranker->sampling.build, .is_cold = true };

	LIST_FOREACH (weighed, *candidates) {
		if ((weighed->finding->needs_samples && !is_hot(ranker, (double)cpu.samples)) ||
		    (weighed->finding->awaits_proof && !is_proven))
			continue;
		LIST_ADD(reader_arena(ranker->reader), edit.findings, *weighed);
		edit.is_cold = edit.is_cold && is_cold(ranker, weighed);
		edit.estimate = MAX(edit.estimate, weighed->estimate);
	}
	LIST_SORT(edit.findings, hotter_first);
	if (edit.findings.count > 0)
		edit.cost = cost_of(ranker, edit.findings.items, edit.findings.count);
	return edit;
}

/* A site may be found under several roots, and counts once: for the first rule in their table. */
static void add_to_edit(struct ranker *ranker, struct map *edits, struct weighed_finding weighed)
{
	const struct finding *finding = weighed.finding;
	const struct edit_site key = { finding->edit, finding->call.site };
	struct weighed_findings *same =
		map_ensure(edits, &key.edit, sizeof(key.edit), sizeof(*same), NULL);
	bool is_new;
	size_t *index = map_ensure(&ranker->indexes, &key, sizeof(key), sizeof(*index), &is_new);

	if (is_new)
		*index = same->count;
	weighed.order = *index;
	if (is_new)
		LIST_ADD(reader_arena(ranker->reader), *same, weighed);
	else if (finding->rule < same->items[*index].finding->rule ||
		 !same->items[*index].finding->may_repeat)
		same->items[*index] = weighed;
}

/* `edits` gets a struct weighed_findings for each struct edit_key. */
static void gather(struct ranker *ranker, const struct findings *findings, uint64_t rules,
		   struct map *edits)
{
	struct shared_figure figure;

	LIST_FOREACH (finding, findings->found) {
		if (finding->in_loop && find_shared_figure(ranker, finding, &figure))
			map_ensure(&ranker->figures_in_loops, &figure, sizeof(figure), 1, NULL);
	}
	LIST_FOREACH (finding, findings->found) {
		if (!(rules & (UINT64_C(1) << finding->rule->number)))
			continue;

		struct weighed_finding weighed = weigh(ranker, finding);
		if (finding->needs_samples &&
		    (weighed.cpu.samples <= 0 || borrows_samples(ranker, finding)))
			continue;

		add_to_edit(ranker, edits, weighed);
	}
}

/* Without enough samples cold code only comes last, and so does a wish that the source states. */
static bool can_be_omitted(const struct ranker *ranker, const struct ranked_edit *edit)
{
	return edit->is_cold && ranker->sampling.samples >= COLD_SAMPLES_MIN &&
	       !(edit->findings.items[0].finding->callee.flags & BODY_AGGRESSIVE_INLINING);
}

static void add_build(struct reader *reader, int64_t build, const struct findings *findings,
		      struct findings_choice choice, struct ranking *ranking)
{
	struct ranker ranker = { reader, .sampling = { .build = build } };
	AUTO_MAP struct map edits = { 0 };

	if (stored_build(reader, build)->samples > 0) {
		ranker.sampling = describe_sampling(reader, build);
		LIST_ADD(reader_arena(reader), ranking->sampling, ranker.sampling);
	}
	gather(&ranker, findings, choice.rules, &edits);
	MAP_FOREACH (struct weighed_findings, candidates, &edits) {
		struct ranked_edit edit = join(&ranker, candidates);

		if (edit.findings.count == 0)
			continue;
		edit.order = ranking->edits.count;
		if (!choice.with_cold && can_be_omitted(&ranker, &edit))
			ranking->cold_omitted++;
		else
			LIST_ADD(reader_arena(reader), ranking->edits, edit);
	}
	map_free(&ranker.figures_in_loops);
	map_free(&ranker.indexes);
}

static int costlier_first(const void *left, const void *right)
{
	const struct ranked_edit *a = left;
	const struct ranked_edit *b = right;

	return COMPARE(a->is_cold, b->is_cold) ?: COMPARE(b->rank_cost, a->rank_cost) ?:
	       COMPARE(b->estimate, a->estimate) ?: COMPARE(a->order, b->order);
}

/* A large share of an idle service is worth less than a small one of a busy service. */
static void sort_edits(struct ranking *ranking)
{
	bool by_seconds = true;

	LIST_FOREACH (sampling, ranking->sampling)
		by_seconds = by_seconds && !isnan(sampling->seconds);
	LIST_FOREACH (edit, ranking->edits) {
		if (edit->findings.items[0].finding->rule->unit == FINDING_PER_MODULE)
			edit->rank_cost = INFINITY;
		else if (edit->cost.call_share > 0)
			edit->rank_cost =
				by_seconds ? edit->cost.call_seconds : edit->cost.call_share;
	}
	LIST_SORT(ranking->edits, costlier_first);
}

struct ranking rank_findings(struct reader *reader, const struct filter *filter,
			     struct findings_choice choice)
{
	struct ids builds = latest_builds(reader, filter->service, filter->build);
	struct ranking ranking = { 0 };
	bool has_placed_decision = false;

	LIST_FOREACH (build, builds) {
		const struct findings *findings =
			findings_get(reader, *build, filter->own, choice.fresh);

		if (!findings)
			break;
		add_build(reader, *build, findings, choice, &ranking);
		LIST_ADD(reader_arena(reader), ranking.coverage,
			 *own_coverage(reader, *build, choice.fresh));
		has_placed_decision |= findings->has_placed_decision;
		LIST_ADD(reader_arena(reader), ranking.held, &findings->base);
	}
	ranking.is_estimate = ranking.sampling.count == 0;
	sort_edits(&ranking);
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
