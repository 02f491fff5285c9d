#include "query/changes/change_groups.h"

#include "query/sql.h"

#include <sys/param.h>

static const struct code_body *callee_of(const struct flipped_call *call)
{
	return call->callees[AFTER] ?: call->callees[BEFORE];
}

static struct change *change_for(struct change_groups *groups, const struct flipped_call *call)
{
	const struct code_body *callee = callee_of(call);
	int64_t subject =
		(call->cause == CAUSE_ROOT ? call->outcomes[AFTER]->root : callee)->method;
	const int64_t key[] = { call->kind, call->cause, subject };
	struct arena *arena = &groups->result->base.arena;
	bool added;
	struct change *change =
		map_ensure(&groups->changes, key, sizeof(key), sizeof(*change), &added);

	if (!added)
		return change;
	change->kind = call->kind;
	change->cause = call->cause;
	change->subject = subject;
	change->callee = callee->method;
	change->callee_name =
		arena_strdup(arena, catalog_method_name(groups->request, callee->method));
	change->position = code_body_position(groups->request, arena, callee->id);
	for (enum side side = BEFORE; side <= AFTER; side++)
		change->il_sizes[side] = call->callees[side] ? call->callees[side]->il_size : 0;
	return change;
}

/* A root is given as a site with only a caller, and a callee as one with only a target. */
static bool is_new_member(struct change_groups *groups, const struct change *change,
			  struct site_key member)
{
	const int64_t key[] = { (intptr_t)change, member.caller, member.target, member.nth };
	bool added;

	map_ensure(&groups->members, key, sizeof(key), 1, &added);
	return added;
}

static void add_site(struct change_groups *groups, struct change *change,
		     const struct evidence *evidence)
{
	struct arena *arena = &groups->result->base.arena;
	struct changed_site *site = arena_alloc(arena, sizeof(*site));

	site->key = evidence->site;
	site->caller = arena_strdup(arena, catalog_method_name(groups->request, site->key.caller));
	site->callee = arena_strdup(arena, catalog_method_name(groups->request, evidence->callee));
	site->now_inlined = evidence->inlined[AFTER] > 0 && evidence->refused[AFTER] == 0;
	site->next = change->sites;
	change->sites = site;
	change->site_count++;
}

static struct evidence *describe(struct arena *arena, const struct flipped_call *call)
{
	struct evidence *evidence = arena_alloc(arena, sizeof(*evidence));
	const struct outcome *after = call->outcomes[AFTER];

	evidence->site = code_node_site(&after->node);
	evidence->root = after->root->method;
	evidence->callee = callee_of(call)->method;
	evidence->caller_body = after->node.caller->id;
	evidence->il_offset = after->node.call->il_offset;
	evidence->mode = call->site->mode;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const struct outcome *outcome = call->outcomes[side];

		if (!outcome)
			continue;
		evidence->inlined[side] = outcome->inlined;
		evidence->refused[side] = outcome->refused;
		evidence->reasons[side] = arena_strdup(arena, call->reasons[side]);
		evidence->nested_inlines =
			MAX(evidence->nested_inlines, outcome->node.inlines_below);
	}
	return evidence;
}

void change_groups_add(struct change_groups *groups, const struct flipped_call *call)
{
	struct change *change = change_for(groups, call);
	struct evidence *evidence = describe(&groups->result->base.arena, call);

	evidence->next = change->evidence;
	change->evidence = evidence;
	change->nested_inlines += evidence->nested_inlines;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		int64_t processes = evidence->inlined[side] + evidence->refused[side];

		change->processes[side] = MAX(change->processes[side], processes);
		if (!change->reasons[side])
			change->reasons[side] = evidence->reasons[side];
	}
	if (is_new_member(groups, change, evidence->site))
		add_site(groups, change, evidence);
	if (is_new_member(groups, change, (struct site_key){ .caller = evidence->root }))
		change->root_count++;
	if (is_new_member(groups, change, (struct site_key){ .target = evidence->callee }))
		change->callee_count++;
}

void change_groups_finish(struct change_groups *groups)
{
	struct comparison *result = groups->result;

	result->changes = arena_alloc(&result->base.arena,
				      map_count(&groups->changes) * sizeof(*result->changes));
	MAP_FOREACH (struct change, change, &groups->changes)
		result->changes[result->count++] = *change;
	map_free(&groups->changes);
	map_free(&groups->members);
}
