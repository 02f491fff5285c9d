#include "query/changes/finder.h"

#include "common/text.h"
#include "dotnet/jit/limits.h"

#define JUST_OVER_PERCENT 25

struct finder {
	struct code_reader reader;
	struct code_build build;
	struct findings *result;
	bool own;
	struct map findings;	  /* by rule and site, or for a budget by rule and root */
	struct map budget_sites;  /* which sites each root's finding has */
	struct map inlined_sites; /* in any tree */
	bool *is_cold;		  /* by node of the present tree */
	bool *is_in_loop;
	size_t cold_capacity;
	size_t loop_capacity;
};

static bool is_just_over(int64_t size, int64_t limit)
{
	return size > limit && size * 100 <= limit * (100 + JUST_OVER_PERCENT);
}

/* Every async method's MoveNext has a handler, which nobody can remove. */
static bool is_state_machine(struct finder *finder, const struct code_body *callee)
{
	return sql_scalar(finder->reader.request,
			  "SELECT part LIKE '%.MoveNext()' FROM method WHERE id = ?1",
			  callee->method);
}

static bool runs_once(struct finder *finder, const struct code_body *root)
{
	return sql_scalar(finder->reader.request,
			  "SELECT name = '.cctor' AND part = '' FROM method WHERE id = ?1",
			  root->method);
}

static bool is_noise(struct finder *finder, const struct code_node *node, unsigned reason_flags)
{
	if (node->callee->flags & (BODY_NO_INLINING | BODY_NEVER_RETURNS | BODY_INTRINSIC) ||
	    node->call->flags & CALL_INTRINSIC)
		return true;
	if (reason_flags & REASON_HANDLER)
		return is_state_machine(finder, node->callee);
	return (reason_flags & (REASON_HARMLESS | REASON_INDIRECT)) == REASON_HARMLESS;
}

static enum finding_rule rule_for_callee(const struct code_tree *tree, const struct code_node *node,
					 const char *reason, unsigned reason_flags)
{
	int64_t size = node->callee->il_size;

	if (node->callee->flags & BODY_AGGRESSIVE_INLINING)
		return RULE_AGGRESSIVE_REFUSED;
	if (reason_flags & REASON_HANDLER)
		return RULE_HANDLER;
	if (text_equal(reason, "too many il bytes")) {
		bool profiled = tree->mode == MODE_TIERED;

		if (is_just_over(size, SIZE_LIMIT) ||
		    (profiled && is_just_over(size, SIZE_LIMIT_PROFILED)))
			return RULE_JUST_TOO_LARGE;
		return RULE_HOT_REFUSAL;
	}
	return text_equal(node->reason, REASON_CACHED_TEXT) ? RULE_CACHED_REFUSAL
							    : RULE_HOT_REFUSAL;
}

static enum finding_rule rule_for(const struct finder *finder, const struct code_tree *tree,
				  const struct code_node *node, const char *reason,
				  unsigned reason_flags)
{
	if (node->call->flags & CALL_DELEGATE)
		return RULE_HOT_REFUSAL;
	if (reason_flags & REASON_INDIRECT) {
		bool can_be_fixed = !finder->own || (node->caller->flags & BODY_OWN);

		return can_be_fixed && (node->call->flags & CALL_VIRTUAL) ? RULE_INDIRECT_CALL
									  : RULE_HOT_REFUSAL;
	}
	if (finder->own && !(node->callee->flags & BODY_OWN))
		return RULE_HOT_REFUSAL;
	return rule_for_callee(tree, node, reason, reason_flags);
}

static void add_site(struct finder *finder, struct finding *finding, struct site_key key)
{
	struct finding_site *site = arena_alloc(&finder->result->base.arena, sizeof(*site));

	*site = (struct finding_site){ finding->sites, key };
	finding->sites = site;
	finding->site_count++;
}

static void describe(struct finder *finder, struct finding *finding, const struct code_tree *tree,
		     const struct code_node *node, const struct refusal *refusal)
{
	struct arena *arena = &finder->result->base.arena;

	finding->refusal = *refusal;
	finding->refusal.reason = arena_strdup(arena, refusal->reason);
	finding->refusal.first_reason = arena_strdup(arena, refusal->first_reason);
	finding->root = tree->root->method;
	finding->callee = node->callee->method;
	finding->caller_body = node->caller->id;
	finding->il_offset = node->call->il_offset;
	finding->site = code_node_site(node);
}

static int compare_spenders(const void *left, const void *right)
{
	const struct spender *a = left;
	const struct spender *b = right;

	if (a->il_size != b->il_size)
		return a->il_size > b->il_size ? -1 : 1;
	return (a->method > b->method) - (a->method < b->method);
}

static struct spender *find_spenders(struct finder *finder, const struct code_tree *tree)
{
	AUTO_MAP struct map by_method = { 0 };
	struct spender top[SPENDERS_MAX + 1] = { 0 };

	for (size_t i = 0; i < tree->count; i++) {
		const struct code_node *node = &tree->nodes[i];
		struct spender *spender;

		if (node->parent || node->reason)
			continue;
		spender = map_ensure_id(&by_method, node->callee->method, sizeof(*spender), NULL);
		spender->method = node->callee->method;
		spender->il_size += node->il_with_inlines;
		spender->times++;
	}
	MAP_FOREACH (struct spender, spender, &by_method) {
		top[SPENDERS_MAX] = *spender;
		qsort(top, ARRAY_LENGTH(top), sizeof(*top), compare_spenders);
	}
	return arena_memdup(&finder->result->base.arena, top, SPENDERS_MAX * sizeof(*top));
}

static struct finding *add_budget_finding(struct finder *finder, const struct code_tree *tree,
					  const struct code_node *node,
					  const struct refusal *refusal)
{
	struct site_key site = code_node_site(node);
	const int64_t key[] = { tree->root->method, site.caller, site.target, site.nth };
	bool added;
	struct finding *finding =
		map_ensure_id(&finder->findings, tree->root->method, sizeof(*finding), &added);

	if (added) {
		finding->rule = RULE_OUT_OF_BUDGET;
		finding->spenders = find_spenders(finder, tree);
		describe(finder, finding, tree, node, refusal);
	}
	map_ensure(&finder->budget_sites, key, sizeof(key), 1, &added);
	if (added)
		add_site(finder, finding, site);
	return finding;
}

/* A site has one finding, by the first rule that any of its refusals meets. */
static struct finding *add_site_finding(struct finder *finder, enum finding_rule rule,
					const struct code_tree *tree, const struct code_node *node,
					const struct refusal *refusal)
{
	struct site_key site = code_node_site(node);
	bool added;
	struct finding *finding =
		map_ensure(&finder->findings, &site, sizeof(site), sizeof(*finding), &added);

	if (added)
		add_site(finder, finding, site);
	if (added || rule < finding->rule) {
		finding->rule = rule;
		describe(finder, finding, tree, node, refusal);
	}
	return finding;
}

static void count_refusal(struct finding *finding, bool in_loop)
{
	finding->refusals++;
	finding->in_loop |= in_loop;
}

static void examine_refusal(struct finder *finder, const struct code_tree *tree,
			    const struct code_node *node, bool in_loop)
{
	struct refusal refusal = code_refusal(&finder->reader, &finder->build, node->callee,
					      node->call, node->reason);
	const char *reason = reason_resolve(&refusal);
	const struct reason_entry *entry = reason_lookup(reason);
	unsigned flags = entry ? entry->flags : 0;
	enum finding_rule rule;

	/* .NET 10 weighs a callee before it looks for a catch, and may give either reason. */
	if ((node->callee->flags & BODY_HAS_CATCH) &&
	    !(flags & (REASON_INDIRECT | REASON_HARMLESS)))
		flags = REASON_HANDLER;
	if (is_noise(finder, node, flags))
		return;
	refusal.root_il_size = tree->root->il_size;
	rule = rule_for(finder, tree, node, reason, flags);
	/* "too many locals" is also said of a callee, and then holds under every root. */
	if ((flags & REASON_BUDGET) && !(node->flags & NODE_FAIL_ALWAYS)) {
		count_refusal(add_budget_finding(finder, tree, node, &refusal), in_loop);
		if (rule != RULE_AGGRESSIVE_REFUSED)
			return;
	}
	count_refusal(add_site_finding(finder, rule, tree, node, &refusal), in_loop);
}

static void examine_tree(const struct code_tree *tree, void *context)
{
	struct finder *finder = context;

	finder->result->has_placed_decision |= tree->count > 0;
	if (runs_once(finder, tree->root))
		return;
	ARRAY_RESERVE(finder->is_cold, finder->cold_capacity, tree->count);
	ARRAY_RESERVE(finder->is_in_loop, finder->loop_capacity, tree->count);
	for (size_t i = 0; i < tree->count; i++) {
		const struct code_node *node = &tree->nodes[i];
		struct site_key site = code_node_site(node);

		finder->is_cold[i] =
			(node->call->flags & (CALL_LEADS_TO_THROW | CALL_IN_HANDLER)) ||
			(node->parent && finder->is_cold[node->parent - 1]);
		finder->is_in_loop[i] = (node->call->flags & CALL_IN_LOOP) ||
					(node->parent && finder->is_in_loop[node->parent - 1]);
		if (finder->is_cold[i] || (finder->own && !(node->flags & NODE_OWN)))
			continue;
		if (node->reason)
			examine_refusal(finder, tree, node, finder->is_in_loop[i]);
		else
			map_ensure(&finder->inlined_sites, &site, sizeof(site), 1, NULL);
	}
}

static void add_debug_findings(struct finder *finder)
{
	int64_t flags = MODULE_DEBUG | (finder->own ? MODULE_OWN : 0);
	AUTO_SQL struct sql *rows =
		sql_select(finder->reader.request,
			   "SELECT m.id FROM build_module b JOIN module m ON m.id = b.module "
			   "WHERE b.build = ?1 AND m.flags & ?2 = ?2",
			   finder->build.id, flags);

	while (sql_next(rows)) {
		const int64_t key[] = { RULE_DEBUG_BUILD, sql_integer(rows, 0) };
		struct finding *finding =
			map_ensure(&finder->findings, key, sizeof(key), sizeof(*finding), NULL);

		finding->rule = RULE_DEBUG_BUILD;
		finding->module = sql_integer(rows, 0);
	}
}

/* Where the JIT does inline a call in some code, it has judged the rest to be cold. */
static bool needs_samples(const struct finder *finder, const struct finding *finding)
{
	if (finding->rule == RULE_JUST_TOO_LARGE || finding->rule == RULE_INDIRECT_CALL)
		return map_find(&finder->inlined_sites, &finding->site, sizeof(finding->site));
	return finding->rule == RULE_HOT_REFUSAL;
}

static void find_all(struct request *request, const struct analysis_job *job,
		     struct analysis *analysis)
{
	struct findings *result = (struct findings *)analysis;
	struct finder finder = { .reader.request = request, .result = result, .own = job->own };

	finder.build = code_build_read(&finder.reader, job->builds[0]);
	finder.build.runtime = arena_strdup(&analysis->arena, finder.build.runtime);
	result->has_final_code =
		sql_scalar(request, "SELECT EXISTS (SELECT 1 FROM build_tree WHERE build = ?1)",
			   finder.build.id);
	add_debug_findings(&finder);
	code_visit_trees(&finder.reader, finder.build.id, job->own, examine_tree, &finder);

	result->items =
		arena_alloc(&analysis->arena, map_count(&finder.findings) * sizeof(*result->items));
	MAP_FOREACH (struct finding, finding, &finder.findings) {
		finding->needs_samples = needs_samples(&finder, finding);
		result->items[result->count++] = *finding;
	}
	free(finder.is_cold);
	free(finder.is_in_loop);
	map_free(&finder.findings);
	map_free(&finder.budget_sites);
	map_free(&finder.inlined_sites);
	code_reader_free(&finder.reader);
}

const struct findings *findings_get(struct request *request, int64_t build, bool own)
{
	const struct analysis_job job = {
		.name = "findings",
		.builds = { build },
		.own = own,
		.size = sizeof(struct findings),
		.run = find_all,
	};

	return (const struct findings *)analysis_get(request, &job);
}
