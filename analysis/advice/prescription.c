#include "analysis/advice/prescription.h"

#include "common/text.h"
#include "store/read/decisions.h"

/* The call in question, and the means to read about it. */
struct inquiry {
	struct locator *locator;
	struct reader *reader;
	const struct refused_site *site;
	const struct stored_body *root;
};

/* A question mark stands for a type argument that the runtime did not report. */
static bool may_be_shared(const char *type_arguments)
{
	return type_arguments && (strstr(type_arguments, "__Canon") || strchr(type_arguments, '?'));
}

static struct refusal_facts gather_facts(const struct inquiry *inquiry)
{
	struct reader *reader = inquiry->reader;
	const struct refused_site *site = inquiry->site;
	const struct stored_method *callee = stored_method(reader, site->callee->method);
	int64_t instantiation =
		site->nodes ? site->nodes->instantiation : tree_instantiation(reader, site->tree);
	struct refusal_facts facts = {
		.refusal = refusal_of(reader, site->build, site->reason, site->callee->id,
				      site->node_flags),
		.holds_everywhere =
			(site->node_flags & NODE_FAIL_ALWAYS) || site->reason == CACHED_REASON_ID,
		.callee_is_dynamic = is_dynamic_method(callee),
		.callee_is_generic = callee->signature[0] == '<',
		.callee_is_state_machine = is_state_machine(callee),
		.root_is_shared = may_be_shared(instantiation_text(reader, instantiation)),
	};

	facts.refusal.call_flags = site->call->flags;
	facts.refusal.root_il_size = inquiry->root->il_size;
	return facts;
}

static const struct tree_node *find_node(const struct stored_tree *tree,
					 const struct refused_site *site)
{
	LIST_FOREACH (node, tree->nodes) {
		if (node->reason == site->reason && node->caller->id == site->caller->id &&
		    node->call->il_offset == site->call->il_offset)
			return node;
	}
	return NULL;
}

static bool user_wrote_all(const struct inquiry *inquiry, struct bodies bodies)
{
	LIST_FOREACH (body, bodies) {
		if (method_author(inquiry->reader, *body) != AUTHOR_USER)
			return false;
	}
	return true;
}

/* Whatever the budget, a root inlines the forced methods that it calls itself. */
static enum remedy remedy_for_budget(const struct inquiry *inquiry, struct prescription *result)
{
	struct reader *reader = inquiry->reader;
	const struct refused_site *site = inquiry->site;
	struct jit_limits limits = jit_limits_of(result->refusal.runtime);
	AUTO_ARENA struct arena scratch = { 0 };
	struct stored_tree tree =
		site->nodes ? *site->nodes : read_tree(reader, site->tree, &scratch);
	const struct tree_node *node = find_node(&tree, site);

	if (!node)
		return REMEDY_NONE;
	if (!node->parent)
		return REMEDY_FORCE_INLINING;

	struct bodies links = unforced_links(&tree, node, reader_arena(reader));
	if (links.count == 0 || !user_wrote_all(inquiry, links) ||
	    !forced_chain_would_fit(reader, &tree, node, &limits))
		return REMEDY_MAKE_CALLER_ROOT;
	result->links = links;
	return REMEDY_FORCE_CHAIN;
}

/* Of a reason with several remedies, or with one for only some calls, the obstacle has to tell. */
static enum remedy remedy_for_reason(const struct refusal *refusal)
{
	const struct reason_entry *entry = reason_lookup(reason_resolve(refusal));
	enum remedy remedy = remedies_for(entry->text)[0];
	bool has_second_obstacle =
		reason_shown_by_il(&(struct refusal){ .runtime = refusal->runtime,
						      .callee_flags = refusal->callee_flags }) ||
		refusal->callee_awaits || (refusal->callee_flags & BODY_HAS_LOCALLOC);

	if (entry->flags & (REASON_INDIRECT | REASON_EXACT_TYPES))
		return REMEDY_NONE;
	return remedy == REMEDY_ALLOW_INLINING && has_second_obstacle ? REMEDY_NONE : remedy;
}

static enum remedy remedy_for_obstacle(const struct inquiry *inquiry, struct prescription *result)
{
	switch (result->obstacle) {
	case OBSTACLE_AS_GIVEN:
		return remedy_for_reason(&result->refusal);
	case OBSTACLE_NO_OPTIMIZATION:
		return reason_shown_by_il(&result->refusal) ? REMEDY_NONE : REMEDY_ALLOW_INLINING;
	case OBSTACLE_HANDLER:
		return REMEDY_MOVE_HANDLER;
	case OBSTACLE_AWAIT:
		return REMEDY_SPLIT_AWAIT;
	case OBSTACLE_STACKALLOC:
		return REMEDY_PASS_BUFFER;
	case OBSTACLE_DELEGATE:
	case OBSTACLE_FUNCTION_POINTER:
		return REMEDY_CALL_BY_NAME;
	case OBSTACLE_VIRTUAL:
		return REMEDY_USE_SEALED_TYPE;
	case OBSTACLE_GENERIC_VIRTUAL:
		return REMEDY_MAKE_NON_VIRTUAL;
	case OBSTACLE_SHARED_GENERIC:
		return REMEDY_UNSHARE_GENERIC;
	case OBSTACLE_CALLEE_LOCALS:
		return REMEDY_SPREAD_LOCALS;
	case OBSTACLE_ROOT_LOCALS:
		return inquiry->site->caller->id == inquiry->root->id ? REMEDY_SPLIT_ROOT
								      : REMEDY_MAKE_CALLER_ROOT;
	case OBSTACLE_BUDGET:
		return remedy_for_budget(inquiry, result);
	default:
		return REMEDY_NONE;
	}
}

static const struct stored_body *body_to_edit(const struct refused_site *site,
					      const struct prescription *prescription)
{
	switch (prescription->target) {
	case EDIT_CALLEE:
		return site->callee;
	case EDIT_CALL:
	case EDIT_CALLER:
		return site->caller;
	case EDIT_CHAIN:
		return prescription->links.items[0];
	default:
		return NULL;
	}
}

static enum withheld withheld_for(enum author author)
{
	if (author == AUTHOR_LIBRARY)
		return WITHHELD_LIBRARY;
	return author == AUTHOR_TOOL ? WITHHELD_GENERATED : WITHHELD_NOT;
}

/* The remedies that give the call a new root also have the callee forced. */
static bool needs_callee_forced(const struct prescription *prescription)
{
	return (prescription->remedy == REMEDY_MAKE_CALLER_ROOT ||
		prescription->remedy == REMEDY_SPLIT_ROOT) &&
	       !asks_for_inlining(&prescription->refusal);
}

static enum withheld check_authors(const struct inquiry *inquiry, struct prescription *result)
{
	struct locator *locator = inquiry->locator;
	struct reader *reader = inquiry->reader;
	const struct refused_site *site = inquiry->site;
	enum withheld withheld;

	if (result->target == EDIT_CALL)
		withheld = withheld_for(call_author(locator, reader, site->caller, site->call));
	else
		withheld = withheld_for(method_author(reader, result->body));
	if (withheld || !needs_callee_forced(result))
		return withheld;
	withheld = withheld_for(method_author(reader, site->callee));
	if (withheld)
		result->target = EDIT_CALLEE;
	return withheld;
}

static enum withheld find_objection(const struct inquiry *inquiry, struct prescription *result)
{
	const struct refused_site *site = inquiry->site;

	if (result->obstacle == OBSTACLE_STATE_MACHINE)
		return WITHHELD_GENERATED;
	if (!result->body)
		return WITHHELD_NOT;
	if (site->call->flags & CALL_LEADS_TO_THROW)
		return WITHHELD_THROWING;
	if (result->target != EDIT_CALL && site->callee->id == site->caller->id)
		return WITHHELD_RECURSIVE;
	return check_authors(inquiry, result);
}

/* This is the shape that splitting a method leaves: asking to split again would never end. */
static bool is_on_side_path(const struct refused_site *site, const struct refusal *refusal)
{
	const struct stored_body *caller = site->caller;

	return (site->call->flags & (CALL_ON_SIDE_PATH | CALL_IN_LOOP)) == CALL_ON_SIDE_PATH &&
	       caller->il_size <= SIZE_LIMIT && !(caller->flags & BODY_NO_INLINING) &&
	       !handler_blocks(refusal->runtime, caller->flags) && !asks_for_inlining(refusal);
}

struct prescription prescribe(struct locator *locator, struct reader *reader,
			      const struct refused_site *site)
{
	const struct inquiry inquiry = { locator, reader, site,
					 site->nodes ? site->nodes->root
						     : tree_root(reader, site->tree) };
	const struct refusal_facts facts = gather_facts(&inquiry);
	struct prescription result = { .refusal = facts.refusal, .obstacle = obstacle_of(&facts) };

	result.remedy = remedy_for_obstacle(&inquiry, &result);
	/* Advice that has been followed is not given again. */
	if (result.remedy == REMEDY_FORCE_INLINING && asks_for_inlining(&result.refusal))
		result.remedy = REMEDY_NONE;
	result.target = remedy_table[result.remedy].target;
	result.body = body_to_edit(site, &result);
	result.withheld = find_objection(&inquiry, &result);
	if (result.withheld)
		result.remedy = REMEDY_NONE;
	if (result.withheld || (result.body && !result.body->module))
		result.body = NULL;
	result.looks_followed =
		remedy_table[result.remedy].splits_callee && is_on_side_path(site, &result.refusal);
	return result;
}
