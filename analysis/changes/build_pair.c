#include "analysis/changes/build_pair.h"

#include "analysis/changes/former_names.h"
#include "store/read/method_search.h"

static void load_modules(struct build_pair *pair, enum side side)
{
	struct ids modules = build_modules(pair->reader, pair->builds[side]);

	LIST_FOREACH (id, modules) {
		const struct stored_module *module = stored_module(pair->reader, *id);

		map_ensure_id(&pair->modules[side], *id, 1, NULL);
		if (module->flags & MODULE_SCANNED)
			map_ensure_text(&pair->scanned[side], module->assembly, 1, NULL);
	}
}

struct build_pair build_pair_load(struct reader *reader, const int64_t builds[2])
{
	struct build_pair pair = { .reader = reader, .builds = { builds[BEFORE], builds[AFTER] } };

	load_modules(&pair, BEFORE);
	load_modules(&pair, AFTER);
	if (!builds[BEFORE])
		return pair;
	former_names_pair(reader, builds[BEFORE], builds[AFTER], &pair.renamed);
	former_names_pair(reader, builds[AFTER], builds[BEFORE], &pair.renamed);
	return pair;
}

void build_pair_free(struct build_pair *pair)
{
	for (enum side side = BEFORE; side <= AFTER; side++) {
		map_free(&pair->modules[side]);
		map_free(&pair->scanned[side]);
	}
	map_free(&pair->renamed);
	free(pair->bodies.items);
	free(pair->callers.items);
	free(pair->targets.items);
}

static const struct stored_body *body_on(struct build_pair *pair, enum side side, int64_t method)
{
	return body_in_build(pair->reader, pair->builds[side], method);
}

static bool other_build_is_scanned(const struct build_pair *pair, enum side side,
				   const struct stored_body *body)
{
	const char *assembly = stored_module(pair->reader, body->module)->assembly;

	return assembly && map_find_id(&pair->modules[side], body->module) &&
	       map_find_text(&pair->scanned[other_side(side)], assembly);
}

static const struct stored_body *find_counterpart(struct build_pair *pair, enum side side,
						  const struct stored_body *body)
{
	enum side other = other_side(side);
	const int64_t *builds = pair->builds;

	if (!body->module || map_find_id(&pair->modules[other], body->module))
		return body;

	const int64_t *renamed = map_find_id(&pair->renamed, body->id);
	if (renamed)
		return *renamed ? stored_body(pair->reader, *renamed) : NULL;

	const struct stored_body *same = body_on(pair, other, body->method);
	/* Without that, an overload that was never compiled would pass for a changed one. */
	if (same || !other_build_is_scanned(pair, side, body))
		return same;
	if (lone_overload(pair->reader, body->method, builds[side], builds[other]) != body->method)
		return NULL;
	return body_on(pair, other,
		       lone_overload(pair->reader, body->method, builds[other], builds[side]));
}

/* A body that both builds have is its own counterpart, so one answer serves either side. */
const struct stored_body *pair_counterpart(struct build_pair *pair, enum side side,
					   const struct stored_body *body)
{
	if (pair->baseline && side == AFTER)
		return baseline_old_body(pair->baseline, body);
	if (pair->baseline)
		return body->id ? stored_body(pair->reader, body->id) : NULL;

	struct paired_body *paired = SIDE_TABLE_AT(pair->bodies, body->index);

	if (!paired->is_known)
		*paired = (struct paired_body){ true, find_counterpart(pair, side, body) };
	return paired->counterpart;
}

int64_t pair_method(struct build_pair *pair, enum side side, const struct stored_body *body)
{
	const struct stored_body *before = NULL;

	if (side == AFTER && (body->flags & BODY_OWN))
		before = pair_counterpart(pair, side, body);
	return before ? before->method : body->method;
}

/* An async method's calls are in its MoveNext, or with runtime async in the method itself. */
static const struct stored_body *find_caller_counterpart(struct build_pair *pair, enum side side,
							 const struct stored_body *body)
{
	const struct stored_body *same = pair_counterpart(pair, side, body);
	enum side other = other_side(side);

	if (same && (body->flags & ~same->flags & BODY_ASYNC))
		return body_on(pair, other, state_machine_of(pair->reader, same->method)) ?: same;
	if (same)
		return same;

	const struct stored_body *owner =
		body_on(pair, other, state_machine_owner(pair->reader, body->method));
	return owner && (owner->flags & BODY_ASYNC) ? owner : NULL;
}

const struct stored_body *pair_caller_counterpart(struct build_pair *pair, enum side side,
						  const struct stored_body *body)
{
	struct paired_body *paired = SIDE_TABLE_AT(pair->callers, body->index);

	if (!paired->is_known)
		*paired = (struct paired_body){ true, find_caller_counterpart(pair, side, body) };
	return paired->counterpart;
}

int64_t pair_caller(struct build_pair *pair, enum side side, const struct stored_body *body)
{
	const struct stored_body *before = NULL;

	if (side == AFTER && (body->flags & BODY_OWN) && !pair->baseline)
		before = pair_caller_counterpart(pair, side, body);
	return before ? before->method : body->method;
}

/* The body of the method that the IL names, if it is own code. */
static const struct stored_body *own_target(struct build_pair *pair, enum side side,
					    const struct tree_node *node)
{
	const struct stored_body *target = node->callee;

	if (target->method != node->call->site.target &&
	    ((target->flags | node->caller->flags) & BODY_OWN))
		target = body_on(pair, side, node->call->site.target);
	if (!target || target->method != node->call->site.target || !(target->flags & BODY_OWN))
		return NULL;
	return target;
}

int64_t pair_target(struct build_pair *pair, enum side side, const struct tree_node *node)
{
	if (side == BEFORE || pair->baseline)
		return node->call->site.target;

	int64_t *paired = SIDE_TABLE_AT(pair->targets, node->call->index);
	if (!*paired) {
		const struct stored_body *target = own_target(pair, side, node);

		*paired = target ? pair_method(pair, side, target) : node->call->site.target;
	}
	return *paired;
}

bool pair_method_is_missing(struct build_pair *pair, enum side side, const struct stored_body *body)
{
	if (pair->baseline)
		return !pair_counterpart(pair, side, body);
	/* The other build may have it under a name that an edit has renumbered. */
	if (map_find_id(&pair->renamed, body->id))
		return false;
	return other_build_is_scanned(pair, side, body) && !pair_counterpart(pair, side, body);
}

int pair_count_calls(struct build_pair *pair, enum side side, const struct tree_node *node)
{
	if (pair->baseline && side == BEFORE)
		return baseline_count_calls(pair->baseline, node);
	return count_calls(pair->reader, stored_body(pair->reader, node->caller->id),
			   node->call->site.target);
}

int pair_count_other_calls(struct build_pair *pair, enum side side, const struct tree_node *node)
{
	/* What a baseline has of a call is a copy of the new build's, so it serves either side. */
	if (pair->baseline && (~node->caller->flags & (BODY_OWN | BODY_CALLS_LISTED)))
		return -1;
	if (pair->baseline)
		return pair_count_calls(pair, other_side(side), node);

	const struct stored_body *caller = pair_caller_counterpart(pair, side, node->caller);
	const struct stored_body *target = own_target(pair, side, node);

	if (target && pair_method_is_missing(pair, side, target))
		return 0;
	if (!caller)
		return pair_method_is_missing(pair, side, node->caller) ? 0 : -1;
	if (!(caller->flags & BODY_CALLS_LISTED))
		return -1;
	if (target)
		target = pair_counterpart(pair, side, target);
	return count_calls(pair->reader, caller, target ? target->method : node->call->site.target);
}

bool pair_call_is_missing(struct build_pair *pair, enum side side, const struct tree_node *node)
{
	int count = pair_count_other_calls(pair, side, node);

	return count >= 0 && count < node->call->site.nth;
}
