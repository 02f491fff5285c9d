/*
 * A line names no chains of calls. But a chain was in the old code if the baseline inlines each of
 * its calls, and a site that has several verdicts says under which roots it had each.
 */
#include "analysis/changes/baseline_contexts.h"

#include "common/text.h"

struct layer {
	struct call_contexts *all;
	struct baseline_code *code;
	struct map lines;  /* of struct baseline_site *, by struct compared_site * */
	struct map laid;   /* the lines that have a site of the new build, by line and OSR */
	struct map chains; /* of struct chain, by the context of an inline that the old code had */
};

struct chain {
	const struct stored_body *root; /* NULL until a line has given its size */
	bool is_doubtful;
};

/* One verdict in one place. */
struct laying {
	const struct baseline_verdict *verdict;
	const struct tree_node *node; /* the new build's caller and call */
	struct chain chain;
};

static bool is_of_code(const struct baseline_verdict *verdict, bool osr)
{
	return ((verdict->marks & MARK_OSR) != 0) == osr;
}

/* The site's own callees come first, since other assemblies may have the same names. */
static const struct stored_body *new_callee(struct layer *layer, const struct compared_site *site,
					    const struct baseline_verdict *verdict)
{
	for (const struct outcome *now = site->outcomes[AFTER]; now; now = now->next) {
		if (text_equal(baseline_method_name(&layer->code->names, now->node.callee->method),
			       verdict->callee))
			return now->node.callee;
	}
	return baseline_new_body(layer->code, verdict->callee);
}

static struct tree_node old_node(struct layer *layer, const struct compared_site *site,
				 const struct laying *laying)
{
	const struct baseline_verdict *verdict = laying->verdict;
	struct arena *arena = &layer->all->arena;
	struct stored_body *caller = arena_memdup(arena, laying->node->caller, sizeof(*caller));
	struct stored_call *call = arena_memdup(arena, laying->node->call, sizeof(*call));
	struct stored_body *callee =
		baseline_old_callee(layer->code, new_callee(layer, site, verdict), verdict);

	/* The new build has no name for an override that it has lost. */
	if (!callee->id)
		callee->method = call->site.target;
	if (verdict->caller_il_size > 0)
		caller->il_size = verdict->caller_il_size;
	if (verdict->has_facts)
		call->flags = (call->flags & ~BASELINE_CALL_FLAGS) | verdict->call_flags;
	return (struct tree_node){
		.caller = caller,
		.call = call,
		.callee = callee,
		.flags = (verdict->marks & MARK_GUARDED) ? NODE_GUARDED : 0,
	};
}

/* Unique below 0, for a callee that the new build lacks. */
static int64_t method_of(const struct baseline_verdict *verdict, const struct stored_body *callee)
{
	return callee && callee->id ? callee->method : -(int64_t)(uintptr_t)verdict->callee;
}

static void count_verdict(struct layer *layer, const struct compared_site *site,
			  struct outcome **outcomes, const struct laying *laying)
{
	const struct baseline_verdict *verdict = laying->verdict;
	const struct tree_node node = old_node(layer, site, laying);
	bool is_inferred = laying->chain.is_doubtful || (verdict->marks & MARK_INFERRED);
	struct outcome *outcome =
		outcome_ensure(layer->all, outcomes, method_of(verdict, node.callee));

	if (!outcome->root || verdict->inlined) {
		outcome->node = node;
		outcome->root = laying->chain.root ?: node.caller;
	}
	if (verdict->inlined) {
		outcome->inlined++;
		outcome->inferred_inlined += is_inferred;
	} else {
		outcome->refused++;
		outcome->inferred_refused += is_inferred;
		outcome->stated_reason = verdict->reason;
	}
}

static void lay_on_site(struct layer *layer, struct compared_site *site,
			const struct baseline_site *line, const struct tree_node *node)
{
	const uintptr_t key[] = { (uintptr_t)line, site->osr };

	map_ensure(&layer->laid, key, sizeof(key), 0, NULL);
	LIST_FOREACH (verdict, line->verdicts) {
		if (is_of_code(verdict, site->osr))
			count_verdict(layer, site, &site->outcomes[BEFORE],
				      &(struct laying){ verdict, .node = node });
	}
}

static void lay_on_sites(struct layer *layer)
{
	MAP_FOREACH (struct compared_site, site, &layer->all->sites) {
		for (const struct outcome *now = site->outcomes[AFTER]; now; now = now->next)
			baseline_code_see(layer->code, now->node.callee);
	}
	MAP_FOREACH (struct compared_site, site, &layer->all->sites) {
		const struct tree_node *node = &site->outcomes[AFTER]->node;
		const struct baseline_site *line = baseline_site_at(layer->code, node);

		if (!line || site->mode != layer->code->baseline->mode)
			continue;
		*(const void **)map_ensure_id(&layer->lines, (uintptr_t)site, sizeof(void *),
					      NULL) = line;
		lay_on_site(layer, site, line, node);
	}
}

/* The new build has not judged this call, or has lost it. */
static void add_lone_site(struct layer *layer, const struct baseline_site *line, bool osr)
{
	const uintptr_t key[] = { (uintptr_t)line, osr };
	const struct tree_node *node = baseline_new_call(layer->code, line);
	const struct stored_body lost_caller = { .flags = baseline_lost_caller_flags(
							 layer->code, line->assembly) };
	const struct stored_call lost_call = { .site.nth = line->nth };
	const struct tree_node lost = { .caller = &lost_caller, .call = &lost_call };

	if (map_find(&layer->laid, key, sizeof(key)))
		return;

	struct compared_site *site =
		map_ensure(&layer->all->sites, key, sizeof(key), sizeof(*site), NULL);
	site->mode = layer->code->baseline->mode;
	site->osr = osr;
	lay_on_site(layer, site, line, node ?: &lost);
}

static bool may_be_in(struct layer *layer, const struct baseline_site *line,
		      const struct baseline_verdict *verdict, const struct call_context *context)
{
	int64_t root = context->outcomes[AFTER]->root->method;

	return is_of_code(verdict, context->site->osr) &&
	       baseline_verdict_holds_in(line, verdict,
					 baseline_method_name(&layer->code->names, root));
}

/* How many of the line's verdicts the context may have had; with `callee`, on that method. */
static size_t count_candidates(struct layer *layer, const struct baseline_site *line,
			       const struct call_context *context, const char *callee)
{
	size_t count = 0;

	LIST_FOREACH (verdict, line->verdicts)
		count += (!callee || text_equal(verdict->callee, callee)) &&
			 may_be_in(layer, line, verdict, context);
	return count;
}

/* Whether the new build inlines the callee nowhere at this site, and an edit may be the cause. */
static bool is_lost_to_edit(const struct compared_site *site, int64_t method)
{
	const struct outcome *old = outcome_find(site->outcomes[BEFORE], method);
	const struct outcome *now = outcome_find(site->outcomes[AFTER], method);

	if (!old || !old->inlined || !now || now->inlined)
		return false;
	return old->node.callee->il_size != now->node.callee->il_size ||
	       old->node.callee->flags != now->node.callee->flags ||
	       old->node.caller->il_size != now->node.caller->il_size;
}

/*
 * Of several verdicts that a context may have had, it is taken to have had the one that it has now.
 * If that would explain an inline away altogether, the inline is laid there as an inferred one.
 */
static void lay_on_context(struct layer *layer, struct call_context *context,
			   const struct baseline_site *line, struct laying laying)
{
	const struct baseline_verdict *verdict = laying.verdict;
	int64_t method = method_of(verdict, new_callee(layer, context->site, verdict));
	const struct outcome *now = outcome_find(context->outcomes[AFTER], method);

	if (!now && count_candidates(layer, line, context, NULL) > 1)
		return;
	if (now && count_candidates(layer, line, context, verdict->callee) > 1) {
		bool had_inline = is_lost_to_edit(context->site, method) || now->inlined;
		bool had_refusal = !is_lost_to_edit(context->site, method) && now->refused;

		if (!(verdict->inlined ? had_inline : had_refusal))
			return;
		laying.chain.is_doubtful = true;
	}
	count_verdict(layer, context->site, &context->outcomes[BEFORE], &laying);
	context->site->shares_context = true;
}

static void continue_chain(struct layer *layer, const struct call_context *context,
			   struct chain chain)
{
	*(struct chain *)map_ensure_id(&layer->chains, (uintptr_t)context, sizeof(chain), NULL) =
		chain;
}

/* The comparison counts these, to tell a call that flipped from one that was renumbered. */
static void lay_removed_calls(struct layer *layer, const struct call_context *context,
			      const struct baseline_site *line, struct chain chain)
{
	const struct tree_node *node = &context->outcomes[AFTER]->node;
	struct baseline_site key = *line;

	key.nth = count_calls(layer->code->reader, node->caller, node->call->site.target) + 1;
	for (; (line = baseline_find(layer->code->baseline, &key)); key.nth++) {
		struct call_context *removed =
			call_context_add_sibling(layer->all, context, (int)key.nth);

		if (removed->outcomes[BEFORE])
			return;
		LIST_FOREACH (verdict, line->verdicts) {
			if (may_be_in(layer, line, verdict, context))
				count_verdict(layer, context->site, &removed->outcomes[BEFORE],
					      &(struct laying){ verdict, node, chain });
		}
	}
}

static void lay_line(struct layer *layer, struct call_context *context,
		     const struct baseline_site *line, struct chain chain)
{
	const struct outcome *now = context->outcomes[AFTER];

	/* Only a line of the root itself has its size. */
	if (!chain.root && context->parent->parent)
		chain.root = now->root;
	LIST_FOREACH (verdict, line->verdicts) {
		if (may_be_in(layer, line, verdict, context))
			lay_on_context(layer, context, line,
				       (struct laying){ verdict, &now->node, chain });
	}
	lay_removed_calls(layer, context, line, chain);
	for (const struct outcome *old = context->outcomes[BEFORE]; old; old = old->next) {
		if (old->inlined)
			continue_chain(layer, context,
				       (struct chain){ old->root, old->inferred_inlined > 0 });
	}
}

/* A parent comes before its children. */
static void lay_on_contexts(struct layer *layer)
{
	for (struct call_context *context = layer->all->first; context; context = context->next) {
		const struct chain *chain = map_find_id(&layer->chains, (uintptr_t)context->parent);
		const void *const *line =
			(const void *const *)map_find_id(&layer->lines, (uintptr_t)context->site);

		if (!context->parent)
			continue_chain(layer, context, (struct chain){ 0 });
		else if (chain && !context->site)
			continue_chain(layer, context, *chain);
		else if (chain && line)
			lay_line(layer, context, *line, *chain);
	}
}

void baseline_contexts_add(struct call_contexts *all, struct baseline_code *code)
{
	struct layer layer = { .all = all, .code = code };

	lay_on_sites(&layer);
	lay_on_contexts(&layer);
	MAP_FOREACH (struct baseline_site, line, &code->baseline->sites) {
		LIST_FOREACH (verdict, line->verdicts)
			add_lone_site(&layer, line, verdict->marks & MARK_OSR);
	}
	map_free(&layer.lines);
	map_free(&layer.laid);
	map_free(&layer.chains);
}
