/* Sums a build's final code up by call site. The order of its compilations plays no part. */
#include "analysis/baseline/names.h"
#include "analysis/refusal.h"
#include "common/text.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"
#include "store/read/recording.h"
#include "store/read/trees.h"

/* While summing: the reason is the one in the caller's own code. */
#define MARK_OWN_REASON (1U << 31)

struct summing {
	struct reader *reader;
	int64_t build;
	struct baseline *baseline;
	struct baseline_names names;
	struct map sites; /* of struct baseline_site *, by call */
	size_t decisions[MODE_ANALYZE + 1];
};

static void count_decisions(const struct stored_tree *tree, struct arena *scratch, void *context)
{
	struct summing *summing = context;

	(void)scratch;
	if (tree->mode <= MODE_ANALYZE)
		summing->decisions[tree->mode] += tree->nodes.count;
}

static enum process_mode main_mode(struct summing *summing)
{
	const struct build_recording *recording = build_recording(summing->reader, summing->build);
	enum process_mode best = MODE_TIERED;

	if (recording->analyzed == recording->processes)
		return MODE_ANALYZE;
	visit_final_trees(summing->reader, summing->build, true, count_decisions, summing);
	for (enum process_mode mode = MODE_TIERED; mode <= MODE_ANALYZE; mode++) {
		if (summing->decisions[mode] > summing->decisions[best])
			best = mode;
	}
	return best;
}

static struct baseline_site *site_of(struct summing *summing, const struct stored_body *caller,
				     const struct stored_call *call)
{
	struct baseline_site **site = (struct baseline_site **)map_ensure_id(
		&summing->sites, call->index, sizeof(void *), NULL);
	bool added;

	if (!*site) {
		const struct baseline_site key = baseline_site_key(&summing->names, caller, call);

		*site = baseline_ensure(summing->baseline, &key, &added);
	}
	return *site;
}

static struct baseline_verdict verdict_of(struct summing *summing, const struct stored_tree *tree,
					  const struct tree_node *node)
{
	struct baseline_verdict verdict = {
		.inlined = !node->reason,
		.callee = baseline_method_name(&summing->names, node->callee->method),
		.marks = node->parent ? 0 : MARK_OWN_REASON,
		.has_facts = true,
		.callee_il_size = node->callee->il_size,
		.caller_il_size = node->caller->il_size,
		.callee_flags = node->callee->flags & BASELINE_BODY_FLAGS,
		.call_flags = node->call->flags & BASELINE_CALL_FLAGS,
	};

	verdict.marks |= (node->flags & NODE_INFERRED) ? MARK_INFERRED : 0;
	verdict.marks |= tree->osr ? MARK_OSR : 0;
	if (node->reason)
		verdict.reason = real_reason(summing->reader, summing->build, node->reason,
					     node->callee->id, node->flags);
	else if (node->flags & NODE_GUARDED)
		verdict.marks |= MARK_GUARDED;
	return verdict;
}

static int compare_verdicts(const void *left, const void *right)
{
	const struct baseline_verdict *a = left;
	const struct baseline_verdict *b = right;

	if ((a->marks ^ b->marks) & MARK_OSR)
		return COMPARE(a->marks & MARK_OSR, b->marks & MARK_OSR);
	return COMPARE(b->inlined, a->inlined) ?: strcmp(a->callee, b->callee);
}

/* The reason in the caller's own code comes first, so that other methods leave the line alone. */
static bool has_better_reason(const struct baseline_verdict *one,
			      const struct baseline_verdict *known)
{
	if ((one->marks ^ known->marks) & MARK_OWN_REASON)
		return one->marks & MARK_OWN_REASON;
	return strcmp(one->reason ?: "", known->reason ?: "") < 0;
}

/* One exact decision makes the verdict exact. */
static void add_verdict(struct arena *arena, struct baseline_site *site,
			struct baseline_verdict verdict, const char *root)
{
	LIST_FOREACH (known, site->verdicts) {
		if (compare_verdicts(known, &verdict) != 0)
			continue;
		if (has_better_reason(&verdict, known))
			known->reason = verdict.reason;
		known->marks &= verdict.marks | ~(unsigned)MARK_INFERRED;
		known->marks |= verdict.marks & ~(unsigned)MARK_INFERRED;
		LIST_ADD(arena, known->roots, root);
		return;
	}
	LIST_ADD(arena, verdict.roots, root);
	if (site->verdicts.count < BASELINE_VERDICTS_MAX)
		LIST_ADD(arena, site->verdicts, verdict);
}

static void add_tree(const struct stored_tree *tree, struct arena *scratch, void *context)
{
	struct summing *summing = context;

	(void)scratch;
	if (tree->mode != summing->baseline->mode)
		return;
	LIST_FOREACH (node, tree->nodes) {
		if (!(node->flags & NODE_OWN))
			continue;

		struct baseline_site *site = site_of(summing, node->caller, node->call);

		site->is_optimized = true;
		add_verdict(&summing->baseline->arena, site, verdict_of(summing, tree, node),
			    baseline_method_name(&summing->names, tree->root->method));
	}
}

/* With these, a call that has no line is known to be new. */
static void add_calls_without_verdicts(struct summing *summing)
{
	struct reader *reader = summing->reader;
	struct calling_bodies callers = own_calling_bodies(reader, summing->build);

	LIST_FOREACH (each, callers) {
		const struct stored_body *caller = stored_body(reader, each->body);
		struct stored_calls calls = body_calls(reader, caller);

		LIST_FOREACH (call, calls) {
			struct baseline_site *site = site_of(summing, caller, call);

			if (!site->is_optimized)
				site->is_optimized =
					body_is_optimized(reader, summing->build, caller) &&
					!call_is_before_osr_code(reader, summing->build, caller,
								 call);
		}
	}
}

/* The commonest verdict names only the roots that another one names too. */
static void shorten_roots(struct baseline_site *site, struct baseline_verdict *commonest)
{
	struct texts roots = commonest->roots;
	size_t n_kept = 0;

	commonest->roots.count = 0;
	LIST_FOREACH (root, roots) {
		if (!baseline_verdict_holds_in(site, commonest, *root))
			roots.items[n_kept++] = *root;
	}
	commonest->roots.count = n_kept;
	if (site->verdicts.count > 1)
		commonest->marks |= MARK_ELSEWHERE;
}

static void finish_site(struct arena *arena, struct baseline_site *site)
{
	struct baseline_verdict *commonest = NULL;

	LIST_SORT(site->verdicts, compare_verdicts);
	LIST_FOREACH (verdict, site->verdicts) {
		if (verdict->reason)
			verdict->reason = baseline_escape(arena, verdict->reason);
		verdict->marks &= ~MARK_OWN_REASON;
		baseline_sort_names(&verdict->roots);
		if (!commonest || verdict->roots.count > commonest->roots.count)
			commonest = verdict;
	}
	if (commonest)
		shorten_roots(site, commonest);
}

void baseline_of_build(struct reader *reader, int64_t build, struct baseline *baseline)
{
	struct summing summing = { reader, build, baseline,
				   .names = { reader, .arena = &baseline->arena } };
	AUTO_MAP struct map assemblies = { 0 };

	baseline->runtime = baseline_escape(&baseline->arena, stored_build(reader, build)->runtime);
	baseline->mode = main_mode(&summing);
	visit_final_trees(reader, build, true, add_tree, &summing);
	add_calls_without_verdicts(&summing);
	baseline_list_own_assemblies(reader, build, &assemblies);
	MAP_FOREACH (bool, is_scanned, &assemblies) {
		const char *name = (const char *)map_key(is_scanned).data;

		if (*is_scanned)
			LIST_ADD(&baseline->arena, baseline->assemblies,
				 arena_strdup(&baseline->arena, name));
	}
	MAP_FOREACH (struct baseline_site, site, &baseline->sites)
		finish_site(&baseline->arena, site);
	map_free(&summing.sites);
	map_free(&summing.names.by_method);
}
