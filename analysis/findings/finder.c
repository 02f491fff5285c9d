#include "analysis/findings/finder.h"

#include "analysis/trust.h"
#include "common/map.h"
#include "common/text.h"
#include "store/read/builds.h"

struct finder {
	struct reader *reader;
	int64_t build;
	bool own;
	struct findings *result;
	struct locator locator;
	struct map findings;	  /* by struct unit_key */
	struct map inlined_sites; /* in any tree */
};

struct unit_key {
	int64_t unit; /* an enum finding_unit, without padding */
	int64_t root_or_module;
	struct site_key site;
};

/* Where a call lies, by itself or through the inlines above it. */
struct surroundings {
	bool is_cold;
	bool in_loop;
};

static struct finding *finding_of(struct finder *finder, struct unit_key key)
{
	return map_ensure(&finder->findings, &key, sizeof(key), sizeof(struct finding), NULL);
}

/* NoOptimization is as deliberate as NoInlining. */
static bool is_best_left(const struct prescription *prescription)
{
	return prescription->withheld == WITHHELD_GENERATED ||
	       prescription->withheld == WITHHELD_RECURSIVE ||
	       prescription->obstacle == OBSTACLE_DYNAMIC_METHOD ||
	       prescription->obstacle == OBSTACLE_NO_OPTIMIZATION;
}

enum edit_kind {
	EDIT_OF_CALLEE,
	EDIT_OF_CALL,
	EDIT_OF_CALLER,
	EDIT_OF_ROOT,
	EDIT_OF_SETTING,
	EDIT_OF_MODULE
};

/* Calls without an edit are joined by what is at fault: the root if it is full, else the callee. */
static struct edit_key edit_of(const struct refused_call *call, const struct finding_rule *rule,
			       const struct prescription *prescription)
{
	const struct tree_node *node = call->node;
	const struct site_key *site = &node->call->site;
	enum edit_target target = prescription->target;

	if (prescription->body && (target == EDIT_CHAIN || target == EDIT_CALLER))
		return (struct edit_key){ EDIT_OF_CALLER,
					  { prescription->body->method, prescription->remedy } };
	if (rule->unit == FINDING_PER_ROOT && !(prescription->body && target == EDIT_CALLEE))
		return (struct edit_key){ EDIT_OF_ROOT, { call->tree->root->method } };
	if (target == EDIT_CALL)
		return (struct edit_key){ EDIT_OF_CALL, { site->caller, site->target, site->nth } };
	if (target == EDIT_SETTINGS && prescription->remedy != REMEDY_NONE)
		return (struct edit_key){ EDIT_OF_SETTING,
					  { prescription->remedy, node->caller->module } };
	return (struct edit_key){ EDIT_OF_CALLEE, { node->callee->method } };
}

/* Makes this refusal the one that the finding shows. NULL if it must not be shown. */
static struct finding *start_finding(struct finder *finder, const struct refused_call *call,
				     struct unit_key key, const struct finding_rule *rule)
{
	const struct tree_node *node = call->node;
	const struct refused_site site = {
		finder->build, call->tree->id, node->caller, node->call,
		node->callee,  node->reason,   node->flags,  call->tree
	};
	const struct prescription prescription = prescribe(&finder->locator, finder->reader, &site);

	if (is_best_left(&prescription))
		return NULL;

	struct finding *finding = finding_of(finder, key);
	finding->rule = rule;
	finding->module = node->caller->module;
	finding->edit = edit_of(call, rule, &prescription);
	finding->looks_followed = prescription.looks_followed;
	finding->tree = call->tree->id;
	finding->root = *call->tree->root;
	finding->caller = node->caller->id;
	finding->call = *node->call;
	finding->call.file = call_file(node->caller, node->call);
	finding->callee = *node->callee;
	finding->reason = node->reason;
	finding->node_flags = node->flags;
	return finding;
}

static bool is_entry_point(struct reader *reader, const struct stored_body *root)
{
	const struct stored_method *method = stored_method(reader, root->method);

	return text_is_among(method->name, "Main <Main>$") && !*method->part;
}

/* The finding is by the first rule that any of its refusals meets. */
static void apply_rules(struct finder *finder, const struct refused_call *call, struct unit_key key,
			bool in_loop)
{
	const struct finding_rule *rule = finding_rules;
	struct finding *finding;

	while (rule->describe && !(rule->unit == key.unit && rule->matches(call)))
		rule++;
	if (!rule->describe)
		return;
	finding = map_find(&finder->findings, &key, sizeof(key));
	if (!finding || rule < finding->rule)
		finding = start_finding(finder, call, key, rule);
	if (!finding)
		return;
	finding->refusals++;
	finding->in_loop |= in_loop;
	if (in_loop || !is_entry_point(finder->reader, call->tree->root)) {
		finding->may_repeat = true;
		finding->is_promoted |= call->tree->mode == MODE_TIERED;
	}
}

static unsigned reason_flags_of(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));

	if (refused_for_handler(refusal))
		return REASON_HANDLER;
	return entry ? entry->flags : 0;
}

static bool is_noise(const struct refused_call *call)
{
	const struct stored_body *callee = call->node->callee;

	if (callee->flags & (BODY_NO_INLINING | BODY_NEVER_RETURNS | BODY_INTRINSIC) ||
	    call->node->call->flags & CALL_INTRINSIC)
		return true;
	/* Nobody can change a thunk. */
	if (call->node->flags & NODE_THUNK)
		return true;
	return (call->reason_flags & (REASON_HARMLESS | REASON_INDIRECT)) == REASON_HARMLESS;
}

static const struct finding_rule *rule_for_module(const struct finder *finder, int64_t id)
{
	const struct stored_module *module = stored_module(finder->reader, id);

	if (finder->own && !(module->flags & MODULE_OWN))
		return NULL;
	for (const struct finding_rule *rule = finding_rules; rule->describe; rule++) {
		if (rule->unit == FINDING_PER_MODULE && rule->matches_module(module))
			return rule;
	}
	return NULL;
}

static void examine_refusal(struct finder *finder, const struct stored_tree *tree,
			    const struct tree_node *node, bool in_loop)
{
	const struct refusal refusal = refusal_of(finder->reader, finder->build, node->reason,
						  node->callee->id, node->flags);
	const struct refused_call call = { tree, node, reason_resolve(&refusal),
					   reason_flags_of(&refusal), finder->own };
	const struct unit_key root = { FINDING_PER_ROOT, tree->root->method, node->call->site };
	const struct unit_key site = { FINDING_PER_SITE, .site = node->call->site };

	if (is_noise(&call))
		return;
	/* The finding about the callee's assembly stands for each call into it. */
	if (!(call.reason_flags & REASON_INDIRECT) && rule_for_module(finder, node->callee->module))
		return;
	apply_rules(finder, &call, root, in_loop);
	apply_rules(finder, &call, site, in_loop);
}

static bool runs_once(struct reader *reader, const struct stored_body *root)
{
	const struct stored_method *method = stored_method(reader, root->method);

	return text_equal(method->name, ".cctor") && !*method->part;
}

static void examine_tree(const struct stored_tree *tree, struct arena *scratch, void *context)
{
	struct finder *finder = context;
	/* Indexed as a node's `parent` is. */
	struct surroundings *around =
		arena_alloc(scratch, (tree->nodes.count + 1) * sizeof(*around));

	finder->result->has_placed_decision |= tree->nodes.count > 0;
	if (runs_once(finder->reader, tree->root))
		return;
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];
		struct surroundings *here = &around[i + 1];

		*here = around[node->parent];
		here->is_cold |= (node->call->flags & (CALL_LEADS_TO_THROW | CALL_IN_HANDLER)) != 0;
		here->in_loop |= (node->call->flags & CALL_IN_LOOP) != 0;
		if (here->is_cold || (finder->own && !(node->flags & NODE_OWN)))
			continue;
		if (!node->reason)
			map_ensure(&finder->inlined_sites, &node->call->site,
				   sizeof(node->call->site), 1, NULL);
		else if (decision_placement(node->call->il_offset, node->flags) == PLACEMENT_EXACT)
			examine_refusal(finder, tree, node, here->in_loop);
	}
}

static void examine_module(struct finder *finder, int64_t id)
{
	const struct finding_rule *rule = rule_for_module(finder, id);
	const struct unit_key key = { FINDING_PER_MODULE, .root_or_module = id };

	if (rule)
		*finding_of(finder, key) =
			(struct finding){ rule, .module = id, .edit = { EDIT_OF_MODULE, { id } },
					  .may_repeat = true };
}

/* With --predict, the samples of the running code can show whether such a call is really made. */
static bool awaits_proof(const struct finder *finder, const struct finding *finding)
{
	if (finding->rule->unit == FINDING_PER_MODULE ||
	    stored_build(finder->reader, finder->build)->samples == 0)
		return false;

	const struct refusal refusal = refusal_of(finder->reader, finder->build, finding->reason,
						  finding->callee.id, finding->node_flags);
	return is_doubtful_prediction(finder->reader, finder->build, &refusal);
}

static bool needs_samples(const struct finder *finder, const struct finding *finding)
{
	const struct site_key *site = &finding->call.site;

	if (finding->looks_followed || finding->awaits_proof)
		return true;
	if (finding->rule->samples == SAMPLES_IF_INLINED_ELSEWHERE)
		return map_find(&finder->inlined_sites, site, sizeof(*site));
	return finding->rule->samples == SAMPLES_ALWAYS_NEEDED;
}

static void find_all(struct reader *reader, const struct analysis_job *job,
		     struct analysis *analysis)
{
	struct finder finder = { reader, job->builds[0], job->own,
				 .result = (struct findings *)analysis };
	struct ids modules = build_modules(reader, finder.build);

	LIST_FOREACH (module, modules)
		examine_module(&finder, *module);
	visit_final_trees(reader, finder.build, finder.own, examine_tree, &finder);
	MAP_FOREACH (struct finding, finding, &finder.findings) {
		finding->awaits_proof = awaits_proof(&finder, finding);
		finding->needs_samples = needs_samples(&finder, finding);
		LIST_ADD(&analysis->arena, finder.result->found, *finding);
	}
	locator_free(&finder.locator);
	map_free(&finder.findings);
	map_free(&finder.inlined_sites);
}

const struct findings *findings_get(struct reader *reader, int64_t build, bool own, bool fresh)
{
	const struct analysis_job job = {
		.name = "findings",
		.builds = { build },
		.own = own,
		.fresh = fresh,
		.size = sizeof(struct findings),
		.run = find_all,
	};

	return (const struct findings *)analysis_get(reader, &job);
}
