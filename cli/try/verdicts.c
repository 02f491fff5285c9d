#include "cli/try/verdicts.h"

#include "analysis/refusal.h"
#include "store/read/trees.h"

struct site {
	const char *callee; /* ASSEMBLY!NAME */
	const char *reason; /* the real one, of a refusal; NULL if there was none */
	bool is_inlined;    /* somewhere */
};

struct gathering {
	struct verdicts *verdicts;
	struct reader *reader;
	int64_t build;
};

static const char *full_name(struct reader *reader, int64_t method, struct arena *arena)
{
	return arena_printf(arena, "%s!%s", stored_method(reader, method)->assembly ?: "",
			    method_name(reader, method));
}

static void gather_tree(const struct stored_tree *tree, struct arena *scratch, void *context)
{
	const struct gathering *gathering = context;
	struct verdicts *verdicts = gathering->verdicts;
	struct reader *reader = gathering->reader;

	LIST_FOREACH (node, tree->nodes) {
		const char *callee = full_name(reader, node->callee->method, scratch);
		const char *key = arena_printf(scratch, "%s\n%s\n%d", callee,
					       full_name(reader, node->caller->method, scratch),
					       node->call->il_offset);
		struct site *site = map_ensure_text(&verdicts->sites, key, sizeof(*site), NULL);

		if (!site->callee)
			site->callee = arena_strdup(&verdicts->arena, callee);
		if (!node->reason)
			site->is_inlined = true;
		else if (!site->reason)
			site->reason =
				arena_strdup(&verdicts->arena,
					     real_reason(reader, gathering->build, node->reason,
							 node->callee->id, node->flags));
	}
}

void verdicts_add_build(struct verdicts *verdicts, struct reader *reader, int64_t build)
{
	visit_final_trees(reader, build, false, gather_tree,
			  &(struct gathering){ verdicts, reader, build });
}

void verdicts_free(struct verdicts *verdicts)
{
	map_free(&verdicts->sites);
	arena_free(&verdicts->arena);
}

static const struct site *counterpart(const struct verdicts *verdicts, const struct site *site)
{
	return map_find(&verdicts->sites, map_key(site).data, map_key(site).size);
}

/* A site may be inlined in some roots and refused in others, and then one of the two must go. */
static bool became_inlined(const struct site *before, const struct site *after)
{
	return before->reason && after->is_inlined && (!before->is_inlined || !after->reason);
}

size_t verdicts_count_flips(const struct verdicts *before, const struct verdicts *after)
{
	size_t count = 0;

	MAP_FOREACH (struct site, site, &after->sites) {
		const struct site *old = counterpart(before, site);

		count += old && (became_inlined(old, site) || became_inlined(site, old));
	}
	return count;
}

const char *verdicts_explain_sameness(const struct verdicts *before, const struct verdicts *after,
				      const struct change *change, struct arena *arena)
{
	const char *name = change->method->printed_name;
	AUTO_FREE char *callee = xasprintf("%s!%s", change->method->name.assembly, name);
	const struct site *compared = NULL;

	MAP_FOREACH (struct site, site, &after->sites) {
		const struct site *old =
			text_equal(site->callee, callee) ? counterpart(before, site) : NULL;

		if (!old)
			continue;
		if (change->forbids ? became_inlined(site, old) : became_inlined(old, site))
			return NULL;
		if (!compared || (change->forbids ? site->is_inlined : site->reason != NULL))
			compared = site;
	}
	if (!compared)
		return arena_printf(arena,
				    "No optimised code calls %s directly in both runs: it is cold, "
				    "it is called virtually, or the run is too short.",
				    name);
	if (change->forbids && compared->is_inlined)
		return arena_printf(arena, "%s is still inlined.", name);
	if (change->forbids)
		return arena_printf(arena, "%s was not inlined before either.", name);
	if (compared->reason)
		return arena_printf(arena, "%s is still refused: %s.", name, compared->reason);
	return arena_printf(arena, "%s was inlined already.", name);
}
