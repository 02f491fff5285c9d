#include "analysis/changes/change.h"

#include <sys/param.h>

static struct change *change_for(struct change_groups *groups, const struct change *like,
				 const struct evidence *evidence)
{
	int64_t subject = like->cause == CAUSE_ROOT ? evidence->root : evidence->callee;
	const int64_t key[] = { like->kind, like->cause, subject };
	bool added;
	size_t *index = map_ensure(&groups->indexes, key, sizeof(key), sizeof(*index), &added);

	if (added) {
		struct change change = *like;

		change.index = *index = groups->changes.count;
		change.subject = subject;
		change.callee_name = arena_strdup(groups->arena, like->callee_name);
		change.first = evidence;
		change.apparent_kind = like->kind;
		change.placement = PLACEMENT_INFERRED;
		LIST_ADD(groups->arena, groups->changes, change);
	}
	return &groups->changes.items[*index];
}

/* A root is given as a site with only a caller, and a callee as one with only a target. */
static bool is_new_member(struct change_groups *groups, const struct change *change,
			  struct site_key member)
{
	const int64_t key[] = { (int64_t)change->index, member.caller, member.target, member.nth };
	bool added;

	map_ensure(&groups->members, key, sizeof(key), 1, &added);
	return added;
}

static void add_side(struct arena *arena, struct change *change, struct evidence *evidence,
		     enum side side)
{
	const struct site_tally tally = { .inlined = evidence->sides[side].inlined,
					  .refused = evidence->sides[side].refused };

	evidence->sides[side].verdict = change->sides[side].verdict = site_verdict(&tally);
	evidence->sides[side].reason = arena_strdup(arena, evidence->sides[side].reason);
	if (!change->sides[side].reason)
		change->sides[side].reason = evidence->sides[side].reason;
	change->sides[side].processes =
		MAX(change->sides[side].processes, tally.inlined + tally.refused);
}

struct change *change_groups_add(struct change_groups *groups, const struct change *like,
				 const struct evidence *evidence)
{
	struct evidence *kept = arena_memdup(groups->arena, evidence, sizeof(*evidence));
	struct change *change = change_for(groups, like, kept);

	add_side(groups->arena, change, kept, BEFORE);
	add_side(groups->arena, change, kept, AFTER);
	kept->is_first_at_site = is_new_member(groups, change, kept->site);
	kept->earlier = change->last;
	change->last = kept;
	change->sites += kept->is_first_at_site;
	change->roots += is_new_member(groups, change, (struct site_key){ .caller = kept->root });
	change->callees +=
		is_new_member(groups, change, (struct site_key){ .target = kept->callee });
	change->nested_inlines += kept->nested_inlines;
	if (kept->placement == PLACEMENT_EXACT)
		change->placement = PLACEMENT_EXACT;
	change->kind = change->placement == PLACEMENT_EXACT ? change->apparent_kind : CHANGE_DRIFT;
	return change;
}

void change_groups_free(struct change_groups *groups)
{
	map_free(&groups->indexes);
	map_free(&groups->members);
}

int change_suspected_kind(const struct change *change)
{
	return change->kind == change->apparent_kind ? NO_VALUE : (int)change->apparent_kind;
}

int compare_changes(const void *left, const void *right)
{
	const struct change *a = left;
	const struct change *b = right;

	if (a->kind != b->kind)
		return (int)a->kind - (int)b->kind;
	if (a->apparent_kind != b->apparent_kind)
		return (int)a->apparent_kind - (int)b->apparent_kind;
	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	if (a->sites != b->sites)
		return a->sites > b->sites ? -1 : 1;
	return strcmp(a->callee_name ?: "", b->callee_name ?: "") ?: (int)a->index - (int)b->index;
}

double overlap_share(const struct overlap *overlap, enum side side)
{
	return overlap->sites[side] ? (double)overlap->compared / (double)overlap->sites[side] : 0;
}

bool overlap_is_warm(const struct overlap *overlap, double min_share)
{
	return overlap_share(overlap, BEFORE) >= min_share;
}

bool overlap_has_baseline(const struct overlap *overlap, double min_share)
{
	return overlap_share(overlap, AFTER) >= min_share / 2;
}
